/* Whether an opening hits is decided here, and a miss drops the file's pages before it is read.
 * So hits are exact however far the evicting thread lags; that thread only frees the memory. It
 * leaves parts of files to the kernel, since an open for each would add to the storage's load. */
#include "cache/limit.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/thread.h"
#include "base/watchdog.h"
#include "cache/pages.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <time.h>

/* How far back a reader drops while another, whose read-ahead must stay, has the shard open. */
#define SHARED_TRAIL_BYTES (8 * FOLIO_BYTES)

enum { LOADING_THREADS = 8 };
enum { OUTSIDE, CACHED, DOOMED, EVICTING };

/* The cached extents and the doomed ones each form a ring, oldest first, around an extra entry. */
typedef struct {
    uint32_t previous;
    uint32_t next;
    uint16_t readers;
    uint8_t place;
    bool clean; /* it was evicted once, so no page of it is dirty */
} RingEntry;

struct CacheLimit {
    const Dataset *dataset;
    uint64_t limit_bytes;
    uint64_t cached_bytes;
    RingEntry *entries;
    uint32_t cached_ring;
    uint32_t doomed_ring;
    bool stopping;
    pthread_mutex_t mutex;
    pthread_cond_t doomed;
    pthread_cond_t evicted;
    pthread_t thread;
};

static uint64_t extent_bytes(const CacheLimit *limit, uint32_t extent)
{
    return dataset_extent(limit->dataset, extent).bytes;
}

static void ring_remove(RingEntry *entries, uint32_t extent)
{
    entries[entries[extent].previous].next = entries[extent].next;
    entries[entries[extent].next].previous = entries[extent].previous;
}

static void ring_append(RingEntry *entries, uint32_t ring, uint32_t extent)
{
    entries[extent].previous = entries[ring].previous;
    entries[extent].next = ring;
    entries[entries[ring].previous].next = extent;
    entries[ring].previous = extent;
}

/* One that is still being read is left to its readers. */
static void oldest_expel(CacheLimit *limit)
{
    uint32_t extent = limit->entries[limit->cached_ring].next;
    RingEntry *entry = &limit->entries[extent];
    ring_remove(limit->entries, extent);
    limit->cached_bytes -= extent_bytes(limit, extent);
    entry->place = entry->readers > 0 || limit->dataset->indexed ? OUTSIDE : DOOMED;
    if (entry->place == DOOMED) {
        ring_append(limit->entries, limit->doomed_ring, extent);
        pthread_cond_signal(&limit->doomed);
    }
}

/* Makes EXTENT the most recent, and says whether it was cached. The mutex is held. */
static bool extent_use(CacheLimit *limit, uint32_t extent)
{
    RingEntry *entry = &limit->entries[extent];
    while (entry->place == EVICTING) /* or the thread would drop what is read next */
        pthread_cond_wait(&limit->evicted, &limit->mutex);
    bool hit = entry->place == CACHED;
    if (entry->place != OUTSIDE)
        ring_remove(limit->entries, extent);
    if (!hit)
        limit->cached_bytes += extent_bytes(limit, extent);
    entry->place = CACHED;
    ring_append(limit->entries, limit->cached_ring, extent);
    while (limit->cached_bytes > limit->limit_bytes)
        oldest_expel(limit);
    return hit;
}

static void extent_drop(const CacheLimit *limit, uint32_t extent, StoreFile *file, bool clean)
{
    uint64_t left_bytes;
    Extent part = dataset_extent(limit->dataset, extent);
    if (limit->dataset->indexed)
        pages_drop(file, part.offset, MAX(part.bytes, 1));
    else if (clean)
        pages_drop(file, 0, 0);
    else
        pages_evict(file, extent_bytes(limit, extent), &left_bytes);
}

/* The mutex is held, but not while the filesystem works. */
static void doomed_evict(CacheLimit *limit, uint32_t extent)
{
    RingEntry *entry = &limit->entries[extent];
    bool clean = entry->clean;
    ring_remove(limit->entries, extent);
    entry->place = EVICTING;
    pthread_mutex_unlock(&limit->mutex);
    char path[PATH_MAX];
    StoreFile file = interrupt_signal() ? (StoreFile){0} : pages_open(limit->dataset, extent, path);
    if (file.is_open)
        extent_drop(limit, extent, &file, clean);
    store_close(&file);
    pthread_mutex_lock(&limit->mutex);
    entry->place = OUTSIDE;
    pthread_cond_broadcast(&limit->evicted);
}

static void *evictor_run(void *argument)
{
    CacheLimit *limit = argument;
    pthread_mutex_lock(&limit->mutex);
    for (;;) {
        uint32_t extent = limit->entries[limit->doomed_ring].next;
        if (extent != limit->doomed_ring)
            doomed_evict(limit, extent);
        else if (limit->stopping)
            break;
        else
            pthread_cond_wait(&limit->doomed, &limit->mutex);
    }
    pthread_mutex_unlock(&limit->mutex);
    return NULL;
}

