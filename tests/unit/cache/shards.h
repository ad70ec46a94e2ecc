/* Datasets on a real disk, and a view of their pages that owes nothing to the code under test. */
#pragma once

#include "unit.h"

#include "base/random.h"
#include "base/units.h"
#include "cache/cache.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/vfs.h>
#include <unistd.h>

#define SKIP_UNLESS(condition, reason)                                                             \
    do {                                                                                           \
        if (!(condition)) {                                                                        \
            print_message("skipped: %s\n", reason);                                                \
            skip();                                                                                \
        }                                                                                          \
    } while (0)

static inline Dataset *shards_find(const char *folder)
{
    static const FormatSettings format = {.max_record_bytes = GIB};
    DatasetQuery query = {.split = "", .format = &format, .loose_files = true};
    Error error = {0};
    Dataset *dataset = dataset_find(&folder, 1, &query, &error);
    if (!dataset)
        print_error("%s\n", error.message);
    return dataset;
}

/* Shard i has BYTES + i % 4 * STEP_BYTES. They are left cached and dirty, for anyone to read. */
static inline Dataset *shards_make(const char *name, uint32_t count, size_t bytes,
                                   size_t step_bytes)
{
    umask(022);
    struct statfs disk;
    assert_int_equal(chmod(scratch_path(""), 0755), 0);
    assert_int_equal(statfs(scratch_path(""), &disk), 0);
    SKIP_UNLESS(disk.f_type == EXT4_SUPER_MAGIC || disk.f_type == XFS_SUPER_MAGIC ||
                    disk.f_type == OVERLAYFS_SUPER_MAGIC,
                "TMPDIR must be on ext4 or xfs");
    size_t words = (bytes + 3 * step_bytes) / 8 + 1;
    uint64_t *data = test_malloc(words * 8);
    Random random = {count};
    for (size_t i = 0; i < words; i++)
        data[i] = random_next(&random);
    for (uint32_t shard = 0; shard < count; shard++) {
        char path[64];
        snprintf(path, sizeof path, "%s/%04u.npz", name, shard);
        scratch_write(path, data, bytes + shard % 4 * step_bytes);
    }
    test_free(data);
    Dataset *dataset = shards_find(scratch_path(name));
    assert_true(dataset && dataset->shard_count == count);
    return dataset;
}

static inline int shard_open(const Dataset *dataset, uint32_t shard)
{
    char path[PATH_MAX];
    dataset_shard_path(dataset, shard, path);
    return open(path, O_RDONLY | O_CLOEXEC);
}

/* Reads on from the descriptor's position, and returns the bytes that it got. */
static inline uint64_t shard_read(int descriptor, uint64_t bytes)
{
    char block[64 * KIB];
    uint64_t total = 0;
    for (ssize_t got; total < bytes && (got = read(descriptor, block, sizeof block)) > 0;)
        total += (uint64_t)got;
    return total;
}

/* True only for the owner. */
static inline double shard_cached_bytes(const Dataset *dataset, uint32_t shard)
{
    size_t bytes = dataset_shard_bytes(dataset, shard);
    size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    int descriptor = shard_open(dataset, shard);
    char *map = mmap(NULL, bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    size_t cached = 0;
    for (size_t offset = 0; offset < bytes; offset += page_bytes) {
        unsigned char flag = 0;
        assert_int_equal(mincore(map + offset, 1, &flag), 0);
        cached += (flag & 1U) * page_bytes;
    }
    munmap(map, bytes);
    close(descriptor);
    return (double)(cached < bytes ? cached : bytes);
}

static inline double shards_cached_share(const Dataset *dataset)
{
    double bytes = 0;
    for (uint32_t shard = 0; shard < dataset->shard_count; shard++)
        bytes += shard_cached_bytes(dataset, shard);
    return bytes / (double)dataset->total_bytes;
}
