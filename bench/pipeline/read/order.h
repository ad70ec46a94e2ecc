/* Everything random in a run derives from its seed and from what it is for, never from timing. */
#pragma once

#include "base/random.h"
#include "cache/reuse.h"
#include "dataset/dataset.h"

typedef struct {
    uint64_t seed;
    uint32_t shard_count;
    bool shuffled;
    bool split;       /* each shard goes to one loader; otherwise every loader reads them all */
    unsigned loaders; /* of all processes */
} ShardOrder;

/* How many shards a loader reads in each epoch. */
uint32_t order_count(const ShardOrder *order, unsigned loader);

/* SHARDS has room for shard_count. The first order_count of them are the loader's, in order. */
void order_fill(const ShardOrder *order, unsigned loader, uint64_t epoch, uint32_t *shards);

/* The hit ratios of the second epoch that LOADER_COUNT loaders would read, in step. */
bool order_project_reuse(const ShardOrder *order, unsigned first_loader, unsigned loader_count,
                         const Dataset *dataset, ReuseCurve *curve, Error *error);

enum { STREAM_OF_SHARDS = 1, STREAM_OF_SHUFFLES, STREAM_OF_SAMPLES };

static inline uint64_t order_seed(uint64_t seed, uint64_t stream, uint64_t epoch)
{
    return random_derive(random_derive(seed, stream), epoch);
}
