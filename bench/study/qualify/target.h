/* The cluster that a sign-off is for, and what it asks of the storage. */
#pragma once

#include "model/training.h"

enum { TARGET_JOBS_MOST = 8 };

typedef enum { TIER_NONE, TIER_GOOD, TIER_BETTER, TIER_BEST } Tier;
#define TIER_WORDS "none", "good", "better", "best"

typedef struct {
    char name[128];
    char decoding_workload[TRAINING_NAME_BYTES]; /* a built-in that shows its CPU cost, or "" */
    Workload workload; /* validated, with the pace and workers of one GPU */
    bool is_own;       /* the user's, which reads the folder's dataset if there is one */
} TargetJob;

typedef struct {
    uint64_t gpus;
    uint64_t nodes;
    const char *gpu; /* or "" */
    TargetJob jobs[TARGET_JOBS_MOST];
    size_t job_count;
    CheckpointSettings checkpoint;
    double max_pause;
    Tier tier;
} ClusterTarget;
