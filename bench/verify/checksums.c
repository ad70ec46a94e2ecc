#include "verify/checksums.h"

#include "base/array.h"
#include "base/parallel.h"
#include "base/units.h"
#include "cluster/cluster.h"
#include "console/console.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum { THREADS_MOST = 8, CHUNK_BYTES = 1 << 20 };

typedef struct {
    const Dataset *dataset;
    const uint32_t *shards;
    size_t count;
    bool leave_no_cache;
    uint8_t *chunks;
    Checksum *checksums; /* of this rank's shards */
} Reading;

static Checksum file_checksum(const char *path, uint8_t *chunk, bool leave_no_cache)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return (Checksum){.failure = errno};
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_SEQUENTIAL);
    Checksum checksum = {0};
    ssize_t size;
    while ((size = read(descriptor, chunk, CHUNK_BYTES)) > 0)
        checksum.crc32c = crc32c_update(checksum.crc32c, chunk, (size_t)size);
    checksum.failure = size < 0 ? errno : 0;
    if (leave_no_cache)
        posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    close(descriptor);
    return checksum;
}

static bool shard_checksum(void *context, size_t index, unsigned thread, Error *error)
{
    (void)error;
    const Reading *reading = context;
    size_t place = index * cluster_size() + cluster_rank();
    if (thread == 0)
        console_progress("verify  comparing checksums with the manifest: %s",
                         units_percent((double)place / (double)reading->count).text);
    char path[PATH_MAX];
    dataset_shard_path(reading->dataset, reading->shards[place], path);
    reading->checksums[index] = file_checksum(path, reading->chunks + (size_t)thread * CHUNK_BYTES,
                                              reading->leave_no_cache);
    return true;
}

Checksum *checksums_read(const Dataset *dataset, const uint32_t *shards, size_t count,
                         const ReadSettings *settings, Error *error)
{
    unsigned ranks = cluster_size();
    size_t own = (count + ranks - 1 - cluster_rank()) / ranks;
    unsigned threads = (unsigned)MIN(settings->interleave, THREADS_MOST);
    Checksum *checksums = calloc(count + 1, sizeof *checksums);
    Reading reading = {
        .dataset = dataset,
        .shards = shards,
        .count = count,
        .leave_no_cache = settings->cache == CACHE_DIRECT,
        .chunks = malloc((size_t)threads * CHUNK_BYTES),
        .checksums = checksums,
    };
    ClusterPart *parts = NULL;
    if (!checksums || !reading.chunks)
        (void)error_no_memory(error);
    else if (parallel_for(own, threads, shard_checksum, &reading, error))
        parts = cluster_gather(checksums, own * sizeof *checksums, error);
    console_progress_clear();
    free(reading.chunks);
    if (!parts) {
        free(checksums);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        checksums[i] = ((const Checksum *)parts[i % ranks].bytes)[i / ranks];
    free(parts);
    return checksums;
}
