/* Finding the name that was meant. Start from {.typed = ...} and offer every known name. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *typed;
    const char *best; /* NULL while nothing near was offered */
    size_t distance;
} Suggestion;

/* Letter case, and dashes against underscores, make no difference. NAME outlives SUGGESTION. */
void suggestion_offer(Suggestion *suggestion, const char *name);
