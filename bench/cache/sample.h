/* How much of some shards is cached, for a user to whom the kernel will not say. */
#pragma once

#include "dataset/dataset.h"

/* The first COUNT of SHARDS, or of the dataset when that is NULL. */
typedef struct {
    const Dataset *dataset;
    const uint32_t *shards;
    size_t count;
    uint64_t bytes;
} Selection;

static inline uint32_t selection_shard(const Selection *selection, size_t index)
{
    return selection->shards ? selection->shards[index] : (uint32_t)index;
}

/* Reads a few hundred pages, spread over the bytes, and sees which of them the kernel counts as
 * fetched; those are dropped again. It needs CACHE_METHOD_ACCOUNTING, and fails only at a signal.
 */
bool sample_resident_share(const Selection *selection, unsigned threads, double *share,
                           Error *error);
