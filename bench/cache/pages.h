/* One file's pages in the page cache. */
#pragma once

#include "base/units.h"
#include "cache/cache.h"

/* The cache holds pages in folios of up to this size, and drops only those that a range covers. */
#define FOLIO_BYTES (2 * MIB)

/* Read-only; negative when it fails. */
int pages_open(const Dataset *dataset, uint32_t shard);

/* By cachestat, which starts no I/O. False without it. On overlayfs its 0 proves nothing. */
bool pages_count(int descriptor, uint64_t file_bytes, uint64_t *resident_bytes);

/* Whether the filesystem compressed some of the file's first extents. */
bool pages_are_compressed(int descriptor);

/* Drops the clean pages from OFFSET on; a SIZE of 0 reaches the end of the file. */
void pages_drop(int descriptor, uint64_t offset, uint64_t size);

/* Drops the whole file, writing it back first only if that is needed. False when the kernel will
 * not say what is LEFT. */
bool pages_evict(int descriptor, uint64_t file_bytes, uint64_t *left_bytes);

/* Reads a range through the cache and discards it. False at an error, the file's end or a signal.
 */
bool pages_read(int descriptor, uint64_t offset, uint64_t size);

/* The same without read-ahead, giving the bytes that the kernel counted as fetched, or NAN. */
double pages_read_counted(int descriptor, uint64_t offset, uint64_t size);
