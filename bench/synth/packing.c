#include "synth/packing.h"

#include "base/array.h"
#include "base/random.h"
#include "dataset/names.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define SHARD_BYTES UINT64_C(250000000)

/* Enough for each of a loader's workers to have its own, while a shard still saves many opens. */
enum { SHARDS_LEAST = 64, SHARD_RECORDS_LEAST = 100 };

static bool file_is_image(const Dataset *source, uint32_t file)
{
    char path[PATH_MAX];
    dataset_shard_path(source, file, path);
    return name_suggests(path) == VERDICT_IMAGE;
}

bool packing_make(const Dataset *source, uint64_t seed, DatasetShape *shape, Packing *packing,
                  Error *error)
{
    char path[PATH_MAX];
    dataset_shard_path(source, 0, path);
    if (!format_get(source->container.kind)->single_record)
        return error_set(error, ERROR_USAGE,
                         "--from packs a folder with a file for each sample, and %s is already a "
                         "%s file",
                         path, format_get(source->container.kind)->title);
    if (format_get(shape->format)->single_record || format_get(shape->format)->imageless)
        return error_set(error, ERROR_USAGE,
                         "--from packs into --format webdataset, tfrecord, parquet or lmdb");
    *packing = (Packing){source, malloc(source->shard_count * sizeof(uint32_t)), false, 0};
    if (!packing->order)
        return error_no_memory(error);
    for (uint32_t i = 0; i < source->shard_count; i++)
        packing->order[i] = i;
    random_shuffle(&(Random){seed}, packing->order, source->shard_count);
    uint64_t most = shape->records ? MIN(shape->records, source->shard_count) : source->shard_count;
    uint64_t bytes = 0;
    int64_t last_label = -1;
    for (shape->records = 0;
         shape->records < most && (!shape->size_bytes || bytes < shape->size_bytes);) {
        uint32_t file = packing->order[shape->records++];
        int64_t label = dataset_shard_label(source, file);
        if (dataset_shard_bytes(source, file) == 0) {
            dataset_shard_path(source, file, path);
            return error_set(error, ERROR_DATA,
                             "%s: the file is empty, so it is no sample; `feedbench verify` lists "
                             "all such files",
                             path);
        }
        bytes += dataset_shard_bytes(source, file);
        packing->images = packing->images || file_is_image(source, file);
        packing->label_sum += (uint64_t)MAX(label, 0);
        last_label = MAX(last_label, label);
    }
    shape->content = packing->images ? CONTENT_JPEG : CONTENT_RANDOM;
    shape->classes = (uint64_t)(last_label + 1);
    shape->record_bytes = bytes / MAX(shape->records, 1);
    if (shape->shards == 0)
        shape->shards = MAX(divide_up(bytes, SHARD_BYTES),
                            MIN(divide_up(shape->records, SHARD_RECORDS_LEAST), SHARDS_LEAST));
    return true;
}

/* WebDataset's readers decode by extension, and expect a JPEG under "jpg". */
static void extension_choose(const char *path, RecordFacts *facts)
{
    const char *own = name_extension(path);
    size_t length = 0;
    for (; length + 1 < sizeof facts->extension && isalnum((unsigned char)own[length]); length++)
        facts->extension[length] = (char)tolower((unsigned char)own[length]);
    if (length == 0 || own[length])
        snprintf(facts->extension, sizeof facts->extension, "%s", "bin");
    else if (word_among((Span){own, length}, "jpeg jpe jfif "))
        snprintf(facts->extension, sizeof facts->extension, "%s", "jpg");
}

void packing_describe(const Packing *packing, uint64_t record, RecordFacts *facts)
{
    uint32_t file = packing->order[record];
    char path[PATH_MAX];
    dataset_shard_path(packing->source, file, path);
    *facts = (RecordFacts){.content_bytes = dataset_shard_bytes(packing->source, file),
                           .label = dataset_shard_label(packing->source, file)};
    snprintf(facts->key, sizeof facts->key, "%09" PRIu32, file);
    extension_choose(path, facts);
    if (packing->images && !file_is_image(packing->source, file))
        snprintf(facts->extension, sizeof facts->extension, "%s",
                 "jpg"); /* or it would rank below the others, and be passed over */
}

bool packing_emit(const Packing *packing, uint64_t record, uint8_t *scratch, size_t scratch_bytes,
                  Sink sink, Error *error)
{
    char path[PATH_MAX];
    StoreFile file = dataset_shard_file(packing->source, packing->order[record], path);
    uint64_t bytes = dataset_shard_bytes(packing->source, packing->order[record]);
    int failure = store_open(&file, O_RDONLY);
    bool done = !failure || error_system(error, failure, "%s: cannot open", path);
    for (uint64_t offset = 0; done && offset < bytes;) {
        int64_t count = store_read(&file, scratch, scratch_bytes, offset);
        if (count < 0)
            done = error_system(error, (int)-count, "%s: cannot read", path);
        else if (count == 0 || (uint64_t)count > bytes - offset)
            done =
                error_set(error, ERROR_DATA, "%s: its size has changed since it was listed", path);
        else
            done = sink_write(sink, scratch, (size_t)count, error);
        offset += (uint64_t)count;
    }
    store_close(&file);
    return done;
}
