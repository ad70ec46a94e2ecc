/* What all threads of a run share. Only the control and the recorder change while it runs. */
#pragma once

#include "cache/limit.h"
#include "pipeline/control.h"
#include "pipeline/plan.h"
#include "pipeline/recorder.h"

typedef struct {
    RunRequest request;
    Workload workload; /* copies, since a hung thread may outlive the caller's */
    SiteSettings site;
    Plan plan;
    CacheMethod cache_method;
    CacheLimit *cache_limit; /* or NULL */
    uint64_t first_epoch;    /* the epochs that run before the clock next pauses */
    uint64_t end_epoch;
    Control control;
    Recorder *recorder;
} RunContext;

/* Ends the run with the error. */
void run_fail(RunContext *run, const Error *error);

/* Lists a damaged record, and ends the run unless such records are to be skipped. */
void run_damage(RunContext *run, const Damage *damage);

/* After a failed checksum: reads the bytes again, and adds to CAUSE what that shows. */
void run_blame(const RunContext *run, uint32_t shard, uint64_t offset, const uint8_t *seen,
               size_t size, Error *cause);
