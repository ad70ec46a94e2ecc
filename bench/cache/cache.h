/* The page cache and a dataset: putting it in a known state, and telling hits from fetches. */
#pragma once

#include "dataset/dataset.h"
#include "model/workload.h"

typedef enum {
    CACHE_METHOD_UNKNOWN,
    CACHE_METHOD_ACCOUNTING, /* host_fetched_bytes counts this filesystem's reads exactly */
    CACHE_METHOD_RESIDENCY,  /* cache_resident_bytes, between a shard's open and its first read */
    CACHE_METHOD_DIRECT,     /* O_DIRECT, or a mount that caches nothing: every byte is fetched */
    CACHE_METHOD_MEMORY,     /* tmpfs and its kin: none is */
} CacheMethod;

typedef struct {
    CacheMethod method;
    char reason[256]; /* why it is unknown, or how it is measured */
    bool maps;        /* cachestat alone cannot tell what is cached, so a probe maps the file */
} CacheMeter;

/* The most exact method that is right for all of the dataset's filesystems and this user. */
void cache_meter_choose(const Dataset *dataset, const ReadSettings *read, CacheMeter *meter);

/* False where the kernel refuses to say, or would lie. Any thread may ask. It may map the file,
 * which on Lustre is a round trip, so it is for use off the clock. */
bool cache_resident_bytes(int descriptor, uint64_t file_bytes, uint64_t *resident_bytes);

/* The same for a range that is not empty, under the watchdog; NAN where it is not known. It
 * starts no I/O unless it MAPS the file, which the meter asks for only where that is free. */
double cache_resident_share(StoreFile *file, bool maps, uint64_t offset, uint64_t size);

/* The share of the dataset's bytes that is cached now, or NAN. It fails only at a signal. */
bool cache_measure(const Dataset *dataset, double *share, Error *error);

typedef struct {
    double resident_share; /* of the dataset's bytes, checked afterwards; NAN if it cannot be */
    double seconds;
    char note[256]; /* "" or a sentence for the user, when it did not work or cannot be checked */
} CacheState;

/* Neither needs root. Both stop at a signal, and fail only then: a file that cannot be opened is
 * left for the run to report. cache_load takes the first COUNT of SHARDS, or all when it is NULL.
 */
bool cache_evict(const Dataset *dataset, CacheState *state, Error *error);
bool cache_load(const Dataset *dataset, const uint32_t *shards, size_t count, CacheState *state,
                Error *error);

/* Runs the user's shell command, with its output on standard error; fails unless it exits 0. */
bool cache_flush_command(const char *command, Error *error);

typedef enum { REREAD_UNKNOWN, REREAD_SAME, REREAD_DIFFERENT } Reread;

/* Reads a range again past the page cache, and compares it with the bytes that were SEEN. */
Reread cache_reread(const char *path, uint64_t offset, const uint8_t *seen, size_t size);
