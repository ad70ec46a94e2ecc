/* Makes the page cache act as an LRU cache of whole extents with a set size, by evicting. */
#pragma once

#include "cache/cache.h"

typedef struct CacheLimit CacheLimit;

/* Begins empty: whatever the page cache holds is evicted before it could serve a read. A thread of
 * its own evicts what falls out, so that readers do not wait for that. */
CacheLimit *cache_limit_create(const Dataset *dataset, uint64_t limit_bytes, Error *error);

/* Finishes the pending evictions first. */
void cache_limit_destroy(CacheLimit *limit);

/* Extents go by their numbers. For a warm start, `preload` counts one as cached, as the most
 * recent, and `load` also reads them in. */
void cache_limit_preload(CacheLimit *limit, uint32_t extent);
bool cache_limit_load(CacheLimit *limit, const uint32_t *extents, size_t count, CacheState *state,
                      Error *error);

/* Any thread may call these, and several may be reading one extent. Call `opened` before the first
 * read, `advanced` as reading passes OFFSET, and `closed` after the last, with the file open. */
void cache_limit_opened(CacheLimit *limit, uint32_t extent, StoreFile *file);
void cache_limit_advanced(CacheLimit *limit, uint32_t extent, StoreFile *file, uint64_t offset);
void cache_limit_closed(CacheLimit *limit, uint32_t extent, StoreFile *file);

/* The CPU time of the evicting thread so far. */
uint64_t cache_limit_cpu_ns(const CacheLimit *limit);
