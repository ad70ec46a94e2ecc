/* An LRU cache holds a shard if it has room for it and for all that was used since. Each access
 * takes the next slot in time and frees the shard's last one, and a Fenwick tree sums the bytes in
 * the slots. When they run out, those in use are moved together. */
#include "cache/reuse.h"

#include "base/array.h"

#include <stdlib.h>

struct ReuseTracker {
    uint64_t total_bytes;
    uint32_t *slot_of_shard; /* slots count from 1; 0 is none */
    uint32_t *shard_of_slot;
    uint64_t *tree;
    size_t slot_count;
    size_t last_slot;
    double counted_bytes;
    double first_hit_bytes[REUSE_POINTS]; /* by the smallest cache that would hit */
};

ReuseTracker *reuse_tracker_create(uint32_t shard_count, uint64_t total_bytes, Error *error)
{
    ReuseTracker *tracker = calloc(1, sizeof *tracker);
    if (tracker) {
        tracker->total_bytes = MAX(total_bytes, 1);
        tracker->slot_count = MIN((size_t)shard_count + shard_count / 4 + 1, UINT32_MAX);
        tracker->slot_of_shard = calloc((size_t)shard_count + 1, sizeof(uint32_t));
        tracker->shard_of_slot = calloc(tracker->slot_count + 1, sizeof(uint32_t));
        tracker->tree = calloc(tracker->slot_count + 1, sizeof(uint64_t));
    }
    if (tracker && tracker->slot_of_shard && tracker->shard_of_slot && tracker->tree)
        return tracker;
    reuse_tracker_destroy(tracker);
    (void)error_no_memory(error);
    return NULL;
}

void reuse_tracker_destroy(ReuseTracker *tracker)
{
    if (!tracker)
        return;
    free(tracker->slot_of_shard);
    free(tracker->shard_of_slot);
    free(tracker->tree);
    free(tracker);
}

static size_t slot_parent(size_t slot)
{
    return slot + (slot & -slot);
}

/* Sums wrap around, so adding the negation subtracts. */
static void tree_add(ReuseTracker *tracker, size_t slot, uint64_t bytes)
{
    for (; slot <= tracker->slot_count; slot = slot_parent(slot))
        tracker->tree[slot] += bytes;
}

static uint64_t tree_sum_through(const ReuseTracker *tracker, size_t slot)
{
    uint64_t sum = 0;
    for (; slot > 0; slot &= slot - 1)
        sum += tracker->tree[slot];
    return sum;
}

/* Linear, and needed at most once in a quarter as many accesses as there are shards. */
static void slots_compact(ReuseTracker *tracker)
{
    uint64_t *tree = tracker->tree;
    size_t count = tracker->slot_count;
    for (size_t slot = count; slot > 0; slot--)
        if (slot_parent(slot) <= count)
            tree[slot_parent(slot)] -= tree[slot];

    tracker->last_slot = 0;
    for (size_t slot = 1; slot <= count; slot++) {
        uint32_t shard = tracker->shard_of_slot[slot];
        uint64_t bytes = tree[slot];
        tree[slot] = 0;
        if (tracker->slot_of_shard[shard] != slot)
            continue;
        tree[++tracker->last_slot] = bytes;
        tracker->shard_of_slot[tracker->last_slot] = shard;
        tracker->slot_of_shard[shard] = (uint32_t)tracker->last_slot;
    }

    for (size_t slot = 1; slot <= count; slot++)
        if (slot_parent(slot) <= count)
            tree[slot_parent(slot)] += tree[slot];
}

static void hit_count(ReuseTracker *tracker, uint64_t distance_bytes, uint64_t bytes)
{
    unsigned __int128 scaled = (unsigned __int128)distance_bytes * (REUSE_POINTS - 1);
    unsigned __int128 point = (scaled + tracker->total_bytes - 1) / tracker->total_bytes;
    if (point < REUSE_POINTS)
        tracker->first_hit_bytes[(size_t)point] += (double)bytes;
}

void reuse_tracker_access(ReuseTracker *tracker, uint32_t shard, uint64_t bytes, bool counted)
{
    size_t slot = tracker->slot_of_shard[shard];
    if (slot != 0) {
        uint64_t through = tree_sum_through(tracker, slot);
        if (counted)
            hit_count(tracker, tree_sum_through(tracker, tracker->last_slot) - through + bytes,
                      bytes);
        tree_add(tracker, slot, tree_sum_through(tracker, slot - 1) - through);
        tracker->slot_of_shard[shard] = 0;
    }
    if (counted)
        tracker->counted_bytes += (double)bytes;
    if (tracker->last_slot == tracker->slot_count)
        slots_compact(tracker);
    slot = ++tracker->last_slot;
    tracker->slot_of_shard[shard] = (uint32_t)slot;
    tracker->shard_of_slot[slot] = shard;
    tree_add(tracker, slot, bytes);
}

void reuse_tracker_curve(const ReuseTracker *tracker, ReuseCurve *curve)
{
    curve->counted_bytes = tracker->counted_bytes;
    double hit_bytes = 0;
    for (size_t point = 0; point < REUSE_POINTS; point++) {
        hit_bytes += tracker->first_hit_bytes[point];
        curve->hit_bytes[point] = hit_bytes;
    }
}
