/* What --help and --version print. */
#pragma once

#include "cli/command.h"

#include <stdio.h>

#define HELP_PURPOSE "find out whether storage and CPUs can feed a training job, without a GPU"
#define HELP_VALUES                                                                                \
    "Sizes: MB is 10^6 bytes; MiB and a bare M are 2^20. Times: 250ms, 30s, 5m, 1h30m. Defaults "  \
    "are in brackets, and are those of the default workload."
#define HELP_EXIT_STATUS                                                                           \
    "0 done; 1 bad data or failed I/O; 2 bad usage or workload; 3 a threshold or target was "      \
    "missed or not proven; 128+N "                                                                 \
    "after signal N."

/* Of the whole program when COMMAND is NULL. Without ALL, only a command's main flags. */
void help_print(FILE *stream, const Command *command, bool all);
void help_print_version(void);

/* An indented TERM with its MEANING from COLUMN on, folded to at most 100 columns. */
void help_print_entry(FILE *stream, const char *term, unsigned column, const char *meaning);
