#include "dataset/source.h"

#include "base/array.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "dataset/peek.h"
#include "store/database.h"
#include "store/store.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
    char path[PATH_MAX];
    uint64_t bytes;
    Peek shard;
    uint8_t *buffer;
    size_t capacity;
} ShardFiles;

static const char *beside_path(const ShardFiles *files, const char *beside, char path[PATH_MAX])
{
    int folder_length = (int)(path_name(files->path) - files->path);
    snprintf(path, PATH_MAX, "%.*s%s", folder_length, files->path, beside);
    return path;
}

static uint64_t file_size(void *context, const char *beside)
{
    char path[PATH_MAX];
    StoreStatus status;
    bool found =
        store_stat(beside_path(context, beside, path), &status) == 0 && status.kind == STORE_FILE;
    return found ? status.bytes : INDEX_ABSENT;
}

static const uint8_t *range_read(ShardFiles *files, Peek *peek, uint64_t offset, size_t size,
                                 Error *error)
{
    size_t lead = offset % PEEK_ALIGNMENT;
    size_t span = round_up(lead + MAX(size, 1), PEEK_ALIGNMENT);
    if (span > files->capacity) {
        watchdog_free(files->buffer);
        files->buffer = aligned_alloc(PEEK_ALIGNMENT, span);
        files->capacity = files->buffer ? span : 0;
    }
    bool done = (files->buffer || error_no_memory(error)) && interrupt_check(error);
    for (size_t at = 0; done && at < lead + size;) {
        uint64_t place = offset - lead + at;
        int64_t count =
            peek_read(peek, files->buffer + at, MIN(span - at, PEEK_LIMIT_BYTES), place);
        if (count < 0)
            done = error_system(error, (int)-count, "cannot read at offset %" PRIu64, place);
        else if (count == 0)
            done = error_set(error, ERROR_DATA, "it ends at %" PRIu64 ", sooner than when listed",
                             place);
        at += (size_t)count;
    }
    return done ? files->buffer + lead : NULL;
}

static const uint8_t *file_range(void *context, const char *beside, uint64_t offset, size_t size,
                                 Error *error)
{
    ShardFiles *files = context;
    if (!beside)
        return range_read(files, &files->shard, offset, size, error);
    char path[PATH_MAX];
    Peek peek;
    int failure = peek_open(&peek, beside_path(files, beside, path));
    if (failure) {
        error_record(error, ERROR_DATA, failure, "cannot open %s", beside);
        return NULL;
    }
    const uint8_t *bytes = range_read(files, &peek, offset, size, error);
    peek_close(&peek);
    if (!bytes)
        error_prefix(error, "%s", beside);
    return bytes;
}

static bool file_pairs(void *context, KeyedValueVisit *visit, void *visitor, Error *error)
{
    const ShardFiles *files = context;
    return database_list(files->path, files->bytes, visit, visitor, error);
}

bool shard_index(const Dataset *dataset, uint32_t shard, FormatSettings *settings,
                 ShardIndex *index, Error *error)
{
    ShardFiles files = {.bytes = dataset_shard_bytes(dataset, shard)};
    dataset_shard_path(dataset, shard, files.path);
    int failure = peek_open(&files.shard, files.path);
    if (failure)
        return error_system(error, failure, "cannot open");
    IndexSource source = {&files,    files.path, files.bytes, dataset->access,
                          file_size, file_range, file_pairs};
    bool done = format_get(dataset->container.kind)->index(&source, settings, index, error);
    peek_close(&files.shard);
    watchdog_free(files.buffer);
    return done;
}
