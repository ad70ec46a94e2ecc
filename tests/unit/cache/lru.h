/* An LRU cache written the slow and obvious way, and the theory that it should meet. */
#pragma once

#include <math.h>
#include <stdbool.h>
#include <stdint.h>

enum { LRU_SHARD_LIMIT = 64 };

typedef struct {
    uint64_t limit_bytes;
    uint64_t held_bytes;
    uint64_t time;
    uint64_t used_at[LRU_SHARD_LIMIT]; /* 0 when it is not held */
    uint64_t bytes[LRU_SHARD_LIMIT];
} Lru;

static inline bool lru_access(Lru *lru, uint32_t shard, uint64_t bytes)
{
    bool hit = lru->used_at[shard] != 0;
    lru->held_bytes += hit ? 0 : bytes;
    lru->bytes[shard] = bytes;
    lru->used_at[shard] = ++lru->time;
    while (lru->held_bytes > lru->limit_bytes) {
        uint32_t oldest = shard;
        for (uint32_t i = 0; i < LRU_SHARD_LIMIT; i++)
            if (lru->used_at[i] && lru->used_at[i] < lru->used_at[oldest])
                oldest = i;
        lru->used_at[oldest] = 0;
        lru->held_bytes -= lru->bytes[oldest];
    }
    return hit;
}

/* For many shards in a new order each epoch, with a SHARE of them cached. */
static inline double lru_reshuffled_hit_ratio(double share)
{
    return share >= 1 ? 1 : share + (1 - share) * log(1 - share);
}
