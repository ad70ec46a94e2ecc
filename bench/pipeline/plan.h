/* From a workload, a dataset and a host to the threads and memory of a run. */
#pragma once

#include "meter/request.h"
#include "pipeline/queue/batches.h"
#include "pipeline/read/order.h"
#include "store/engine.h"

/* What the host allows. */
typedef struct {
    unsigned usable_cpus;
    double memory_bytes; /* NAN when unknown */
    uint64_t open_files;
} Allowance;

typedef struct {
    ShardOrder order;
    uint64_t epochs;
    unsigned loaders;
    unsigned first_loader; /* its number among those of all processes */
    unsigned workers;      /* in all */

    /* For each loader. */
    unsigned readers;
    unsigned interleave;
    unsigned open_ahead;
    uint64_t shuffle_records; /* 0: none */
    BatchLayout batches;
    size_t batch_touched_bytes; /* less than the ring where the run will not fill it */

    /* For each reader. */
    unsigned parcels;
    size_t parcel_records;
    size_t expected_records; /* in its shuffle buffer */
    size_t arena_bytes;
    size_t arena_limit_bytes;

    /* For each interleaved shard. */
    size_t read_bytes;
    unsigned queue_depth;
    unsigned blocks;

    double memory_bytes;
    const IoEngine *engine;
    bool remote;
} Plan;

/* All but the engine. Says in NOTES' notes where it departs from the workload, and refuses a run
 * that cannot fit, naming the flag to lower. */
bool plan_run(const RunRequest *request, const Allowance *allowance, Plan *plan, Measurement *notes,
              Error *error);

/* Part INDEX of TOTAL things dealt into PARTS. */
static inline uint64_t plan_share(uint64_t total, uint64_t parts, uint64_t index)
{
    return total / parts + (index < total % parts);
}
