/* Adding up the measurements of processes that started together. */
#pragma once

#include "measure/measurement.h"

/* What two measurements both saw. The kernel's counters of that must count only once. */
typedef enum { SHARED_NOTHING, SHARED_HOST, SHARED_HOST_AND_MOUNT } Shared;

/* INTO starts as {0}, and then becomes a copy. Either may be the outcome of other merges. The
 * whole lasts as long as the longer, on a timeline of even steps. False when memory runs out. */
bool measurement_merge(Measurement *into, const Measurement *from, Shared shared);
