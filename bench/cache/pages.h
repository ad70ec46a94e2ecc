/* One file's pages in the page cache. */
#pragma once

#include "base/units.h"
#include "cache/cache.h"

/* The cache holds pages in folios of up to this size, and drops only those that a range covers. */
#define FOLIO_BYTES (2 * MIB)

/* Read-only, with its name in PATH. It is not open if that fails, or if it has no page cache. */
StoreFile pages_open(const Dataset *dataset, uint32_t shard, char path[PATH_MAX]);

/* As cache_resident_bytes, under the watchdog. */
bool pages_resident(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes);

/* By cachestat, which starts no I/O. False without it. On overlayfs its 0 proves nothing. */
bool pages_count(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes);

/* Whether the filesystem compressed some of the file's first extents. */
bool pages_are_compressed(StoreFile *file);

/* Drops the clean pages from OFFSET on; a SIZE of 0 reaches the end of the file. */
void pages_drop(StoreFile *file, uint64_t offset, uint64_t size);

/* Drops the whole file, writing it back first only if that is needed. False when the kernel will
 * not say what is LEFT. */
bool pages_evict(StoreFile *file, uint64_t file_bytes, uint64_t *left_bytes);

/* Reads a range through the cache and discards it. False at an error, the file's end or a signal.
 */
bool pages_read(StoreFile *file, uint64_t offset, uint64_t size);

/* The same without read-ahead, giving the bytes that the kernel counted as fetched, or NAN. */
double pages_read_counted(StoreFile *file, uint64_t offset, uint64_t size);
