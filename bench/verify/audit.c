#include "verify/audit.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/units.h"
#include "dataset/dataset.h"
#include "verify/checksums.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    const Dataset *dataset;
    const Census *census;
    Json *differences;
    uint64_t count;
} Audit;

PRINTF_LIKE(5, 6)
static void differ(Audit *audit, const char *kind, const char *folder, const char *name,
                   const char *format, ...)
{
    if (++audit->count > AUDIT_DIFFERENCE_LIMIT)
        return;
    char cause[256];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(cause, sizeof cause, format, arguments);
    va_end(arguments);
    Json *json = json_put_object(audit->differences, NULL);
    json_put_string(json, "kind", kind);
    json_put_format(json, "file", "%s%s", *folder || *name ? folder : "./", name);
    json_put_format(json, "message", "%s: %s", json_string(json, "file", ""), cause);
}

/* False when they differ. */
static bool amount_check(Audit *audit, const char *noun, const char *path, uint64_t found,
                         uint64_t written)
{
    if (found != written)
        differ(audit, noun, path, "", "holds %s %s, but `generate` wrote %s",
               units_count((double)found).text, noun, units_count((double)written).text);
    return found == written;
}

/* Returns the rest of the shard's PATH when it lies under FOLDER, or NULL. */
static const char *shard_within(const Dataset *dataset, uint32_t shard, const char *folder,
                                char path[PATH_MAX])
{
    dataset_shard_path(dataset, shard, path);
    return starts_with(path, folder) ? path + strlen(folder) : NULL;
}

static void files_check(Audit *audit, const Manifest *manifest, const char *folder)
{
    uint64_t files = 0;
    uint64_t bytes = 0;
    char path[PATH_MAX];
    for (uint32_t shard = 0; shard < audit->dataset->shard_count; shard++) {
        if (shard_within(audit->dataset, shard, folder, path)) {
            files++;
            bytes += dataset_shard_bytes(audit->dataset, shard);
        }
    }
    if (amount_check(audit, "files", folder, files, manifest->records))
        amount_check(audit, "bytes", folder, bytes, manifest->bytes);
}

static bool names_check(Audit *audit, const Manifest *manifest, const char *folder, bool whole,
                        Error *error)
{
    bool *present = calloc(manifest->shard_count + 1, sizeof *present);
    if (!present)
        return error_no_memory(error);
    char path[PATH_MAX];
    for (uint32_t shard = 0; shard < audit->dataset->shard_count; shard++) {
        const char *name = shard_within(audit->dataset, shard, folder, path);
        const ManifestShard *written = dataset_shard_manifest(audit->dataset, shard);
        bool beside = name && !strchr(name, '/');
        size_t at = ((uintptr_t)written - (uintptr_t)manifest->shards) / sizeof *written;
        if (written && at < manifest->shard_count)
            present[at] = true;
        else if (!written && (beside || (name && whole)))
            differ(audit, "extra", path, "", "is not one of the files that `generate` wrote");
    }
    for (size_t i = 0; whole && i < manifest->shard_count; i++)
        if (!present[i])
            differ(audit, "missing", folder, manifest->shards[i].name, "is missing");
    free(present);
    return true;
}

static bool folder_check(Audit *audit, size_t index, Error *error)
{
    const Manifest *manifest = dataset_manifest(audit->dataset, index);
    const char *folder = dataset_manifest_folder(audit->dataset, index);
    bool whole = dataset_manifest_is_whole(audit->dataset, index);
    if (!manifest->complete)
        differ(audit, "unfinished", folder, "",
               "`generate` has not finished; run the same generate command again to resume");
    else if (!format_get(manifest->container.kind)->single_record)
        return names_check(audit, manifest, folder, whole, error);
    else if (whole)
        files_check(audit, manifest, folder);
    return true;
}

