#include "verify/checksums.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "base/units.h"
#include "cluster/cluster.h"
#include "console/console.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { THREADS_MOST = 8, CHUNK_BYTES = 1 << 20 };

#define TICK_NS (100 * NS_PER_MS)

/* The call that a thread is in. */
typedef struct {
    size_t index;
    uint64_t offset;
    uint64_t started_ns; /* 0 between files */
} Call;

/* This rank's part. It borrows nothing, since a thread that hangs outlives the caller. */
typedef struct {
    size_t count;
    char **paths;
    Checksum *checksums;
    bool leave_no_cache;
    unsigned threads;
    uint8_t *chunks;
    Error error;

    pthread_mutex_t lock; /* for what follows */
    pthread_cond_t ended;
    Call calls[THREADS_MOST];
    size_t files_done;
    bool done;
    bool abandoned;
} Reading;

static void reading_free(Reading *reading)
{
    for (size_t i = 0; reading->paths && i < reading->count; i++)
        free(reading->paths[i]);
    free((void *)reading->paths);
    free(reading->checksums);
    free(reading->chunks);
    pthread_cond_destroy(&reading->ended);
    pthread_mutex_destroy(&reading->lock);
    free(reading);
}

static Reading *reading_create(const Dataset *dataset, const uint32_t *shards, size_t count,
                               const ReadSettings *settings)
{
    Reading *reading = calloc(1, sizeof *reading);
    if (!reading)
        return NULL;
    pthread_mutex_init(&reading->lock, NULL);
    condition_init(&reading->ended);
    reading->count = (count + cluster_size() - 1 - cluster_rank()) / cluster_size();
    reading->leave_no_cache = settings->cache == CACHE_DIRECT;
    reading->threads = (unsigned)MIN(settings->interleave, THREADS_MOST);
    reading->paths = (char **)calloc(reading->count + 1, sizeof *reading->paths);
    reading->checksums = calloc(reading->count + 1, sizeof *reading->checksums);
    reading->chunks = malloc((size_t)reading->threads * CHUNK_BYTES);
    bool whole = reading->paths && reading->checksums && reading->chunks;
    for (size_t i = 0; whole && i < reading->count; i++) {
        char path[PATH_MAX];
        dataset_shard_path(dataset, shards[i * cluster_size() + cluster_rank()], path);
        reading->paths[i] = strdup(path);
        whole = reading->paths[i] != NULL;
    }
    if (whole)
        return reading;
    reading_free(reading);
    return NULL;
}

/* False once nobody waits for the answer. */
static bool call_begin(Reading *reading, unsigned thread, size_t index, uint64_t offset)
{
    pthread_mutex_lock(&reading->lock);
    reading->calls[thread] = (Call){index, offset, clock_now_ns()};
    bool wanted = !reading->abandoned;
    pthread_mutex_unlock(&reading->lock);
    return wanted;
}

