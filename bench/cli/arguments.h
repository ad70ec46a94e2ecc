/* From the words of a command line to an Invocation. */
#pragma once

#include "cli/flags.h"

typedef struct {
    const Command *command; /* NULL when none was named */
    CommonOptions common;
    Invocation invocation; /* complete unless help or the version was asked for */

    /* What the invocation points to. */
    const char **operands;
    TypedFlag flags[FLAG_LIMIT];
    void *options;
    Text command_line;
} Arguments;

/* WORDS follow the program's name, end with NULL and outlive ARGUMENTS, which starts from {0} and
 * is freed whether or not this succeeds. */
bool arguments_parse(const char *const *words, Arguments *arguments, Error *error);
void arguments_free(Arguments *arguments);

/* Whether WORDS ask for work that the ranks of a job share or, with ANY, for any work. It reads no
 * file. */
bool arguments_need_ranks(const char *const *words, bool any);
