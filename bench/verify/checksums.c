#include "verify/checksums.h"

#include "base/array.h"
#include "base/cause.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "cluster/cluster.h"
#include "console/console.h"

#include <stdlib.h>

enum { THREADS_MOST = 8, CHUNK_BYTES = 4 << 20 };

/* This rank's part: every cluster_size()-th of the shards. */
typedef struct {
    const Dataset *dataset;
    const uint32_t *shards;
    size_t count;
    Checksum *checksums;
    bool leave_no_cache;
} ChecksumPass;

static Checksum file_checksum(const ChecksumPass *pass, StoreFile *file, uint64_t bytes,
                              uint8_t *chunk)
{
    Checksum checksum = {.failure = store_open(file, O_RDONLY)};
    if (checksum.failure)
        return checksum;
    store_control(file, STORE_READ_IN_ORDER, 0, 0);
    int64_t size = 0;
    for (uint64_t offset = 0; offset < bytes && !interrupt_signal() &&
                              (size = store_read(file, chunk, CHUNK_BYTES, offset)) > 0;
         offset += (uint64_t)size)
        checksum.crc32c = crc32c_update(checksum.crc32c, chunk, (size_t)size);
    checksum.failure = size < 0 ? (int)-size : 0;
    if (pass->leave_no_cache)
        store_control(file, STORE_DROP_CACHED, 0, 0);
    store_close(file);
    return checksum;
}

static bool shard_checksum(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    const ChecksumPass *pass = context;
    console_progress("verify  comparing checksums with the manifest: %s",
                     units_percent((double)index / (double)pass->count).text);
    uint8_t *chunk = malloc(CHUNK_BYTES);
    if (!chunk)
        return error_no_memory(error);
    uint32_t shard = pass->shards[index * cluster_size() + cluster_rank()];
    char path[PATH_MAX];
    StoreFile file = dataset_shard_file(pass->dataset, shard, path);
    Checksum checksum =
        file_checksum(pass, &file, dataset_shard_bytes(pass->dataset, shard), chunk);
    pass->checksums[index] = checksum;
    free(chunk);
    /* A named cause means nothing to another rank, and is not the file's fault. */
    if (cause_text(checksum.failure))
        return error_system(error, checksum.failure, "%s: cannot read", path);
    return watchdog_check(error) && interrupt_check(error);
}

Checksum *checksums_read(const Dataset *dataset, const uint32_t *shards, size_t count,
                         const Workload *workload, Error *error)
{
    unsigned ranks = cluster_size();
    Checksum *checksums = calloc(count + 1, sizeof *checksums);
    ChecksumPass pass = {.dataset = dataset,
                         .shards = shards,
                         .count = (count + ranks - 1 - cluster_rank()) / ranks,
                         .checksums = checksums,
                         .leave_no_cache = workload->read.cache == CACHE_DIRECT};
    if (checksums)
        parallel_for(pass.count, (unsigned)MIN(workload->read.interleave, THREADS_MOST),
                     shard_checksum, &pass, error);
    else
        (void)error_no_memory(error);
    console_progress_clear();
    watchdog_check(error);
    ClusterPart *parts = cluster_agree(error) && checksums
                             ? cluster_gather(checksums, pass.count * sizeof *checksums, error)
                             : NULL;
    if (!parts) {
        free(checksums);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        checksums[i] = ((const Checksum *)parts[i % ranks].bytes)[i / ranks];
    free(parts);
    return checksums;
}
