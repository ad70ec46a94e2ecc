/* The meter: it prepares the cache, runs the clock, samples, emulates the accelerators, shows
 * progress and answers signals, for any load. */
#pragma once

#include "meter/load.h"

/* TYPES ends with NULL; the first makes the batches, and any other runs beside it. */

/* Refuses, quickly, what meter_run would refuse before it starts. */
bool meter_check(const RunRequest *request, const LoadType *const *types, Error *error);

/* NULL when the clock never started. Otherwise the caller frees the measurement, whose status and
 * error say how the run ended. A signal ends it early. */
Measurement *meter_run(const RunRequest *request, const LoadType *const *types, Error *error);

/* Fails, saying why, when a whole epoch gave no image. With several ranks, meter_run leaves this
 * to whoever has the sum of their measurements. */
bool meter_found_records(const Measurement *measurement, const Dataset *dataset, Error *error);
