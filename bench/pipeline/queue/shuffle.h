/* The shuffle buffer, as in tf.data's shuffle_and_repeat: it gives a random record only when it is
 * full, and what is left of one epoch drains while the next fills. For one thread. */
#pragma once

#include "base/random.h"
#include "pipeline/record.h"

typedef struct {
    Record *records;
    size_t count;
    uint64_t epoch;
    Random random;
} ShufflePile;

typedef struct {
    size_t capacity; /* of both piles together; 1 keeps the order */
    ShufflePile filling;
    ShufflePile draining;
} Shuffle;

bool shuffle_init(Shuffle *shuffle, size_t capacity, size_t expected_count);
void shuffle_free(Shuffle *shuffle);

void shuffle_begin_epoch(Shuffle *shuffle, uint64_t epoch, uint64_t seed);

/* False, and nothing changes, while the epoch before is still draining. */
bool shuffle_end_epoch(Shuffle *shuffle);

static inline size_t shuffle_count(const Shuffle *shuffle)
{
    return shuffle->filling.count + shuffle->draining.count;
}

/* There must be room. */
static inline void shuffle_push(Shuffle *shuffle, const Record *record)
{
    shuffle->filling.records[shuffle->filling.count++] = *record;
}

/* The pile to draw from next, or NULL. */
static inline ShufflePile *shuffle_due(Shuffle *shuffle)
{
    if (shuffle->draining.count > 0)
        return &shuffle->draining;
    return shuffle->filling.count == shuffle->capacity ? &shuffle->filling : NULL;
}

static inline Record shuffle_draw(ShufflePile *pile)
{
    Record *pick = &pile->records[random_below(&pile->random, pile->count)];
    Record record = *pick;
    *pick = pile->records[--pile->count];
    return record;
}
