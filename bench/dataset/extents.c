/* Numbers the extents of a dataset: its shards, or what their indexes list. */
#include "base/array.h"
#include "base/clock.h"
#include "base/parallel.h"
#include "base/units.h"
#include "console/console.h"
#include "dataset/listing.h"
#include "dataset/source.h"

#include <assert.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { NOTE_LIMIT = 4 };

typedef struct {
    ShardIndex index;
    char *fault; /* NULL, or why the shard cannot be read past what is indexed */
} IndexedShard;

/* Shared by a dataset and its subsets. */
typedef struct {
    size_t users;
    uint32_t count;
    IndexedShard shards[];
} IndexSet;

struct ExtentTable {
    IndexSet *set;
    struct {
        const IndexedShard *shard;
        uint64_t end; /* of its extents' numbers */
    } rows[];
};

typedef struct {
    Dataset *dataset;
    IndexSet *set;
    bool skip_damaged;
    uint32_t first; /* of the shards to index side by side */
    uint64_t start_ns;
    atomic_uint done;
    atomic_bool announced;
} Indexing;

void extent_table_free(ExtentTable *table)
{
    IndexSet *set = table ? table->set : NULL;
    free(table);
    if (!set || --set->users > 0)
        return;
    for (uint32_t i = 0; i < set->count; i++) {
        index_free(&set->shards[i].index);
        free(set->shards[i].fault);
    }
    free(set);
}

static ExtentTable *table_create(Dataset *dataset, IndexSet *set)
{
    ExtentTable *table = calloc(1, sizeof *table + dataset->shard_count * sizeof *table->rows);
    if (!table)
        return NULL;
    table->set = set;
    set->users++;
    dataset->listing->extents = table;
    dataset->indexed = true;
    dataset->extent_count = 0;
    dataset->largest_extent_bytes = 1;
    dataset->record_count = 0;
    return table;
}

static bool one_index(Indexing *indexing, uint32_t number, FormatSettings *settings, Error *error)
{
    const Dataset *dataset = indexing->dataset;
    IndexedShard *shard = &indexing->set->shards[number];
    Error cause = {0};
    bool is_empty_stream =
        dataset_shard_bytes(dataset, number) == 0 && format_get(dataset->container.kind)->stream;
    if (is_empty_stream || shard_index(dataset, number, settings, &shard->index, &cause))
        return true;
    if (indexing->skip_damaged && cause.kind == ERROR_DATA)
        return (shard->fault = strdup(cause.message)) || error_no_memory(error);
    char path[PATH_MAX];
    dataset_shard_path(dataset, number, path);
    *error = cause;
    return error_wrap(error, "%s", path);
}

/* The first sound shard settles what the others must agree with, such as the type of a token. */
static bool leaders_index(void *context, size_t index, unsigned thread, Error *error)
{
    (void)index, (void)thread;
    Indexing *indexing = context;
    do {
        if (!one_index(indexing, indexing->first, &indexing->dataset->format, error))
            return false;
    } while (indexing->set->shards[indexing->first++].index.extent_count == 0 &&
             indexing->first < indexing->set->count);
    return true;
}

static bool follower_index(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    Indexing *indexing = context;
    if (clock_now_ns() - indexing->start_ns > 2 * NS_PER_SECOND &&
        !atomic_exchange(&indexing->announced, true))
        console_note("Finding where the samples lie in %s files, before the clock starts.",
                     units_count(indexing->set->count).text);
    FormatSettings settings = indexing->dataset->format;
    return one_index(indexing, indexing->first + (uint32_t)index, &settings, error);
}

static void notes_add(DatasetListing *listing, const IndexSet *set)
{
    const char *said[NOTE_LIMIT];
    size_t count = 0;
    for (uint32_t i = 0; i < set->count && count < NOTE_LIMIT; i++) {
        const char *note = set->shards[i].index.note;
        for (size_t j = 0; note && j < count; j++)
            note = strcmp(note, said[j]) == 0 ? NULL : note;
        if (note)
            listing_note(listing, "%s", said[count++] = note);
    }
}

static bool barren_refuse(const Dataset *dataset, const IndexSet *set, Error *error)
{
    uint32_t shard = 0;
    while (shard + 1 < set->count && !set->shards[shard].fault)
        shard++;
    char path[PATH_MAX];
    dataset_shard_path(dataset, shard, path);
    if (set->shards[shard].fault)
        return error_set(error, ERROR_DATA, "%s: %s", path, set->shards[shard].fault);
    error_record(error, ERROR_DATA, 0, "%s: holds no %s%s", path,
                 format_get(dataset->container.kind)->noun,
                 set->count > 1 ? ", and no other file does" : "");
    if (dataset->format.token_bytes > 0)
        error_append(error,
                     ". A sample is %s tokens and one more; lower --sequence-length, or read each "
                     "file as one record with --loose-files --until read",
                     units_count((double)dataset->format.sequence_length).text);
    return false;
}

