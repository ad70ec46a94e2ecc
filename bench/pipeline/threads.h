/* The threads of a run, from one start of the clock to the next pause. */
#pragma once

#include "pipeline/read/lane.h"

typedef struct PipelineThreads PipelineThreads;

/* Starts the threads, and returns when all have allocated their memory and wait for the clock. */
PipelineThreads *threads_create(RunContext *run, Error *error);

/* Starts the clock, which goes on from SO_FAR, and opens the recorder. */
void threads_start(PipelineThreads *threads, const Snapshot *so_far);

/* The run's counters now. Those of the host are unknown. Any thread may ask. */
Snapshot threads_snapshot(PipelineThreads *threads);

/* For the thread that started the clock: counts its own CPU time so far as the harness's. */
void threads_charge_caller(PipelineThreads *threads);

/* Tells readers and workers to stop, and wakes them. */
void threads_stop(PipelineThreads *threads);

PendingRequest threads_oldest_request(const PipelineThreads *threads);

/* When every loader had completed a batch, or NAN. */
double threads_first_batch_seconds(const PipelineThreads *threads);

void threads_set_workers(PipelineThreads *threads, unsigned count);

/* Adds what only the whole threads knows. The workers must be done, or hung. */
void threads_report(PipelineThreads *threads, Measurement *measurement);

/* No thread may be hung. */
void threads_destroy(PipelineThreads *threads);

/* Instead, when one is: leaves the threads, and all that they use, to the end of the process. */
void threads_abandon(PipelineThreads *threads);
