#include "base/array.h"
#include "base/clock.h"
#include "base/random.h"
#include "console/console.h"
#include "dataset/names.h"

#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

Dataset *dataset_create(Error *error)
{
    Dataset *dataset = calloc(1, sizeof *dataset);
    if (dataset)
        dataset->listing = calloc(1, sizeof *dataset->listing);
    if (dataset && dataset->listing)
        return dataset;
    free(dataset);
    (void)error_no_memory(error);
    return NULL;
}

void dataset_free(Dataset *dataset)
{
    if (dataset)
        listing_free(dataset->listing);
    free(dataset);
}

/* Each device is given its first shard that is not empty, where it has one. */
static bool devices_find(DatasetListing *listing, Error *error)
{
    size_t count = 1;
    for (size_t i = 0; i < listing->entry_count; i++)
        count = MAX(count, listing->entries[i].device + 1U);
    uint32_t *shards = listing->device_shards = malloc(count * sizeof *shards);
    if (!shards)
        return error_no_memory(error);
    memset(shards, 0xFF, count * sizeof *shards);
    for (uint32_t i = 0; i < listing->entry_count; i++) {
        uint32_t *shard = &shards[listing->entries[i].device];
        if (*shard == UINT32_MAX || listing->entries[*shard].bytes == 0)
            *shard = i;
    }
    for (size_t i = 0; i < count; i++)
        if (shards[i] != UINT32_MAX)
            shards[listing->device_count++] = shards[i];
    return true;
}

bool dataset_sum_up(Dataset *dataset, Error *error)
{
    DatasetListing *listing = dataset->listing;
    size_t votes[COMPRESSION_COUNT] = {0};
    dataset->shard_count = (uint32_t)listing->entry_count;
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        dataset->total_bytes += entry->bytes;
        dataset->largest_shard_bytes = MAX(dataset->largest_shard_bytes, entry->bytes);
        votes[entry->compression] +=
            entry->bytes > 0 && !format_get(dataset->container.kind)->single_record;
    }
    for (Compression each = COMPRESSION_NONE; each < COMPRESSION_COUNT; each++)
        if (votes[each] > votes[dataset->container.compression])
            dataset->container.compression = each;
    dataset->extent_count = dataset->shard_count;
    dataset->largest_extent_bytes = dataset->largest_shard_bytes;
    return devices_find(listing, error);
}

void dataset_shard_path(const Dataset *dataset, uint32_t shard, char path[PATH_MAX])
{
    entry_path(dataset->listing, &dataset->listing->entries[shard], path);
}

StoreFile dataset_shard_file(const Dataset *dataset, uint32_t shard, char path[PATH_MAX])
{
    const Entry *entry = &dataset->listing->entries[shard];
    StoreFile file = store_file(entry_path(dataset->listing, entry, path));
    file.identity = entry->inode;
    return file;
}

uint64_t dataset_shard_bytes(const Dataset *dataset, uint32_t shard)
{
    return dataset->listing->entries[shard].bytes;
}

int64_t dataset_shard_label(const Dataset *dataset, uint32_t shard)
{
    return entry_folder(dataset->listing, &dataset->listing->entries[shard])->label;
}

size_t dataset_device_count(const Dataset *dataset)
{
    return dataset->listing->device_count;
}

uint32_t dataset_device_shard(const Dataset *dataset, size_t device)
{
    return dataset->listing->device_shards[device];
}

size_t dataset_manifest_count(const Dataset *dataset)
{
    return dataset->listing->manifest_count;
}

const Manifest *dataset_manifest(const Dataset *dataset, size_t index)
{
    return dataset->listing->manifests[index].manifest;
}

static const Folder *manifest_folder(const Dataset *dataset, size_t index)
{
    return &dataset->listing->folders[dataset->listing->manifests[index].folder];
}

const char *dataset_manifest_folder(const Dataset *dataset, size_t index)
{
    return manifest_folder(dataset, index)->path;
}

bool dataset_manifest_is_whole(const Dataset *dataset, size_t index)
{
    return manifest_folder(dataset, index)->origin == ORIGIN_WALKED;
}

const ManifestShard *dataset_shard_manifest(const Dataset *dataset, uint32_t shard)
{
    return dataset->listing->listed ? dataset->listing->listed[shard] : NULL;
}

bool dataset_matches_manifests(const Dataset *dataset)
{
    return dataset->listing->matches_manifests;
}

/* A sum, since the order of several mounts depends on what they are called. */
uint64_t dataset_fingerprint(const Dataset *dataset)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < dataset->shard_count; i++) {
        const Entry *entry = &dataset->listing->entries[i];
        sum += random_derive(name_hash(0, entry->name, strlen(entry->name)), entry->bytes);
    }
    return sum;
}

void dataset_remark(const Dataset *dataset, uint32_t shard, RemarkKind kind, const char *text)
{
    DatasetListing *listing = dataset->listing;
    unsigned bit = 1U << kind;
    if ((listing->remarked & bit) || (atomic_fetch_or(&listing->remarked, bit) & bit))
        return;
    const Entry *entry = &listing->entries[shard];
    char *note =
        string_format("%s%s: %s", folder_rest(entry_folder(listing, entry), 0), entry->name, text);
    listing->remarks[kind] = note;
    if (note && listing->found)
        console_note("%s", note);
}

void dataset_take_remarks(const Dataset *dataset, uint32_t shard, const Format *format,
                          const void *framer)
{
    for (RemarkKind kind = 0; format->remark && kind < REMARK_COUNT; kind++) {
        const char *text = format->remark(framer, kind);
        if (text)
            dataset_remark(dataset, shard, kind, text);
    }
}

Json *dataset_describe(const Dataset *dataset)
{
    const Json *found = dataset->listing->description;
    Json *json = json_new_object();
    json_put(json, "paths", json_copy(json_get(found, "paths")));
    json_put_string(json, "format", format_get(dataset->container.kind)->name);
    json_put_string(json, "compression", compression_name(dataset->container.compression));
    json_put_string(json, "access", dataset->access == ACCESS_RANDOM ? "random" : "stream");
    json_put_count(json, "shards", dataset->shard_count);
    json_put_count(json, "bytes", dataset->total_bytes);
    if (dataset->record_count > 0)
        json_put_count(json, "records", dataset->record_count);
    else
        json_put(json, "records", NULL);
    json_put_count(json, "mean_record_bytes", dataset->mean_record_bytes);
    json_put_number(json, "listing_seconds", clock_seconds(dataset->listing_ns));
    json_put_format(json, "fingerprint", "%016" PRIx64, dataset_fingerprint(dataset));
    static const char *const copied[] = {"split", "generated", "ignored", "notes"};
    for (size_t i = 0; i < COUNT_OF(copied); i++)
        json_put(json, copied[i], json_copy(json_get(found, copied[i])));
    for (RemarkKind kind = 0; kind < REMARK_COUNT; kind++)
        if (dataset->listing->remarks[kind])
            json_put_string(json_get(json, "notes"), NULL, dataset->listing->remarks[kind]);
    return json;
}
