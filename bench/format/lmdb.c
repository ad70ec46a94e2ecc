/* LMDB. Each value lies in one piece in the file, so once its keys are listed, as a loader lists
 * them, a sample is a range of the file like any other. */
#include "base/array.h"
#include "format/container.h"
#include "format/index.h"
#include "format/values.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define LMDB_MAGIC UINT32_C(0xBEEFC0DE)

enum { MAGIC_OFFSET = 16 };

/* The number in a key such as image-000000001, and what goes with it. */
typedef struct {
    uint64_t number;
    int64_t value;
} Numbered;

typedef struct {
    Numbered *items;
    size_t count;
    size_t capacity;
} NumberedList;

typedef struct {
    const IndexSource *source;
    ShardIndex *index;
    NumberedList images; /* with their places among the samples */
    NumberedList labels;
    bool has_empty_values;
    bool counted; /* it has a num-samples */
} KeyListing;

typedef struct {
    const IndexedSample *next;
    const IndexedSample *end;
    uint64_t start; /* of the extent, in the file */
    uint64_t offset;
    uint64_t max_record_bytes;
    bool payload_given;
} LmdbFramer;

static bool lmdb_recognize(const char *name, const uint8_t *head, size_t size)
{
    (void)name;
    return size >= MAGIC_OFFSET + 4 && load_le32(head + MAGIC_OFFSET) == LMDB_MAGIC;
}

/* Whether TEXT is PREFIX and then a whole number. */
static bool number_follows(Bytes text, const char *prefix, uint64_t *number)
{
    size_t at = strlen(prefix);
    if (text.size <= at || text.size > at + 18 || memcmp(text.data, prefix, at) != 0)
        return false;
    for (*number = 0; at < text.size && isdigit(text.data[at]); at++)
        *number = *number * 10 + (text.data[at] - '0');
    return at == text.size;
}

static bool key_is(Bytes key, const char *text)
{
    return key.size == strlen(text) && memcmp(key.data, text, key.size) == 0;
}

static bool key_is_metadata(Bytes key)
{
    return key_is(key, "num-samples") || key_is(key, "length") || key_is(key, "keys") ||
           (key.size > 4 && memcmp(key.data, "__", 2) == 0 &&
            memcmp(key.data + key.size - 2, "__", 2) == 0);
}

static bool numbered_add(NumberedList *list, Numbered item, Error *error)
{
    if (!array_reserve(&list->items, &list->capacity, list->count + 1, sizeof item))
        return error_no_memory(error);
    list->items[list->count++] = item;
    return true;
}

static bool pair_visit(void *visitor, const KeyedValue *pair, Error *error)
{
    KeyListing *listing = visitor;
    ShardIndex *index = listing->index;
    uint64_t file_bytes = listing->source->bytes;
    uint64_t number;
    uint64_t label;
    listing->counted |= key_is(pair->key, "num-samples");
    if (number_follows(pair->key, "label-", &number))
        return !pair->small || !number_follows((Bytes){pair->small, pair->bytes}, "", &label) ||
               numbered_add(&listing->labels, (Numbered){number, (int64_t)label}, error);
    listing->has_empty_values |= pair->bytes == 0;
    if (key_is_metadata(pair->key) || pair->bytes == 0)
        return true;
    if (pair->offset > file_bytes ||
        pair->bytes > file_bytes - MAX(pair->offset, index->record_bytes))
        return error_set(error, ERROR_DATA,
                         "value %" PRIu64 " does not fit in the file; the database is damaged",
                         index->record_count);
    if (number_follows(pair->key, "image-", &number) &&
        !numbered_add(&listing->images, (Numbered){number, (int64_t)index->record_count}, error))
        return false;
    return index_add_sample(index, (IndexedSample){pair->offset, pair->bytes, -1}, error);
}

/* For structures that begin with a uint64_t. */
static int leading_compare(const void *left, const void *right)
{
    uint64_t first = *(const uint64_t *)left;
    uint64_t second = *(const uint64_t *)right;
    return (first > second) - (first < second);
}

/* Where image-N goes with label-N, other keys, such as path-N, are no samples. */
static void numbered_join(KeyListing *listing)
{
    ShardIndex *index = listing->index;
    NumberedList *labels = &listing->labels;
    if (listing->images.count == 0 || (labels->count == 0 && !listing->counted))
        return;
    if (labels->count > 0)
        qsort(labels->items, labels->count, sizeof(Numbered), leading_compare);
    index->record_bytes = 0;
    for (size_t i = 0; i < listing->images.count; i++) {
        const Numbered *image = &listing->images.items[i];
        const Numbered *label = labels->count == 0 ? NULL
                                                   : bsearch(image, labels->items, labels->count,
                                                             sizeof *image, leading_compare);
        index->samples[i] = index->samples[image->value];
        index->samples[i].label = label ? label->value : -1;
        index->record_bytes += index->samples[i].bytes;
    }
    index->extent_count = index->record_count = listing->images.count;
}

