/* Which ways of telling hits from fetches are right on a filesystem, for this user. */
#pragma once

#include "cache/cache.h"
#include "host/mount.h"

typedef enum {
    FILESYSTEM_COUNTED, /* the page cache serves it, and the kernel counts what it fetches */
    FILESYSTEM_NFS,     /* the same, but some kernels from 5.18 to 6.2 do not count */
    FILESYSTEM_PAGED,   /* the page cache serves it, but the count is absent or not in bytes read */
    FILESYSTEM_BUFFERED,  /* the same, and O_DIRECT falls back to the page cache */
    FILESYSTEM_MEMORY,    /* it lives in the page cache */
    FILESYSTEM_UNCACHED,  /* DAX: every read goes to the device */
    FILESYSTEM_OWN_CACHE, /* it has a cache that the kernel neither shows nor evicts */
    FILESYSTEM_UNTRIED,   /* a layer over others, or a stranger: only a trial tells */
} FilesystemKind;

/* MOUNT may be NULL. */
FilesystemKind filesystem_kind(const Mount *mount);

typedef struct {
    unsigned methods;   /* bit N is set when CacheMethod N is right on all of the filesystems */
    char obstacle[256]; /* why none is, as a clause */
    char in_memory[32]; /* the type of a filesystem among them that lives in memory, or "" */
    bool hidden_cache;  /* one of them may have a cache of its own */
    bool needs_mapping; /* cachestat is missing, or cannot be believed, on one of them */
    bool uncached;      /* none of them keeps what a plain read fetches */
    bool objects;       /* none of it passes through the page cache at all */
} Survey;

/* READ is how a run will read, or NULL for evicting and loading. A trial reads a little of one
 * shard, and leaves it cached only if it was. */
void survey_take(const Dataset *dataset, const ReadSettings *read, Survey *survey);

static inline bool survey_allows(const Survey *survey, CacheMethod method)
{
    return (survey->methods >> method) & 1U;
}
