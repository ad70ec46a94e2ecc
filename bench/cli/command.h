/* A command of the program, and what main hands it. */
#pragma once

#include "model/workload.h"

typedef enum {
    WORKLOAD_UNUSED,
    WORKLOAD_TO_GENERATE, /* -w, the dataset's shape and --seed */
    WORKLOAD_TO_READ,     /* -w, and the flags that say how to find and read data */
    WORKLOAD_TO_RUN,      /* -w and every flag of a run */
    WORKLOAD_TO_QUALIFY,  /* those of a run, and the dataset's shape */
    WORKLOAD_TO_SWEEP,    /* those of a run; a list or range is left for the command */
} WorkloadUse;

/* A workload flag as it was typed. */
typedef struct {
    const Option *option;
    const char *text;
} TypedFlag;

typedef struct {
    const char *const *operands;
    size_t operand_count;
    const char *workload_name; /* as typed after -w, or "" */
    const char *gpu;           /* as typed after --gpu, or "" */
    Workload workload;         /* the file, then the flags; validated unless a list was left */
    const TypedFlag *flags;
    size_t flag_count;
    const void *options;      /* the command's own structure */
    const char *command_line; /* quoted for a shell, from "feedbench" on */
} Invocation;

/* A group's rows, and where its structure lies within the command's. */
typedef struct {
    const OptionGroup *group;
    size_t offset;
} OptionSection;

typedef struct {
    const char *name;
    const char *operands; /* as in "PATH..." */
    size_t least_operands;
    size_t most_operands;
    const char *summary;           /* one line */
    const char *description;       /* a paragraph or two */
    const char *const *examples;   /* command lines, ending with NULL */
    const char *const *main_flags; /* those that most people need, which --help shows */
    WorkloadUse workload_use;
    bool on_ranks;                 /* although it takes no workload */
    const OptionSection *sections; /* options that are no workload keys, ending with {0} */
    size_t options_bytes;
    bool (*execute)(const Invocation *invocation, Error *error);
} Command;

#define MAIN_FLAGS(...) ((const char *const[]){__VA_ARGS__, NULL})

extern const Command generate_command;
extern const Command run_command;
extern const Command verify_command;
extern const Command sweep_command;
extern const Command qualify_command;
extern const Command checkpoint_command;
extern const Command compare_command;
extern const Command report_command;
extern const Command advise_command;
extern const Command workloads_command;

/* Every command, in the order of the help, ending with NULL. */
extern const Command *const commands[];
