/* A load is whatever the meter measures: our pipeline, a real loader, a writer of checkpoints. It
 * starts, stops, reports its counters and hands over batches, and the meter knows nothing else.
 *
 * A run is one or more segments, between which the clock stands still and the cache is prepared:
 *
 *     open launch (prepare ... stop report release)... finish close
 *
 * In `prepare` a load starts its threads with run_thread_start, and they wait for the clock in
 * control_await_start. What they count in the run's gauges, the meter sums. */
#pragma once

#include "meter/context.h"

/* What an accelerator is handed. */
typedef struct {
    uint64_t samples;
    bool partial;      /* it lacks samples, and its step is shorter by as much */
    uint64_t ready_ns; /* when it was complete */
} TakenBatch;

/* How long a loader's threads have been in each state so far, in nanoseconds. A wait is charged to
 * what went on upstream of it meanwhile. */
typedef struct {
    int64_t cause;
    int64_t other;
} Upstream;

typedef struct {
    Upstream workers_busy;
    Upstream readers_on_storage;
} LoaderStates;

/* The cause's share of the time between two readings; NAN if upstream had finished. */
double upstream_share(Upstream before, Upstream after);

/* Unless it says otherwise, each is called on the meter's thread. Those marked ? may be NULL. */
typedef struct {
    /* Plans, and refuses quickly what could not run. The first load of a run fills in the
     * measurement's setup and the run's `share`. Returns the state that the others are given. */
    void *(*open)(RunContext *run, Measurement *measurement, Error *error);

    /* ? Once, before the cache is first prepared: what may itself touch the dataset. */
    bool (*launch)(void *load, Error *error);

    /* ? Loads what a cache of --cache-limit would hold after an epoch, in place of all of it. */
    bool (*warm_limited)(void *load, CacheState *state, Error *error);

    /* Gets ready, off the clock, for the epochs from run->first_epoch to run->end_epoch. */
    bool (*prepare)(void *load, Error *error);

    /* ? On any thread. RAW has the gauges' sums and this process's CPU time and memory. The load
     * adds or replaces what it alone knows; totals may count from any origin. */
    void (*count)(void *load, Snapshot *raw);

    /* ? Ten times a second until its threads are done. NOW is NULL once the clock has stopped. */
    void (*tick)(void *load, const Snapshot *now);

    /* ? Of the first load: whether it has done too little yet for a rate. */
    bool (*lingers)(void *load);

    /* Of the first load only, on an accelerator's thread. `take` waits for the loader's next batch,
     * and is false after the last, or once the load was stopped. Without `states`, the load's
     * `count` gives the stalls their causes. */
    bool (*take)(void *load, unsigned loader, TakenBatch *batch);
    LoaderStates (*states)(void *load, unsigned loader, uint64_t now_ns);

    /* ? Wakes its threads, once control_stopping is true. It may come more than once. */
    void (*stop)(void *load);

    /* ? Adds what only the whole load knows. Its threads are done, or hung. */
    void (*report)(void *load, Measurement *measurement);

    /* ? After `prepare`, even one that failed, when the segment's threads have been joined. */
    void (*release)(void *load);

    /* ? After the last segment, for notes and figures about the whole run. */
    void (*finish)(void *load, Measurement *measurement);

    /* While a thread hangs, neither this nor `release` is called. */
    void (*close)(void *load);
} LoadType;

typedef struct {
    const LoadType *type;
    void *state;
} Load;

enum { LOADS_MOST = 2 };

/* The loads of a run. The first makes the batches. */
typedef struct {
    size_t count;
    Load of[LOADS_MOST];
} Loads;

#define LOADS_FOR_EACH(load, loads)                                                                \
    for (const Load *(load) = (loads)->of; (load) < (loads)->of + (loads)->count; (load)++)
