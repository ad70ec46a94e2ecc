/* Telling what the user typed from what a workload's file or defaults gave. */
#pragma once

#include "cli/command.h"

/* The text of a workload flag, or NULL if it was not typed. */
static inline const char *invocation_flag(const Invocation *invocation, const char *name)
{
    for (size_t i = 0; i < invocation->flag_count; i++) {
        if (option_is_named(invocation->flags[i].option, name))
            return invocation->flags[i].text;
    }
    return NULL;
}
