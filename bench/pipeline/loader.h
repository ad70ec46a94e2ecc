/* What the readers, workers and accelerators of one loader share. */
#pragma once

#include "meter/load.h"
#include "pipeline/plan.h"
#include "pipeline/queue/parcel.h"

typedef struct {
    RunContext *run;
    const Plan *plan;
    unsigned number;       /* among those of all processes */
    unsigned first_worker; /* its number in this process */
    unsigned worker_count;
    unsigned reader_count; /* where workers read, each is one */
    Gauges *reader_gauges; /* borrowed */
    Gauges *worker_gauges;
    Inbox *inboxes;

    /* The sequence changes only while every reader waits for the epoch to advance. */
    ExtentSequence sequence;
    _Atomic uint64_t epoch;
    atomic_uint readers_arrived;
    atomic_uint readers_left;
    atomic_uint workers_left;

    ParcelQueue queue;
    Batches batches;
} Loader;

/* INDEX is its place in this process. The caller sets the gauges. */
bool loader_init(Loader *loader, RunContext *run, const Plan *plan, unsigned index);
void loader_free(Loader *loader);

/* A reader has read its part of the epoch. The last one begins the next: no read of one epoch
 * overlaps a read of another, so that cache hits can be told apart by epoch. */
void loader_reader_arrive(Loader *loader);

void loader_reader_leave(Loader *loader);
void loader_worker_leave(Loader *loader);

/* Wakes its readers and workers once the run is stopping. */
void loader_stop(Loader *loader);

Upstream loader_readers_on_storage(const Loader *loader, uint64_t now_ns);
Upstream loader_workers_busy(const Loader *loader, uint64_t now_ns);
