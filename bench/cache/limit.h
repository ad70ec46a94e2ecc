/* Makes the page cache act as an LRU cache of whole shards with a set size, by evicting. */
#pragma once

#include "dataset/dataset.h"

typedef struct CacheLimit CacheLimit;

/* Begins empty: whatever the page cache holds is evicted before it could serve a read. A thread of
 * its own evicts what falls out, so that readers do not wait for that. */
CacheLimit *cache_limit_create(const Dataset *dataset, uint64_t limit_bytes, Error *error);

/* Finishes the pending evictions first. */
void cache_limit_destroy(CacheLimit *limit);

/* For a warm start: counts SHARD as cached, as the most recent. The caller loads it. */
void cache_limit_preload(CacheLimit *limit, uint32_t shard);

/* Any thread may call these, and several may have one shard open. Call `opened` before the first
 * read, `advanced` as reading passes OFFSET, and `closed` before closing the descriptor. */
void cache_limit_opened(CacheLimit *limit, uint32_t shard, int descriptor);
void cache_limit_advanced(CacheLimit *limit, uint32_t shard, int descriptor, uint64_t offset);
void cache_limit_closed(CacheLimit *limit, uint32_t shard, int descriptor);

/* The CPU time of the evicting thread so far. */
uint64_t cache_limit_cpu_ns(const CacheLimit *limit);
