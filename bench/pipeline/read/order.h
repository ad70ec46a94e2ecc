/* Everything random in a run derives from its seed and from what it is for, never from timing. */
#pragma once

#include "base/random.h"
#include "cache/reuse.h"
#include "dataset/dataset.h"

typedef struct {
    uint64_t seed;
    uint64_t extent_count;
    bool shuffled;
    bool split;       /* each extent goes to one loader; otherwise every loader reads them all */
    unsigned loaders; /* of all processes */
    bool of_samples;  /* there may be billions, so the order is computed and never listed */
} ExtentOrder;

/* How many extents a loader reads in each epoch. */
uint64_t order_count(const ExtentOrder *order, unsigned loader);

/* One loader's extents in one epoch. As with PyTorch's DistributedSampler, loaders that split them
 * share one permutation, and loader R of N takes every Nth from the Rth on. */
typedef struct {
    ExtentOrder order;
    unsigned loader;
    uint64_t count;
    uint64_t seed;    /* of the epoch */
    uint32_t *listed; /* the permutation, unless it is computed */
} ExtentSequence;

bool sequence_init(ExtentSequence *sequence, const ExtentOrder *order, unsigned loader);
void sequence_free(ExtentSequence *sequence);
void sequence_begin_epoch(ExtentSequence *sequence, uint64_t epoch);

/* TURN is below the count. Any thread may ask. */
uint64_t sequence_extent(const ExtentSequence *sequence, uint64_t turn);

/* The hit ratios of the second epoch that LOADER_COUNT loaders would read, in step. */
bool order_project_reuse(const ExtentOrder *order, unsigned first_loader, unsigned loader_count,
                         const Dataset *dataset, ReuseCurve *curve, Error *error);

enum { STREAM_OF_SHARDS = 1, STREAM_OF_SHUFFLES, STREAM_OF_SAMPLES };

static inline uint64_t order_seed(uint64_t seed, uint64_t stream, uint64_t epoch)
{
    return random_derive(random_derive(seed, stream), epoch);
}