static bool totals_add(Dataset *dataset, ExtentTable *table, Error *error)
{
    uint64_t records = 0;
    uint64_t bytes = 0;
    bool exact = true;
    for (uint32_t i = 0; i < dataset->shard_count; i++) {
        const IndexedShard *shard = table->rows[i].shard = &table->set->shards[i];
        const ShardIndex *index = &shard->index;
        table->rows[i].end = dataset->extent_count += index->extent_count + (shard->fault != NULL);
        dataset->largest_extent_bytes =
            MAX(dataset->largest_extent_bytes, index->largest_extent_bytes);
        dataset->framer_bytes = MAX(dataset->framer_bytes, index->framer_bytes);
        records += index->record_count;
        bytes += index->record_bytes;
        exact &= !index->count_uncertain && !shard->fault;
    }
    if (records == 0)
        return barren_refuse(dataset, table->set, error);
    dataset->record_count = exact ? records : 0;
    dataset->mean_record_bytes = MAX(bytes / records, 1);
    notes_add(dataset->listing, table->set);
    return true;
}

bool dataset_index(Dataset *dataset, bool skip_damaged, Error *error)
{
    IndexSet *set = calloc(1, sizeof *set + dataset->shard_count * sizeof *set->shards);
    ExtentTable *table = set ? table_create(dataset, set) : NULL;
    if (!table) {
        free(set);
        return error_no_memory(error);
    }
    set->count = dataset->shard_count;
    Indexing indexing = {dataset, set, skip_damaged, .start_ns = clock_now_ns()};
    return parallel_for(1, 1, leaders_index, &indexing, error) &&
           parallel_for(set->count - indexing.first, listing_threads(), follower_index, &indexing,
                        error) &&
           totals_add(dataset, table, error);
}

/* How many of a shard's first extents lie within BYTES; at least one, if it has any. */
static uint64_t extents_within(const Format *format, const ShardIndex *index, uint64_t bytes)
{
    uint64_t low = MIN(index->extent_count, 1);
    for (uint64_t high = index->extent_count; low < high;) {
        uint64_t middle = low + (high - low) / 2;
        Extent extent = format->locate(index, middle);
        if (extent.offset + extent.bytes <= bytes)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

bool subset_index(Dataset *subset, const Dataset *whole, ShardPick *pick, uint64_t bytes,
                  Error *error)
{
    const ExtentTable *source = whole->listing->extents;
    const Format *format = format_get(whole->container.kind);
    ExtentTable *table = table_create(subset, source->set);
    if (!table)
        return error_no_memory(error);
    subset->framer_bytes = whole->framer_bytes;
    subset->largest_extent_bytes = whole->largest_extent_bytes;
    for (uint32_t i = 0; i < subset->shard_count; i++) {
        uint32_t row = pick(whole, i, subset->shard_count);
        const IndexedShard *shard = table->rows[i].shard = source->rows[row].shard;
        uint64_t count = source->rows[row].end - (row > 0 ? source->rows[row - 1].end : 0);
        uint64_t records = shard->index.record_count;
        bool cut = subset->shard_count == 1 && bytes < subset->total_bytes / 2;
        if (cut)
            count = MIN(count, extents_within(format, &shard->index, bytes));
        if (count > 0 && count < shard->index.extent_count) {
            Extent last = format->locate(&shard->index, count - 1);
            records = last.first_record + last.records;
            subset->total_bytes = subset->largest_shard_bytes = subset->listing->entries[i].bytes =
                last.offset + last.bytes;
        }
        table->rows[i].end = subset->extent_count += count;
        subset->record_count += whole->record_count > 0 ? records : 0;
    }
    return subset->extent_count > 0 ||
           error_set(error, ERROR_DATA, "the files taken for a short trial hold no samples");
}

Extent dataset_extent(const Dataset *dataset, uint64_t number)
{
    assert(number < dataset->extent_count);
    const Format *format = format_get(dataset->container.kind);
    const ExtentTable *table = dataset->listing->extents;
    if (!table)
        return (Extent){.shard = (uint32_t)number,
                        .bytes = dataset_shard_bytes(dataset, (uint32_t)number),
                        .records = format->single_record,
                        .label = dataset_shard_label(dataset, (uint32_t)number)};
    uint32_t low = 0;
    for (uint32_t high = dataset->shard_count - 1; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        if (table->rows[middle].end <= number)
            low = middle + 1;
        else
            high = middle;
    }
    const IndexedShard *shard = table->rows[low].shard;
    uint64_t own = number - (low > 0 ? table->rows[low - 1].end : 0);
    Extent extent;
    if (own < shard->index.extent_count) {
        extent = format->locate(&shard->index, own);
    } else {
        Extent last = own > 0 ? format->locate(&shard->index, own - 1) : (Extent){0};
        uint64_t end = last.offset + last.bytes;
        extent = (Extent){.offset = end,
                          .bytes = dataset_shard_bytes(dataset, low) - end,
                          .first_record = shard->index.record_count,
                          .label = -1,
                          .fault = shard->fault};
    }
    extent.shard = low;
    return extent;
}
