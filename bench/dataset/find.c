/* The steps from paths to a dataset. */
#include "base/array.h"
#include "base/clock.h"
#include "base/watchdog.h"
#include "dataset/listing.h"
#include "image/foreign.h"

#include <stdlib.h>
#include <strings.h>

typedef struct {
    const char *const *paths;
    size_t path_count;
    const DatasetQuery *query;
    size_t barren_path; /* the first that gave no shard, or path_count */
    bool unknown_files;
    Dataset *dataset;
    Error error;
} PathSearch;

static bool description_begin(DatasetListing *listing, const PathSearch *search, Error *error)
{
    listing->description = json_new_object();
    Json *paths = json_put_array(listing->description, "paths");
    for (size_t i = 0; i < search->path_count; i++)
        json_put_string(paths, NULL, search->paths[i]);
    json_put_array(listing->description, "ignored");
    return json_put_array(listing->description, "notes") || error_no_memory(error);
}

static bool generator_wrote_files(const DatasetListing *listing)
{
    for (size_t i = 0; i < listing->manifest_count; i++)
        if (format_get(listing->manifests[i].manifest->container.kind)->single_record)
            return true;
    return false;
}

static bool listing_has(const DatasetListing *listing, EntryKind verdict)
{
    for (size_t i = 0; i < listing->entry_count; i++)
        if (listing->entries[i].verdict == verdict)
            return true;
    return false;
}

static bool files_find(Dataset *dataset, PathSearch *search, Error *error)
{
    DatasetListing *listing = dataset->listing;
    FormatKind *kind = &dataset->container.kind;
    for (size_t i = 0; i < search->path_count; i++)
        if (!listing_add_argument(listing, search->paths[i], i, error))
            return false;
    if (!listing_walk(listing, error) || !listing_load_manifests(listing, error) ||
        !listing_classify(listing, error))
        return false;
    const FormatSettings *settings = &dataset->format;
    listing_claim_guesses(listing, settings->sequence_length > 0 || settings->token_type);
    search->unknown_files = listing_has(listing, VERDICT_UNKNOWN);
    const DatasetQuery *query = search->query;
    bool loose_files = query->loose_files ||
                       (generator_wrote_files(listing) && !listing_has(listing, VERDICT_IMAGE));
    const char *split = query->split ? query->split : "";
    return listing_choose_format(listing, loose_files, kind, error) &&
           dataset_drop_strays(dataset, strcasecmp(split, "all") == 0, error) &&
           listing_choose_split(listing, split, *kind, search->path_count, error) &&
           listing_drop_repeats(listing, error);
}

/* An empty mount point among several must not pass unseen. */
static bool shards_keep(DatasetListing *listing, PathSearch *search, Error *error)
{
    bool *fruitful = calloc(search->path_count + 1, sizeof *fruitful);
    if (!fruitful)
        return error_no_memory(error);
    size_t kept = 0;
    for (size_t i = 0; i < listing->entry_count; i++) {
        Entry entry = listing->entries[i];
        if (entry.verdict == VERDICT_SHARD || entry.verdict == VERDICT_REPEATED)
            fruitful[entry_folder(listing, &entry)->argument] = true;
        if (entry.verdict == VERDICT_SHARD)
            listing->entries[kept++] = entry;
    }
    listing->entry_count = kept;
    while (kept > 0 && fruitful[search->barren_path])
        search->barren_path++;
    free(fruitful);
    return true;
}

