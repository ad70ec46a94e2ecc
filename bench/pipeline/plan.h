/* From a workload, a dataset and a host to the threads and memory of a run. */
#pragma once

#include "meter/request.h"
#include "pipeline/queue/batches.h"
#include "pipeline/read/order.h"
#include "store/engine.h"

/* What the host and the mount allow. */
typedef struct {
    unsigned usable_cpus;
    double memory_bytes; /* NAN when unknown */
    uint64_t open_files;
    uint64_t block_bytes; /* the size of read that the mount prefers, or 0 */
    bool needs_order;     /* only one read should be in flight in a file */
    bool remote;          /* a request may wait for a server */
} Allowance;

typedef struct {
    ExtentOrder order;
    uint64_t epochs;
    unsigned loaders;
    unsigned first_loader; /* its number among those of all processes */
    unsigned workers;      /* in all */
    bool workers_read;     /* each worker drives a reader, which then has no thread of its own */
    bool blocking;         /* and that reader has one lane and one request */

    /* For each loader. */
    unsigned readers; /* the most, where plan_loader_readers differs */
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
    bool views;          /* records may stay in the read buffers, and need no copy */
    uint32_t kept_files; /* the most that stay open between their extents */

    /* For each interleaved extent. */
    size_t read_bytes;        /* of a buffer, and the most that a read asks for */
    LoaderReads loader_reads; /* all zeroes where reads are simply of that size */
    size_t loader_buffer_bytes;
    unsigned queue_depth;
    unsigned blocks;

    double memory_bytes;
    int open_flags;
    const IoEngine *engine;
    IoSettings io;
} Plan;

/* All but the engine and what the mount decides of its settings. Says in NOTES' notes where it
 * departs from the workload, and refuses a run that cannot fit, naming the flag to lower. */
bool plan_run(const RunRequest *request, const Allowance *allowance, Plan *plan, Measurement *notes,
              Error *error);

/* Whether the run reads through a mapping. */
bool plan_is_mapped(const RunRequest *request);
bool plan_is_blocking(const RunRequest *request);

/* The size of the read at an offset in a file, if its extent goes on that far. */
size_t plan_read_bytes(const Plan *plan, uint64_t offset);

/* Part INDEX of TOTAL things dealt into PARTS. */
static inline uint64_t plan_share(uint64_t total, uint64_t parts, uint64_t index)
{
    return total / parts + (index < total % parts);
}

static inline unsigned plan_loader_readers(const Plan *plan, unsigned index)
{
    return plan->blocking ? (unsigned)plan_share(plan->workers, plan->loaders, index)
                          : plan->readers;
}
