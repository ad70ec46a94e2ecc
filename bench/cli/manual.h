/* The man page, completions and workload schema, from the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* `feedbench manual man|bash|zsh|fish|schema`, for the build. The help does not list it. */
extern const Command manual_command;

void completion_write_bash(Text *text);
void completion_write_zsh(Text *text);
void completion_write_fish(Text *text);
void schema_write_workload(Text *text);
