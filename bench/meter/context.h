/* What all threads of a run share. Only the control and the recorder change while it runs. */
#pragma once

#include "cache/limit.h"
#include "meter/control.h"
#include "meter/gauges.h"
#include "meter/recorder.h"
#include "meter/request.h"

typedef struct GaugeBlock GaugeBlock;

/* This process's part of an epoch. */
typedef struct {
    double bytes;       /* NAN when it is not known */
    unsigned reporters; /* the threads that each call recorder_epoch_read */
} EpochShare;

typedef struct {
    RunRequest request;
    Workload workload; /* copies, since a hung thread may outlive the caller's */
    SiteSettings site;
    EpochShare share;
    CacheMethod cache_method;
    bool cache_probe_maps;
    bool began_cold;         /* this segment, as checked */
    CacheLimit *cache_limit; /* or NULL */
    uint64_t first_epoch;    /* the epochs of this segment, after which the clock pauses */
    uint64_t end_epoch;
    Control control;
    Recorder *recorder;

    /* Of this segment, for the functions below. */
    GaugeBlock *gauge_blocks;
    pthread_t *threads;
    size_t thread_count;
} RunContext;

/* For a load's `prepare`: COUNT zeroed gauges, which last until the segment is over. */
Gauges *run_gauges(RunContext *run, size_t count, Error *error);

/* One gauge, summed over all of those. */
double run_gauge_total(const RunContext *run, unsigned gauge, uint64_t now_ns);

#define OWES(pending) (1U << (pending))

/* For a load's `prepare`. The thread owes the control PENDING_READY, PENDING_REPORT and the set
 * OWED, and the meter joins it. A NULL argument stands for one that could not be allocated. */
bool run_thread_start(RunContext *run, const char *name, void *(*body)(void *), void *argument,
                      unsigned owed, Error *error);

/* For the meter, at the end of a segment. It joins the threads and frees the gauges or, when a
 * thread hangs, leaves them all to the end of the process. */
void run_threads_join(RunContext *run);
void run_threads_abandon(RunContext *run);

/* Ends the run with the error. */
void run_fail(RunContext *run, const Error *error);

/* Lists a damaged record, and ends the run unless such records are to be skipped. */
void run_damage(RunContext *run, const Damage *damage);

/* After a failed checksum: reads the bytes again, and adds to CAUSE what that shows. */
void run_blame(const RunContext *run, uint32_t shard, uint64_t offset, const uint8_t *seen,
               size_t size, Error *cause);