static bool barren_refuse(const Dataset *dataset, const PathSearch *search, Error *error)
{
    const DatasetListing *listing = dataset->listing;
    const char *path = search->paths[search->barren_path];
    const Json *notes = json_get(listing->description, "notes");
    if (listing->entry_count > 0)
        error_record(error, ERROR_DATA, 0, "%s: holds no data in the other paths' format, %s.",
                     path, format_get(dataset->container.kind)->name);
    else if (json_length(notes) == 0)
        error_record(error, ERROR_DATA, 0, "%s: the folder is empty.", path);
    else
        error_record(error, ERROR_DATA, 0,
                     "%s: holds no TFRecord or WebDataset shards, and no JPEG, PNG or WebP images, "
                     "nor Parquet, LMDB or tokens.",
                     path);
    JSON_FOR_EACH (note, notes)
        error_append(error, " %s", json_string(note, "", ""));
    if (listing->entry_count > 0)
        error_append(error, " Check that it is mounted, or leave it out");
    else if (listing->foreign_kinds & foreign_bit(FOREIGN_LFS_POINTER))
        error_append(error, " Fetch the data with `git lfs pull` in the repository");
    else if (listing->foreign_kinds)
        error_append(error, " Unpack an archive first, or convert the data");
    else if (search->unknown_files)
        error_append(error, " To read each file as one record, add --loose-files --until read");
    else
        error_append(error, " Check the path, or make a dataset with `feedbench generate DIR`");
    return false;
}

static bool records_measure(Dataset *dataset, Error *error)
{
    DatasetListing *listing = dataset->listing;
    if (format_get(dataset->container.kind)->single_record) {
        dataset->record_count = dataset->shard_count;
        if (!listing_assign_labels(listing, error))
            return false;
    } else if (!listing->listed && !listing_check_series(listing, error)) {
        return false;
    }
    if (!format_get(dataset->container.kind)->single_record)
        listing_note_empty_shards(listing);
    if (format_get(dataset->container.kind)->recognize)
        return true; /* its indexes will tell */
    if (dataset->record_count == 0 || dataset->container.compression != COMPRESSION_NONE)
        return dataset_probe_records(dataset, error);
    dataset->mean_record_bytes = MAX(dataset->total_bytes / dataset->record_count, 1);
    return true;
}

static bool dataset_fill(Dataset *dataset, PathSearch *search, Error *error)
{
    DatasetListing *listing = dataset->listing;
    if (search->path_count == 0)
        return error_set(error, ERROR_USAGE, "name a dataset: a folder, a file or a pattern");
    if (!description_begin(listing, search, error) || !files_find(dataset, search, error))
        return false;
    listing_report_ignored(listing);
    if (!shards_keep(listing, search, error) || !listing_refuse_pointers(listing, error) ||
        !dataset_check_manifests(dataset, search->query->allow_partial, error))
        return false;
    if (search->barren_path < search->path_count)
        return barren_refuse(dataset, search, error);
    if (!dataset_sum_up(dataset, error))
        return false;
    if (dataset->total_bytes == 0)
        return error_set(error, ERROR_DATA,
                         "%s: every file is empty, so there are no records to read",
                         search->paths[0]);
    const Format *format = format_get(dataset->container.kind);
    const DatasetQuery *query = search->query;
    dataset->access = query->access == ACCESS_AUTO ? format->usual_access : query->access;
    bool indexed = format->recognize || (format->index && dataset->access == ACCESS_RANDOM);
    return records_measure(dataset, error) &&
           (!indexed || dataset_index(dataset, query->skip_damaged, error));
}

static void search_run(void *context)
{
    PathSearch *search = context;
    if (dataset_fill(search->dataset, search, &search->error))
        search->error.kind = ERROR_NONE;
}

Dataset *dataset_find(const char *const *paths, size_t path_count, const DatasetQuery *query,
                      Error *error)
{
    uint64_t start_ns = clock_now_ns();
    Dataset *dataset = dataset_create(error);
    if (!dataset)
        return NULL;
    if (query->format)
        dataset->format = *query->format;
    PathSearch search = {
        .paths = paths, .path_count = path_count, .query = query, .dataset = dataset};
    if (!watchdog_run(search_run, &search))
        error_record(&search.error, ERROR_DATA, ERROR_NUMBER_ABANDONED, "abandoned");
    /* What a stalled call hid may have looked like another fault, or like none. */
    if (!watchdog_check(error) || search.error.kind != ERROR_NONE) {
        error_record(error, search.error.kind, 0, "%s", search.error.message);
        dataset_free(dataset);
        return NULL;
    }
    dataset->listing->found = true;
    dataset->listing_ns = clock_now_ns() - start_ns;
    return dataset;
}
