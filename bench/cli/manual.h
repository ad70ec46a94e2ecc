/* The man page and shell completions, written from the tables of commands and options. */
#pragma once

#include "cli/command.h"

/* `feedbench manual man|bash|zsh|fish`, for the build. The help does not list it. */
extern const Command manual_command;

void completion_write_bash(Text *text);
void completion_write_zsh(Text *text);
void completion_write_fish(Text *text);
