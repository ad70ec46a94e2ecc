#include "base/array.h"
#include "base/units.h"
#include "dataset/listing.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* The middle of the INDEXth of COUNT equal stretches, or the nearest shard there with any bytes. */
static uint32_t shard_pick(const Dataset *whole, uint64_t index, uint64_t count)
{
    uint64_t first = index * whole->shard_count / count;
    uint64_t length = MAX((index + 1) * whole->shard_count / count - first, 1);
    uint64_t step = 0;
    while (step < length &&
           dataset_shard_bytes(whole, (uint32_t)(first + (length / 2 + step) % length)) == 0)
        step++;
    return (uint32_t)(first + (length / 2 + step) % length);
}

static bool names_copy(DatasetListing *listing, const Dataset *whole, uint64_t count, Error *error)
{
    const Folder *source = NULL;
    Folder *copy = NULL;
    for (uint64_t i = 0; i < count; i++) {
        const Entry *entry = &whole->listing->entries[shard_pick(whole, i, count)];
        if (!copy || source != entry_folder(whole->listing, entry)) {
            source = entry_folder(whole->listing, entry);
            copy = listing_add_folder(listing, source->path, strlen(source->path), source, error);
            if (!copy)
                return false;
        }
        text_append_bytes(&copy->names, entry->name, strlen(entry->name) + 1);
    }
    for (size_t i = 0; i < listing->folder_count; i++)
        if (!listing_add_entries(listing, i, error))
            return false;
    return true;
}

static bool subset_fill(Dataset *subset, const Dataset *whole, uint64_t count, Error *error)
{
    DatasetListing *listing = subset->listing;
    if (!names_copy(listing, whole, count, error))
        return false;
    for (size_t i = 0; i < listing->entry_count; i++) {
        uint32_t shard = shard_pick(whole, i, count);
        Entry entry = whole->listing->entries[shard];
        entry.name = listing->entries[i].name;
        entry.folder = listing->entries[i].folder;
        listing->entries[i] = entry;
        const ManifestShard *listed = dataset_shard_manifest(whole, shard);
        if (whole->record_count > 0 && (listed || format_get(whole->container.kind)->single_record))
            subset->record_count += listed ? listed->records : 1;
    }
    subset->container.kind = whole->container.kind;
    subset->mean_record_bytes = whole->mean_record_bytes;
    subset->listing_ns = whole->listing_ns;
    subset->format = whole->format;
    subset->access = whole->access;
    listing->remarked = whole->listing->remarked;
    listing->description = json_copy(whole->listing->description);
    if (!listing->description)
        return error_no_memory(error);
    if (count < whole->shard_count)
        listing_note(listing, "Took %s of the %s files, evenly spaced.",
                     units_count((double)count).text, units_count(whole->shard_count).text);
    return dataset_sum_up(subset, error);
}

Dataset *dataset_subset(const Dataset *dataset, uint64_t bytes, Error *error)
{
    double share = fmin((double)bytes / (double)dataset->total_bytes, 1);
    uint64_t count = (uint64_t)fmax(round(share * dataset->shard_count), 1);
    Dataset *subset = dataset_create(error);
    if (subset && subset_fill(subset, dataset, count, error) &&
        (!dataset->indexed || subset_index(subset, dataset, shard_pick, bytes, error)))
        return subset;
    dataset_free(subset);
    return NULL;
}
