/* One rank's part in a run of the job: the pipeline, with the hooks that keep the ranks together.
 */
#pragma once

#include "meter/meter.h"

/* Collective. Runs REQUEST, or sleeps through the run where its rank is not below its ranks. The
 * caller frees the measurement, which is NULL if the rank's clock never started. */
Measurement *pace_run(const RunRequest *request, const LoadType *const *loads, double *idle_seconds,
                      Error *error);
