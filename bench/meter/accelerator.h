/* Emulated accelerators: each takes a batch and sleeps for a step. */
#pragma once

#include "meter/load.h"

typedef struct Accelerators Accelerators;

/* Starts the workload's accelerators, if it has any, as threads of the segment. They are dealt
 * among the load's LOADERS. The caller frees *ACCELERATORS once those threads have been joined,
 * also after a failure. */
bool accelerators_start(RunContext *run, const Load *load, unsigned loaders,
                        Accelerators **accelerators, Error *error);

/* Adds to RAW what their gauges do not hold, for a segment that began at START_NS. Any thread may
 * call it. A loader that keeps up has a batch for each of them one step after its first image: the
 * wait until then is start-up, and any more is a stall. */
void accelerators_count(Accelerators *all, uint64_t start_ns, uint64_t now_ns, Snapshot *raw);

/* Adds this segment's. */
void accelerators_report(Accelerators *all, Steps *steps);
