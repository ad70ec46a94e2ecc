/* The result of kind "checkpoint", from the times of its saves and restores. All is pure. */
#pragma once

#include "checkpoint/model.h"
#include "checkpoint/writers.h"
#include "json/json.h"

typedef struct {
    CheckpointModel model; /* its bytes are 0 where the size is to be chosen */
    CheckpointPattern pattern;
    uint64_t writers; /* on each host */
    uint64_t saves;
    uint64_t interval_ns;
    uint64_t failure_interval_ns;
    uint64_t budget_ns;  /* for a size that is chosen: how long all of it should take, */
    uint64_t most_bytes; /* and how large it may be, or 0 */
} CheckpointPlan;

/* 8 writers, 3 saves, one every 30 minutes, a failure a day, and a minute. */
extern const CheckpointPlan checkpoint_default_plan;

/* An entry of saves[] or restores[]. PARTS are those of all writers, in their order; HOSTS names
 * the host that dealt with each, and COMMIT_SECONDS came on top. */
Json *checkpoint_describe_save(const Checkpoint *checkpoint, const CheckpointPart *parts,
                               const char *const *hosts, double commit_seconds);
Json *checkpoint_describe_restore(const Checkpoint *checkpoint, const CheckpointPart *parts,
                                  const char *const *hosts, double commit_seconds);

/* RESULT has folder, hosts[], saves[] and restores[]. This adds all that follows from them. */
void checkpoint_result_fill(Json *result, const CheckpointPlan *plan, const Checkpoint *checkpoint,
                            double paused_seconds);
