/* Puts the caches in the state that a run asks for, off the clock. */
#pragma once

#include "meter/load.h"

/* The server's cache goes first, as in the study; then the client's. It may set the run's
 * cache_limit, also when it fails, and the caller destroys that. */
bool prepare_caches(RunContext *run, const Load *load, Measurement *measurement, Error *error);
