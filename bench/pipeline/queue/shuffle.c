#include "pipeline/queue/shuffle.h"

#include "base/array.h"
#include "base/pages.h"

bool shuffle_init(Shuffle *shuffle, size_t capacity, size_t expected_count)
{
    *shuffle = (Shuffle){
        .capacity = capacity,
        .filling.records = pages_map(capacity * sizeof(Record)),
        .draining.records = pages_map(capacity * sizeof(Record)),
    };
    if (!shuffle->filling.records || !shuffle->draining.records)
        return false;
    pages_touch(shuffle->filling.records, MIN(capacity, expected_count) * sizeof(Record));
    pages_touch(shuffle->draining.records, MIN(capacity, expected_count) * sizeof(Record));
    return true;
}

void shuffle_free(Shuffle *shuffle)
{
    pages_unmap(shuffle->filling.records, shuffle->capacity * sizeof(Record));
    pages_unmap(shuffle->draining.records, shuffle->capacity * sizeof(Record));
}

void shuffle_begin_epoch(Shuffle *shuffle, uint64_t epoch, uint64_t seed)
{
    shuffle->filling.epoch = epoch;
    shuffle->filling.random = (Random){seed};
}

bool shuffle_end_epoch(Shuffle *shuffle)
{
    if (shuffle->draining.count > 0)
        return false;
    ShufflePile empty = shuffle->draining;
    shuffle->draining = shuffle->filling;
    shuffle->filling = empty;
    return true;
}