static bool samples_order(ShardIndex *index, Error *error)
{
    IndexedSample *samples = index->samples;
    qsort(samples, index->record_count, sizeof *samples, leading_compare);
    for (size_t i = 1; i < index->record_count; i++)
        if (samples[i].offset < samples[i - 1].offset + samples[i - 1].bytes)
            return error_set(error, ERROR_DATA,
                             "two values share offset %" PRIu64 "; the database is damaged",
                             samples[i].offset);
    return true;
}

static bool runs_make(ShardIndex *index, uint64_t run_bytes, Error *error)
{
    index->extent_count = 0;
    for (uint64_t first = 0, end; first < index->record_count; first = end) {
        const IndexedSample *start = &index->samples[first];
        end = first + 1;
        while (end < index->record_count && index->samples[end].offset - start->offset < run_bytes)
            end++;
        const IndexedSample *last = &index->samples[end - 1];
        Extent run = {.offset = start->offset,
                      .bytes = last->offset + last->bytes - start->offset,
                      .first_record = first,
                      .records = end - first,
                      .label = -1,
                      .detail = start};
        if (!index_add_extent(index, &run, error))
            return false;
    }
    return true;
}

/* By the first, middle and last values, so that one damaged value does not decide. */
static bool coding_learn(const IndexSource *source, const ShardIndex *index,
                         FormatSettings *settings, Error *error)
{
    ValueCoding coding = VALUE_BARE;
    for (uint64_t half = 0; half <= 2 && coding == VALUE_BARE; half++) {
        const IndexedSample *sample = &index->samples[(index->record_count - 1) * half / 2];
        if (sample->bytes > settings->max_record_bytes)
            continue;
        const uint8_t *value =
            source->range(source->context, NULL, sample->offset, sample->bytes, error);
        if (!value)
            return false;
        coding = value_coding_find(value, sample->bytes);
    }
    if (settings->value_coding != VALUE_UNKNOWN && settings->value_coding != coding)
        return error_set(error, ERROR_USAGE,
                         "its values are %s, unlike the first database's; measure one at a time",
                         value_coding_title(coding));
    settings->value_coding = coding;
    return true;
}

static bool lmdb_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                       Error *error)
{
    KeyListing listing = {.source = source, .index = index};
    bool done = source->pairs(source->context, pair_visit, &listing, error);
    if (done)
        numbered_join(&listing);
    free(listing.images.items);
    free(listing.labels.items);
    if (done && index->record_count > 0)
        done = samples_order(index, error) && coding_learn(source, index, settings, error) &&
               (source->access == ACCESS_RANDOM ||
                runs_make(index, index_run_bytes(source->bytes), error)) &&
               index_note(index, error, "The database's values are %s.%s",
                          value_coding_title(settings->value_coding),
                          listing.has_empty_values ? " Those of no bytes are no samples." : "");
    if (!done)
        index_free(index); /* no part of a damaged tree can be trusted */
    return done;
}

static void lmdb_begin_extent(void *state, const FormatSettings *settings, const Extent *extent)
{
    const IndexedSample *samples = extent->detail;
    *(LmdbFramer *)state = (LmdbFramer){.next = samples,
                                        .end = samples + extent->records,
                                        .start = extent->offset,
                                        .max_record_bytes = settings->max_record_bytes};
}

static FrameEvent lmdb_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                            Frame *frame, Error *error)
{
    (void)data, (void)error;
    LmdbFramer *framer = state;
    const IndexedSample *sample = framer->next;
    if (sample == framer->end) {
        *consumed = size;
        return FRAME_MORE;
    }
    *frame = (Frame){.record_offset = sample->offset - framer->start,
                     .payload_bytes = sample->bytes,
                     .label = sample->label};
    *consumed = framer->payload_given ? 0 : MIN(size, frame->record_offset - framer->offset);
    framer->offset += *consumed;
    if (framer->offset < frame->record_offset)
        return FRAME_MORE;
    if (sample->bytes > framer->max_record_bytes) {
        frame->fault = FAULT_TOO_LARGE;
    } else if (!framer->payload_given) {
        framer->payload_given = true;
        framer->offset += sample->bytes;
        return FRAME_PAYLOAD;
    }
    framer->payload_given = false;
    framer->next++;
    return FRAME_RECORD;
}

static FrameEvent lmdb_finish(void *state, Frame *frame, Error *error)
{
    const LmdbFramer *framer = state;
    size_t consumed;
    FrameEvent event = lmdb_next(state, NULL, 0, &consumed, frame, error);
    if (event == FRAME_RECORD || framer->next == framer->end)
        return event;
    return frame_damaged(error, "the file is cut short");
}

const Format lmdb_format = {
    .name = "lmdb",
    .title = "LMDB",
    .extensions = "",
    .noun = "image",
    .mapped = true,
    .usual_access = ACCESS_RANDOM,
    .recognize = lmdb_recognize,
    .index = lmdb_index,
    .locate = index_locate,
    .begin_extent = lmdb_begin_extent,
    .next = lmdb_next,
    .finish = lmdb_finish,
    .check = bare_check,
    .parse = value_parse,
};
