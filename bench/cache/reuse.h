/* The hit ratio that an LRU cache of any size would give an order of access to whole shards. */
#pragma once

#include "base/error.h"

#include <stdint.h>

/* Point i is a cache of i / (REUSE_POINTS - 1) of the dataset's bytes. */
enum { REUSE_POINTS = 101 };

/* Plain sums, so curves merge by adding. */
typedef struct {
    double counted_bytes;
    double hit_bytes[REUSE_POINTS];
} ReuseCurve;

/* Its memory is fixed by the number of shards. One thread at a time may use it. */
typedef struct ReuseTracker ReuseTracker;

ReuseTracker *reuse_tracker_create(uint32_t shard_count, uint64_t total_bytes, Error *error);
void reuse_tracker_destroy(ReuseTracker *tracker);

/* An access that is not COUNTED fills the cache but stays out of the ratio, as in a first epoch. */
void reuse_tracker_access(ReuseTracker *tracker, uint32_t shard, uint64_t bytes, bool counted);
void reuse_tracker_curve(const ReuseTracker *tracker, ReuseCurve *curve);
