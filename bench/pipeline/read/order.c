#include "pipeline/read/order.h"

#include "base/array.h"

#include <assert.h>
#include <stdlib.h>

enum {
    FEISTEL_ROUNDS = 6,
    FEISTEL_HALF_BITS_LEAST = 3,    /* narrower halves would favour some orders */
    PROJECTED_SAMPLES_MOST = 65536, /* in a random order, more would give the same curve */
};

uint64_t order_count(const ExtentOrder *order, unsigned loader)
{
    if (!order->split)
        return order->extent_count;
    return order->extent_count / order->loaders + (loader < order->extent_count % order->loaders);
}

/* A Feistel network permutes the numbers of an even count of bits. Applied until the result is
 * below COUNT, it permutes those. */
static uint64_t place_permute(uint64_t place, uint64_t count, uint64_t seed)
{
    int half_bits = MAX((65 - __builtin_clzll(count)) / 2, FEISTEL_HALF_BITS_LEAST);
    uint64_t mask = (UINT64_C(1) << half_bits) - 1;
    do {
        for (uint64_t round = 0; round < FEISTEL_ROUNDS; round++) {
            uint64_t low = place & mask;
            Random mixer = {seed ^ (low * FEISTEL_ROUNDS + round)};
            place = low << half_bits | ((place >> half_bits ^ random_next(&mixer)) & mask);
        }
    } while (place >= count);
    return place;
}

bool sequence_init(ExtentSequence *sequence, const ExtentOrder *order, unsigned loader)
{
    *sequence = (ExtentSequence){*order, loader, order_count(order, loader), 0, NULL};
    if (!order->shuffled || order->of_samples)
        return true;
    if (order->extent_count <= UINT32_MAX)
        sequence->listed = calloc(order->extent_count, sizeof *sequence->listed);
    return sequence->listed != NULL;
}

void sequence_free(ExtentSequence *sequence)
{
    free(sequence->listed);
}

void sequence_begin_epoch(ExtentSequence *sequence, uint64_t epoch)
{
    const ExtentOrder *order = &sequence->order;
    sequence->seed = random_derive(order_seed(order->seed, STREAM_OF_SHARDS, epoch),
                                   order->split ? 0 : sequence->loader);
    if (!sequence->listed)
        return;
    for (uint32_t i = 0; i < order->extent_count; i++)
        sequence->listed[i] = i;
    random_shuffle(&(Random){sequence->seed}, sequence->listed, order->extent_count);
}

uint64_t sequence_extent(const ExtentSequence *sequence, uint64_t turn)
{
    assert(turn < sequence->count);
    const ExtentOrder *order = &sequence->order;
    uint64_t place = order->split ? turn * order->loaders + sequence->loader : turn;
    if (sequence->listed)
        return sequence->listed[place];
    return order->shuffled ? place_permute(place, order->extent_count, sequence->seed) : place;
}

/* Without a DATASET, every extent is one byte. */
static void epoch_project(ExtentSequence *sequences, unsigned count, uint64_t epoch,
                          const Dataset *dataset, ReuseTracker *tracker)
{
    for (unsigned i = 0; i < count; i++)
        sequence_begin_epoch(&sequences[i], epoch);
    for (uint64_t turn = 0; turn < sequences->count; turn++) {
        for (unsigned i = 0; i < count && turn < sequences[i].count; i++) {
            uint64_t number = sequence_extent(&sequences[i], turn);
            reuse_tracker_access(tracker, (uint32_t)number,
                                 dataset ? dataset_extent(dataset, number).bytes : 1, epoch > 0);
        }
    }
}

bool order_project_reuse(const ExtentOrder *order, unsigned first_loader, unsigned loader_count,
                         const Dataset *dataset, ReuseCurve *curve, Error *error)
{
    ExtentOrder model = *order;
    bool reduced = order->of_samples && order->extent_count > PROJECTED_SAMPLES_MOST;
    if (reduced)
        model.extent_count = PROJECTED_SAMPLES_MOST;
    ExtentSequence *sequences = calloc(loader_count, sizeof *sequences);
    bool ready = sequences != NULL;
    for (unsigned i = 0; ready && i < loader_count; i++)
        ready = sequence_init(&sequences[i], &model, first_loader + i);
    ReuseTracker *tracker =
        ready ? reuse_tracker_create((uint32_t)model.extent_count,
                                     reduced ? model.extent_count : dataset->total_bytes, error)
              : NULL;
    for (uint64_t epoch = 0; tracker && epoch < 2; epoch++)
        epoch_project(sequences, loader_count, epoch, reduced ? NULL : dataset, tracker);
    for (unsigned i = 0; sequences && i < loader_count; i++)
        sequence_free(&sequences[i]);
    free(sequences);
    if (!tracker)
        return error_no_memory(error);
    reuse_tracker_curve(tracker, curve);
    reuse_tracker_destroy(tracker);
    return true;
}
