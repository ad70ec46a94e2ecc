/* The flags of a command, gathered from the tables: for parsing, help, the manual and completions.
 */
#pragma once

#include "cli/command.h"

#include <limits.h>

typedef struct {
    char workload[PATH_MAX];
    char gpu[32];
    char hosts[16384];
    char filesystem[64];
    bool quiet;
    bool help;
    bool help_all;
    bool version;
} CommonOptions;

typedef enum { FLAG_COMMON, FLAG_COMMAND, FLAG_WORKLOAD } FlagOwner;

typedef struct {
    const Option *option;
    const char *title; /* of its group */
    FlagOwner owner;
    size_t offset;       /* of its group's structure, within the owner's */
    const char *initial; /* the default for this command */
} Flag;

enum { FLAG_LIMIT = 256 };

typedef struct {
    Flag items[FLAG_LIMIT];
    size_t count;
} FlagList;

#define SWEEP_REPEAT "3"

/* Whether every rank of a job works on it. The other commands are the first rank's alone. */
bool command_runs_on_ranks(const Command *command);

/* In the order of the help. Without a COMMAND, those that every command takes. */
void flags_gather(const Command *command, FlagList *flags);
const Flag *flags_find(const FlagList *flags, const char *name);

/* Whether FLAG is the first of its group in FLAGS. */
bool flag_starts_group(const FlagList *flags, const Flag *flag);

/* Whether it is a switch that is on unless --no-NAME is given. */
bool flag_is_on(const Flag *flag);

/* As in "-w, --workload NAME|FILE". */
void flag_describe_use(const Flag *flag, Text *text);

/* Its help, with the default. */
void flag_describe_meaning(const Flag *flag, Text *text);