/* Fills SHARDS with those that only a checksum can tell from the ones written. */
static size_t amounts_check(Audit *audit, uint32_t *shards)
{
    const Counts *counts = audit->census->counts;
    size_t count = 0;
    char path[PATH_MAX];
    for (uint32_t shard = 0; shard < audit->dataset->shard_count; shard++) {
        const ManifestShard *written = dataset_shard_manifest(audit->dataset, shard);
        if (!written)
            continue;
        dataset_shard_path(audit->dataset, shard, path);
        if (!amount_check(audit, "bytes", path, dataset_shard_bytes(audit->dataset, shard),
                          written->bytes))
            continue;
        /* Damage can hide records, and can be a limit's doing in a shard that is as written.
         * How many samples tokens make depends on --sequence-length. */
        if (counts_of(&counts[COUNTED_DAMAGED_SHARD], shard) > 0 ||
            audit->dataset->format.token_bytes > 0 ||
            amount_check(audit, "records", path, counts_of(&counts[COUNTED_SHARD], shard),
                         written->records))
            shards[count++] = shard;
    }
    return count;
}

static void checksum_check(Audit *audit, uint32_t shard, Checksum found)
{
    uint32_t written = dataset_shard_manifest(audit->dataset, shard)->crc32c;
    char path[PATH_MAX];
    dataset_shard_path(audit->dataset, shard, path);
    if (found.failure)
        differ(audit, "unreadable", path, "", "cannot be read for its checksum: %s",
               strerror(found.failure));
    else if (found.crc32c != written)
        differ(audit, "content", path, "",
               "is not what `generate` wrote: its CRC-32C is %08" PRIx32 ", not %08" PRIx32,
               found.crc32c, written);
}

static bool contents_check(Audit *audit, const Workload *workload, Json *json, Error *error)
{
    uint32_t *shards = calloc(audit->dataset->shard_count, sizeof *shards);
    if (!shards)
        return error_no_memory(error);
    size_t count = amounts_check(audit, shards);
    Checksum *checksums = checksums_read(audit->dataset, shards, count, workload, error);
    bool done = checksums != NULL;
    for (size_t i = 0; done && i < count; i++)
        checksum_check(audit, shards[i], checksums[i]);
    json_put_count(json, "checksummed_shards", count);
    free(checksums);
    free(shards);
    return done;
}

/* Class folders are numbered across all paths, so several such datasets have other labels. */
static void labels_check(Audit *audit, const Workload *workload)
{
    const Dataset *dataset = audit->dataset;
    size_t manifests = dataset_manifest_count(dataset);
    if (!dataset_matches_manifests(dataset) || audit->census->sums.damaged > 0 ||
        workload->run.until == UNTIL_READ || workload->input.format.label_key[0] ||
        (format_get(dataset->container.kind)->single_record && manifests > 1))
        return;
    uint64_t written = 0;
    for (size_t i = 0; i < manifests; i++)
        written += dataset_manifest(dataset, i)->label_sum;
    uint64_t found = audit->census->sums.label_sum;
    if (found != written)
        differ(audit, "labels", dataset_manifest_folder(dataset, 0), "",
               "the labels add up to %" PRIu64 ", but those that `generate` wrote to %" PRIu64,
               found, written);
}

Json *audit_manifests(const Dataset *dataset, const Census *census, const Workload *workload,
                      Error *error)
{
    Json *json = json_new_object();
    Audit audit = {dataset, census, json_put_array(json, "differences"), 0};
    bool done = json || error_no_memory(error);
    bool whole = true;
    for (size_t i = 0; done && i < dataset_manifest_count(dataset); i++) {
        whole &= dataset_manifest_is_whole(dataset, i);
        done = folder_check(&audit, i, error);
    }
    if (!done || !contents_check(&audit, workload, json, error)) {
        json_free(json);
        return NULL;
    }
    labels_check(&audit, workload);
    json_put_count(json, "difference_count", audit.count);
    json_put_bool(json, "whole", whole || dataset_matches_manifests(dataset));
    json_put_bool(json, "matches", audit.count == 0);
    return json;
}
