/* What the order and the size of extents mean for the page cache. */
#pragma once

#include "meter/context.h"
#include "pipeline/plan.h"

/* Before the run: turns a --cache-limit that holds next to nothing into an eviction before each
 * epoch, where extents are parts of files, and refuses one that could not be kept. */
bool caching_plan(RunContext *run, const ReadingSetup *reading, Error *error);

/* Under a limit, a warm cache holds the extents that an epoch before the first read last. */
bool caching_warm_limited(const RunContext *run, const Plan *plan, CacheState *state, Error *error);

/* After the run: what it fetched for samples in a random order, and the curve of hits. */
void caching_finish(const RunContext *run, const Plan *plan, Measurement *measurement);