static void limit_free(CacheLimit *limit)
{
    pthread_cond_destroy(&limit->evicted);
    pthread_cond_destroy(&limit->doomed);
    pthread_mutex_destroy(&limit->mutex);
    free(limit->entries);
    free(limit);
}

CacheLimit *cache_limit_create(const Dataset *dataset, uint64_t limit_bytes, Error *error)
{
    assert(dataset->extent_count < UINT32_MAX - 1);
    CacheLimit *limit = malloc(sizeof *limit);
    RingEntry *entries = calloc((size_t)dataset->extent_count + 2, sizeof *entries);
    if (!limit || !entries) {
        free(limit);
        free(entries);
        (void)error_no_memory(error);
        return NULL;
    }
    *limit = (CacheLimit){
        .dataset = dataset,
        .limit_bytes = limit_bytes,
        .entries = entries,
        .cached_ring = (uint32_t)dataset->extent_count,
        .doomed_ring = (uint32_t)dataset->extent_count + 1,
        .mutex = PTHREAD_MUTEX_INITIALIZER,
        .doomed = PTHREAD_COND_INITIALIZER,
        .evicted = PTHREAD_COND_INITIALIZER,
    };
    entries[limit->cached_ring].previous = entries[limit->cached_ring].next = limit->cached_ring;
    entries[limit->doomed_ring].previous = entries[limit->doomed_ring].next = limit->doomed_ring;
    int failure = thread_start(&limit->thread, "evictor", evictor_run, limit);
    if (!failure)
        return limit;
    limit_free(limit);
    (void)error_system(error, failure, "cannot start the thread for --cache-limit");
    return NULL;
}

void cache_limit_destroy(CacheLimit *limit)
{
    if (!limit)
        return;
    pthread_mutex_lock(&limit->mutex);
    limit->stopping = true;
    pthread_cond_signal(&limit->doomed);
    pthread_mutex_unlock(&limit->mutex);
    if (watchdog_join(limit->thread))
        limit_free(limit);
}

void cache_limit_preload(CacheLimit *limit, uint32_t extent)
{
    pthread_mutex_lock(&limit->mutex);
    extent_use(limit, extent);
    pthread_mutex_unlock(&limit->mutex);
}

typedef struct {
    const Dataset *dataset;
    const uint32_t *extents;
} PartList;

static bool part_load(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread, (void)error;
    const PartList *list = context;
    Extent part = dataset_extent(list->dataset, list->extents[index]);
    char path[PATH_MAX];
    StoreFile file = pages_open(list->dataset, part.shard, path);
    if (file.is_open && store_control(&file, STORE_READ_RANDOMLY, 0, 0) == 0)
        pages_read(&file, part.offset, part.bytes);
    store_close(&file);
    return true;
}

bool cache_limit_load(CacheLimit *limit, const uint32_t *extents, size_t count, CacheState *state,
                      Error *error)
{
    for (size_t i = 0; i < count; i++)
        cache_limit_preload(limit, extents[i]);
    if (!limit->dataset->indexed)
        return cache_load(limit->dataset, extents, count, state, error);
    state->resident_share = NAN;
    return parallel_for(count, LOADING_THREADS, part_load, &(PartList){limit->dataset, extents},
                        error);
}

void cache_limit_opened(CacheLimit *limit, uint32_t extent, StoreFile *file)
{
    RingEntry *entry = &limit->entries[extent];
    pthread_mutex_lock(&limit->mutex);
    entry->readers++;
    bool hit = extent_use(limit, extent);
    bool clean = entry->clean;
    entry->clean = clean || !hit;
    pthread_mutex_unlock(&limit->mutex);
    /* Read-ahead would cache other samples, and in folios too large to drop one by one. */
    if (limit->dataset->access == ACCESS_RANDOM && limit->dataset->indexed)
        store_control(file, STORE_READ_RANDOMLY, 0, 0);
    if (!hit)
        extent_drop(limit, extent, file, clean);
}

void cache_limit_advanced(CacheLimit *limit, uint32_t extent, StoreFile *file, uint64_t offset)
{
    uint64_t end = offset / FOLIO_BYTES * FOLIO_BYTES;
    if (end == 0 || limit->dataset->indexed)
        return;
    pthread_mutex_lock(&limit->mutex);
    RingEntry entry = limit->entries[extent];
    pthread_mutex_unlock(&limit->mutex);
    uint64_t start = entry.readers > 1 && end > SHARED_TRAIL_BYTES ? end - SHARED_TRAIL_BYTES : 0;
    if (entry.place == OUTSIDE)
        pages_drop(file, start, end - start);
}

void cache_limit_closed(CacheLimit *limit, uint32_t extent, StoreFile *file)
{
    pthread_mutex_lock(&limit->mutex);
    limit->entries[extent].readers--;
    RingEntry entry = limit->entries[extent];
    pthread_mutex_unlock(&limit->mutex);
    if (entry.readers == 0 && entry.place == OUTSIDE && !limit->dataset->indexed)
        extent_drop(limit, extent, file, entry.clean);
}

uint64_t cache_limit_cpu_ns(const CacheLimit *limit)
{
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(limit->thread, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
