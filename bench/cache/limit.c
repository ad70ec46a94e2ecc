/* Whether an opening hits is decided here, and a miss drops the file's pages before it is read.
 * So hits are exact however far the evicting thread lags; that thread only frees the memory. */
#include "cache/limit.h"

#include "base/clock.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "base/watchdog.h"
#include "cache/pages.h"

#include <stdlib.h>
#include <time.h>

/* How far back a reader drops while another, whose read-ahead must stay, has the shard open. */
#define SHARED_TRAIL_BYTES (8 * FOLIO_BYTES)

enum { OUTSIDE, CACHED, DOOMED, EVICTING };

/* The cached shards and the doomed ones each form a ring, oldest first, around an extra entry. */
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

static void ring_remove(RingEntry *entries, uint32_t shard)
{
    entries[entries[shard].previous].next = entries[shard].next;
    entries[entries[shard].next].previous = entries[shard].previous;
}

static void ring_append(RingEntry *entries, uint32_t ring, uint32_t shard)
{
    entries[shard].previous = entries[ring].previous;
    entries[shard].next = ring;
    entries[entries[ring].previous].next = shard;
    entries[ring].previous = shard;
}

/* One that is still being read is left to its readers. */
static void oldest_expel(CacheLimit *limit)
{
    uint32_t shard = limit->entries[limit->cached_ring].next;
    RingEntry *entry = &limit->entries[shard];
    ring_remove(limit->entries, shard);
    limit->cached_bytes -= dataset_shard_bytes(limit->dataset, shard);
    entry->place = entry->readers > 0 ? OUTSIDE : DOOMED;
    if (entry->place == DOOMED) {
        ring_append(limit->entries, limit->doomed_ring, shard);
        pthread_cond_signal(&limit->doomed);
    }
}

/* Makes SHARD the most recent, and says whether it was cached. The mutex is held. */
static bool shard_use(CacheLimit *limit, uint32_t shard)
{
    RingEntry *entry = &limit->entries[shard];
    while (entry->place == EVICTING) /* or the thread would drop what is read next */
        pthread_cond_wait(&limit->evicted, &limit->mutex);
    bool hit = entry->place == CACHED;
    if (entry->place != OUTSIDE)
        ring_remove(limit->entries, shard);
    if (!hit)
        limit->cached_bytes += dataset_shard_bytes(limit->dataset, shard);
    entry->place = CACHED;
    ring_append(limit->entries, limit->cached_ring, shard);
    while (limit->cached_bytes > limit->limit_bytes)
        oldest_expel(limit);
    return hit;
}

static void shard_drop(const CacheLimit *limit, uint32_t shard, StoreFile *file, bool clean)
{
    uint64_t left_bytes;
    if (clean)
        pages_drop(file, 0, 0);
    else
        pages_evict(file, dataset_shard_bytes(limit->dataset, shard), &left_bytes);
}

/* The mutex is held, but not while the filesystem works. */
static void doomed_evict(CacheLimit *limit, uint32_t shard)
{
    RingEntry *entry = &limit->entries[shard];
    bool clean = entry->clean;
    ring_remove(limit->entries, shard);
    entry->place = EVICTING;
    pthread_mutex_unlock(&limit->mutex);
    char path[PATH_MAX];
    StoreFile file = interrupt_signal() ? (StoreFile){0} : pages_open(limit->dataset, shard, path);
    if (file.is_open)
        shard_drop(limit, shard, &file, clean);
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
        uint32_t shard = limit->entries[limit->doomed_ring].next;
        if (shard != limit->doomed_ring)
            doomed_evict(limit, shard);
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
    CacheLimit *limit = malloc(sizeof *limit);
    RingEntry *entries = calloc((size_t)dataset->shard_count + 2, sizeof *entries);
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
        .cached_ring = dataset->shard_count,
        .doomed_ring = dataset->shard_count + 1,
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

void cache_limit_preload(CacheLimit *limit, uint32_t shard)
{
    pthread_mutex_lock(&limit->mutex);
    shard_use(limit, shard);
    pthread_mutex_unlock(&limit->mutex);
}

static StoreFile *file_borrow(StoreFile *file, const CacheLimit *limit, uint32_t shard,
                              int descriptor, char *path)
{
    *file = dataset_shard_file(limit->dataset, shard, path);
    file->descriptor = descriptor;
    file->is_open = true;
    return file;
}

#define BORROWED file_borrow(&(StoreFile){0}, limit, shard, descriptor, (char[PATH_MAX]){0})

void cache_limit_opened(CacheLimit *limit, uint32_t shard, int descriptor)
{
    RingEntry *entry = &limit->entries[shard];
    pthread_mutex_lock(&limit->mutex);
    entry->readers++;
    bool hit = shard_use(limit, shard);
    bool clean = entry->clean;
    entry->clean = clean || !hit;
    pthread_mutex_unlock(&limit->mutex);
    if (!hit)
        shard_drop(limit, shard, BORROWED, clean);
}

void cache_limit_advanced(CacheLimit *limit, uint32_t shard, int descriptor, uint64_t offset)
{
    uint64_t end = offset / FOLIO_BYTES * FOLIO_BYTES;
    if (end == 0)
        return;
    pthread_mutex_lock(&limit->mutex);
    RingEntry entry = limit->entries[shard];
    pthread_mutex_unlock(&limit->mutex);
    uint64_t start = entry.readers > 1 && end > SHARED_TRAIL_BYTES ? end - SHARED_TRAIL_BYTES : 0;
    if (entry.place == OUTSIDE)
        pages_drop(BORROWED, start, end - start);
}

void cache_limit_closed(CacheLimit *limit, uint32_t shard, int descriptor)
{
    pthread_mutex_lock(&limit->mutex);
    limit->entries[shard].readers--;
    RingEntry entry = limit->entries[shard];
    pthread_mutex_unlock(&limit->mutex);
    if (entry.readers == 0 && entry.place == OUTSIDE)
        shard_drop(limit, shard, BORROWED, entry.clean);
}

uint64_t cache_limit_cpu_ns(const CacheLimit *limit)
{
    clockid_t clock;
    struct timespec time;
    if (pthread_getcpuclockid(limit->thread, &clock) != 0 || clock_gettime(clock, &time) != 0)
        return 0;
    return (uint64_t)time.tv_sec * NS_PER_SECOND + (uint64_t)time.tv_nsec;
}
