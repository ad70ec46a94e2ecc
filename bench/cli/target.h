/* The flags of `qualify` that state a cluster. */
#pragma once

#include "cli/command.h"
#include "study/qualify/target.h"

typedef struct {
    uint64_t gpus;
    uint64_t nodes;
    char jobs[512];
    char model[64];
    uint64_t checkpoint_bytes;
    uint64_t checkpoint_interval_ns;
    double max_pause;
    Tier tier;
} TargetOptions;

extern const OptionGroup target_options;

/* Whether they ask for a sign-off. */
bool target_is_asked(const TargetOptions *options);

bool target_resolve(const TargetOptions *options, const Invocation *invocation,
                    ClusterTarget *target, Error *error);

/* Where none is asked for: refuses its flags, and gives WORKLOAD those that a run takes too. */
bool target_omit(const TargetOptions *options, const Invocation *invocation, Workload *workload,
                 Error *error);
