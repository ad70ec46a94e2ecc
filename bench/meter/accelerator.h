/* Emulated accelerators: each takes a batch and sleeps for a step. */
#pragma once

#include "meter/load.h"

typedef struct Accelerators Accelerators;

/* Starts the workload's accelerators, if it has any, as threads of the segment. They are dealt
 * among the load's LOADERS. The caller frees *ACCELERATORS once those threads have been joined,
 * also after a failure. */
bool accelerators_start(RunContext *run, const Load *load, unsigned loaders,
                        Accelerators **accelerators, Error *error);
