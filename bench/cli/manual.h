/* The man page, completions, schemas and reference, from the tables of options and members. */
#pragma once

#include "cli/command.h"

/* `feedbench manual KIND`, for the build. The help does not list it. */
extern const Command manual_command;

void completion_write_bash(Text *text);
void completion_write_zsh(Text *text);
void completion_write_fish(Text *text);
void schema_write_workload(Text *text);
void schema_write_result(Text *text);
void reference_write_results(Text *page);
void reference_write_flags(Text *page);
void reference_write_keys(Text *page);
void reference_write_findings(Text *page);