static Checksum file_checksum(Reading *reading, size_t index, unsigned thread)
{
    int descriptor = open(reading->paths[index], O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (Checksum){.failure = errno};
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    uint8_t *chunk = reading->chunks + (size_t)thread * CHUNK_BYTES;
    Checksum checksum = {0};
    ssize_t size = 0;
    for (uint64_t offset = 0; call_begin(reading, thread, index, offset) &&
                              (size = read(descriptor, chunk, CHUNK_BYTES)) > 0;
         offset += (uint64_t)size)
        checksum.crc32c = crc32c_update(checksum.crc32c, chunk, (size_t)size);
    checksum.failure = size < 0 ? errno : 0;
    if (reading->leave_no_cache)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
    return checksum;
}

static bool shard_checksum(void *context, size_t index, unsigned thread, Error *error)
{
    Reading *reading = context;
    if (!call_begin(reading, thread, index, 0))
        return error_set(error, ERROR_DATA, "abandoned");
    reading->checksums[index] = file_checksum(reading, index, thread);
    pthread_mutex_lock(&reading->lock);
    reading->calls[thread].started_ns = 0;
    reading->files_done++;
    pthread_mutex_unlock(&reading->lock);
    return true;
}

static void *reading_main(void *argument)
{
    Reading *reading = argument;
    parallel_for(reading->count, reading->threads, shard_checksum, reading, &reading->error);
    pthread_mutex_lock(&reading->lock);
    reading->done = true;
    bool abandoned = reading->abandoned;
    pthread_cond_signal(&reading->ended);
    pthread_mutex_unlock(&reading->lock);
    if (abandoned)
        reading_free(reading);
    return NULL;
}

static bool calls_check(const Reading *reading, uint64_t timeout_ns, Error *error)
{
    for (const Call *call = reading->calls; call < reading->calls + reading->threads; call++) {
        uint64_t age_ns = call->started_ns ? clock_now_ns() - call->started_ns : 0;
        if (timeout_ns > 0 && age_ns >= timeout_ns)
            return error_set(error, ERROR_DATA,
                             "%s: reading it for its checksum, from byte %" PRIu64
                             ", has not returned for %s, so the check was ended as stalled "
                             "(--stall-timeout)",
                             reading->paths[call->index], call->offset,
                             units_seconds(clock_seconds(age_ns)).text);
    }
    return true;
}

/* False after a stall. READING then belongs to its threads, which may never end. */
static bool reading_run(Reading *reading, uint64_t timeout_ns, Error *error)
{
    pthread_t thread;
    int failure = pthread_create(&thread, NULL, reading_main, reading);
    if (failure) {
        error_record(error, ERROR_DATA, failure, "cannot start a thread for the checksums");
        return true;
    }
    pthread_mutex_lock(&reading->lock);
    while (!reading->done && calls_check(reading, timeout_ns, error)) {
        double share = (double)reading->files_done / (double)MAX(reading->count, 1);
        pthread_mutex_unlock(&reading->lock); /* or a paused terminal would pass for a stall */
        console_progress("verify  comparing checksums with the manifest: %s",
                         units_percent(share).text);
        pthread_mutex_lock(&reading->lock);
        if (!reading->done)
            condition_wait_until(&reading->ended, &reading->lock, clock_now_ns() + TICK_NS);
    }
    bool done = reading->done;
    reading->abandoned = !done;
    pthread_mutex_unlock(&reading->lock);
    console_progress_clear();
    if (!done) {
        pthread_detach(thread);
        return false;
    }
    pthread_join(thread, NULL);
    if (reading->error.kind != ERROR_NONE)
        error_record(error, reading->error.kind, 0, "%s", reading->error.message);
    return true;
}

static bool any_rank_says(bool own)
{
    ClusterPart *parts = cluster_gather(&own, sizeof own, &(Error){0});
    bool any = own;
    for (unsigned rank = 0; parts && rank < cluster_size(); rank++)
        any |= *(const bool *)parts[rank].bytes;
    free(parts);
    return any;
}

Checksum *checksums_read(const Dataset *dataset, const uint32_t *shards, size_t count,
                         const Workload *workload, bool *stalled, Error *error)
{
    Checksum *checksums = calloc(count + 1, sizeof *checksums);
    Reading *reading = checksums ? reading_create(dataset, shards, count, &workload->read) : NULL;
    bool hung = reading && !reading_run(reading, workload->run.stall_timeout_ns, error);
    if (!reading)
        (void)error_no_memory(error);
    *stalled = any_rank_says(hung);
    ClusterPart *parts = NULL;
    if (cluster_agree(error) && reading && !hung)
        parts = cluster_gather(reading->checksums, reading->count * sizeof *checksums, error);
    if (reading && !hung)
        reading_free(reading);
    if (!parts) {
        free(checksums);
        return NULL;
    }
    unsigned ranks = cluster_size();
    for (size_t i = 0; i < count; i++)
        checksums[i] = ((const Checksum *)parts[i % ranks].bytes)[i / ranks];
    free(parts);
    return checksums;
}
