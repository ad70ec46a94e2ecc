/* Holds a generated dataset against its manifest. */
#include "base/array.h"
#include "base/units.h"
#include "dataset/listing.h"

#include <stdlib.h>
#include <string.h>

#define ADVICE_PARTIAL "or add --allow-partial to read what is there"

typedef struct {
    Dataset *dataset;
    bool allow_partial;
    bool intact;
    uint64_t covered; /* shards that are as a manifest says */
    uint64_t records;
} ManifestCheck;

static bool manifest_add(DatasetListing *listing, uint32_t folder, Error *error)
{
    const char *path = listing->folders[folder].path;
    for (size_t i = 0; i < listing->manifest_count; i++)
        if (strcmp(listing->folders[listing->manifests[i].folder].path, path) == 0)
            return true;
    if (!array_reserve(&listing->manifests, &listing->manifest_capacity,
                       listing->manifest_count + 1, sizeof(FoundManifest)))
        return error_no_memory(error);
    char *bare = *path ? strndup(path, strlen(path) - 1) : strdup(".");
    Manifest *manifest = NULL;
    bool done = bare ? manifest_load(bare, &manifest, error) : error_no_memory(error);
    free(bare);
    if (manifest)
        listing->manifests[listing->manifest_count++] = (FoundManifest){manifest, folder};
    return done;
}

/* A walked folder shows its manifest. Beside files that were picked out, it is looked for. */
bool listing_load_manifests(DatasetListing *listing, Error *error)
{
    const char *tried = NULL;
    for (size_t i = 0; i < listing->entry_count; i++) {
        const Entry *entry = &listing->entries[i];
        const Folder *folder = entry_folder(listing, entry);
        bool picked = folder->origin != ORIGIN_WALKED && entry->verdict == VERDICT_PENDING;
        if ((!picked && entry->verdict != VERDICT_MANIFEST) ||
            (tried && strcmp(tried, folder->path) == 0))
            continue;
        tried = folder->path;
        if (!manifest_add(listing, entry->folder, error))
            return false;
    }
    return true;
}

static const char *folder_shown(const Folder *folder)
{
    return *folder->path ? folder->path : "./";
}

/* The shards under a folder, at any depth, are those from *FIRST to the result. */
static size_t shards_under(const DatasetListing *listing, const Folder *folder, size_t *first)
{
    size_t length = strlen(folder->path);
    size_t end = *first = listing_search(listing, folder->path, "");
    while (end < listing->entry_count &&
           strncmp(entry_folder(listing, &listing->entries[end])->path, folder->path, length) == 0)
        end++;
    return end;
}

static bool change_report(ManifestCheck *check, const char *folder, const char *name,
                          uint64_t bytes, uint64_t written_bytes, Error *error)
{
    Error change = {0};
    error_record(&change, ERROR_DATA, 0, "%s%s: holds %s bytes, but `generate` wrote %s", folder,
                 name, units_count((double)bytes).text, units_count((double)written_bytes).text);
    if (!check->allow_partial)
        return error_set(
            error, ERROR_DATA,
            "%s; delete what changed and run the same generate command again, " ADVICE_PARTIAL,
            change.message);
    if (check->intact)
        listing_note(check->dataset->listing, "%s.", change.message);
    check->intact = false;
    return true;
}

static bool shards_check(ManifestCheck *check, const Manifest *manifest, const Folder *folder,
                         Error *error)
{
    DatasetListing *listing = check->dataset->listing;
    const char *first_missing = NULL;
    size_t missing = 0;
    for (size_t i = 0; i < manifest->shard_count; i++) {
        const ManifestShard *shard = &manifest->shards[i];
        size_t at = listing_search(listing, folder->path, shard->name);
        const Entry *entry = at < listing->entry_count ? &listing->entries[at] : NULL;
        if (!entry || strcmp(entry->name, shard->name) != 0 ||
            strcmp(entry_folder(listing, entry)->path, folder->path) != 0) {
            first_missing = missing++ ? first_missing : shard->name;
            continue;
        }
        if (entry->bytes != shard->bytes) {
            if (!change_report(check, folder->path, shard->name, entry->bytes, shard->bytes, error))
                return false;
        } else if (!listing->listed[at]) {
            check->covered++;
            check->records += shard->records;
        }
        listing->listed[at] = shard;
    }
    if (missing > 0 && folder->origin == ORIGIN_WALKED)
        listing_note(listing, "Missing %s of the %s files that `generate` wrote in %s, first %s.",
                     units_count((double)missing).text,
                     units_count((double)manifest->shard_count).text, folder->path, first_missing);
    check->intact &= missing == 0;
    return true;
}

static bool files_check(ManifestCheck *check, const Manifest *manifest, const Folder *folder,
                        Error *error)
{
    DatasetListing *listing = check->dataset->listing;
    size_t first;
    size_t end = shards_under(listing, folder, &first);
    uint64_t bytes = 0;
    for (size_t i = first; i < end; i++)
        bytes += listing->entries[i].bytes;
    check->covered += end - first;
    if (end - first == manifest->records)
        return bytes == manifest->bytes ||
               change_report(check, folder_shown(folder), "", bytes, manifest->bytes, error);
    if (folder->origin == ORIGIN_WALKED)
        listing_note(listing, "Found %s files in %s, where `generate` wrote %s.",
                     units_count((double)(end - first)).text, folder->path,
                     units_count((double)manifest->records).text);
    check->intact = false;
    return true;
}

static bool manifest_check(ManifestCheck *check, const Manifest *manifest, const Folder *folder,
                           Error *error)
{
    if (manifest->complete)
        return format_get(manifest->container.kind)->single_record
                   ? files_check(check, manifest, folder, error)
                   : shards_check(check, manifest, folder, error);
    if (!check->allow_partial)
        return error_set(error, ERROR_DATA,
                         "%s: `generate` has not finished this dataset; run the same generate "
                         "command again to resume, " ADVICE_PARTIAL,
                         folder_shown(folder));
    listing_note(check->dataset->listing, "`generate` has not finished the dataset in %s.",
                 folder_shown(folder));
    check->intact = false;
    return true;
}

/* A manifest with no shard under it belongs to a split or a format that was not taken. */
static void manifests_prune(DatasetListing *listing)
{
    size_t kept = 0;
    for (size_t i = 0; i < listing->manifest_count; i++) {
        FoundManifest found = listing->manifests[i];
        size_t first;
        size_t end = shards_under(listing, &listing->folders[found.folder], &first);
        if (end > first || listing->entry_count == 0)
            listing->manifests[kept++] = found;
        else
            manifest_free(found.manifest);
    }
    listing->manifest_count = kept;
}

bool dataset_check_manifests(Dataset *dataset, bool allow_partial, Error *error)
{
    DatasetListing *listing = dataset->listing;
    manifests_prune(listing);
    json_put_bool(listing->description, "generated", listing->manifest_count > 0);
    if (listing->manifest_count == 0)
        return true;
    listing->listed = (const ManifestShard **)calloc(listing->entry_count + 1, sizeof(void *));
    if (!listing->listed)
        return error_no_memory(error);
    ManifestCheck check = {.dataset = dataset, .allow_partial = allow_partial, .intact = true};
    for (size_t i = 0; i < listing->manifest_count; i++) {
        const FoundManifest *found = &listing->manifests[i];
        if (!manifest_check(&check, found->manifest, &listing->folders[found->folder], error))
            return false;
    }
    bool covered = check.covered == listing->entry_count;
    listing->matches_manifests = covered && check.intact;
    dataset->record_count = covered ? check.records : 0;
    return true;
}
