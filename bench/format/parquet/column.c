#include "format/parquet/column.h"

#include "base/array.h"
#include "base/units.h"
#include "format/parquet/thrift.h"

#include <assert.h>
#include <inttypes.h>
#include <isa-l.h>
#include <stdlib.h>

#define HEADER_LIMIT_BYTES (64 * MIB) /* its statistics can hold two whole images */
#define EXPANSION_FREE_BYTES (16 * MIB)
#define GATHER_KEPT_BYTES (32 * MIB)

enum { HEADER_VALUE_LIMIT = 1024, EXPANSION_LIMIT = 500 };

enum { BUFFER_GATHER, BUFFER_PAGE, BUFFER_DICTIONARY, BUFFER_ENTRIES, BUFFER_PREVIOUS, BUFFERS };
static_assert((int)BUFFERS <= (int)STATE_BUFFERS, "a state has a buffer for each");

static bool page_malformed(const char *part, Error *error)
{
    return error_set(error, ERROR_DATA, "a page's %s cannot be decoded; the file is damaged", part);
}

bool encoding_check(int64_t encoding, Error *error)
{
    if (encoding == ENCODING_BYTE_STREAM_SPLIT)
        return error_set(error, ERROR_DATA,
                         "its encoding is BYTE_STREAM_SPLIT, which feedbench does not read");
    return (encoding >= 0 && encoding < ENCODING_BYTE_STREAM_SPLIT) ||
           error_set(error, ERROR_DATA, "its encoding, number %" PRId64 ", is unknown", encoding);
}

void column_begin(ColumnReader *reader, const ColumnChunk *chunk, Buffer *buffers)
{
    *reader = (ColumnReader){.chunk = chunk, .buffers = buffers};
}

static bool size_read(const ThriftValue *value, size_t *size)
{
    *size = (size_t)value->number;
    return value->number >= 0 && value->number <= INT32_MAX;
}

static bool header_accept(ColumnReader *reader, const ThriftStruct *header, Error *error)
{
    enum { KIND = 1, EXPANDED_BYTES, BYTES, CRC, DATA, DICTIONARY = 7, DATA_V2 };
    enum { VALUES = 1, ENCODING, LEVEL_ENCODING, V2_ENCODING, DEFINITIONS, REPETITIONS, PACKED };
    PageHeader *page = &reader->page;
    int64_t kind = header->field[KIND].number;
    bool second = kind == PAGE_DATA_V2;
    ThriftStruct own;
    thrift_open(&header->field[second ? DATA_V2 : kind == PAGE_DATA ? DATA : DICTIONARY], &own);
    *page = (PageHeader){
        .kind = kind,
        .has_crc = header->field[CRC].type == THRIFT_I32,
        .crc = (uint32_t)header->field[CRC].number,
        .values = (uint64_t)own.field[VALUES].number,
        .encoding = own.field[second ? V2_ENCODING : ENCODING].number,
        .level_encoding = second ? ENCODING_RLE : own.field[LEVEL_ENCODING].number,
        .compressed = reader->chunk->codec != CODEC_NONE &&
                      !(second && own.field[PACKED].type == THRIFT_FALSE),
    };
    if (header->field[KIND].type != THRIFT_I32 || !size_read(&header->field[BYTES], &page->bytes) ||
        !size_read(&header->field[EXPANDED_BYTES], &page->expanded_bytes) ||
        (second && (!size_read(&own.field[DEFINITIONS], &page->definition_bytes) ||
                    !size_read(&own.field[REPETITIONS], &page->repetition_bytes))) ||
        page->definition_bytes + page->repetition_bytes > MIN(page->bytes, page->expanded_bytes) ||
        page->bytes > reader->chunk->bytes - MIN(reader->offset, reader->chunk->bytes))
        return page_malformed("header", error);
    if (page->expanded_bytes > EXPANSION_FREE_BYTES + page->bytes * EXPANSION_LIMIT)
        return error_set(error, ERROR_DATA, "a page of %s claims to expand to %s, over %d times",
                         units_bytes((double)page->bytes).text,
                         units_bytes((double)page->expanded_bytes).text, EXPANSION_LIMIT);
    reader->in_body = true;
    reader->gathered = 0;
    return true;
}

/* A header does not say how long it is, so it is tried on all that has come. */
static bool header_feed(ColumnReader *reader, Bytes *input, Error *error)
{
    Buffer *gather = &reader->buffers[BUFFER_GATHER];
    size_t before = reader->gathered;
    Bytes tried = *input;
    if (before == 0) {
        reader->page_offset = reader->offset;
    } else {
        size_t part = MIN(input->size, MAX(before, 256));
        if (!buffer_reserve(gather, before + part, error))
            return false;
        memcpy(gather->data + before, input->data, part);
        tried = (Bytes){gather->data, before + part};
    }
    Bytes rest = tried;
    ThriftStruct header;
    ThriftOutcome outcome = thrift_read(&rest, HEADER_VALUE_LIMIT, &header);
    size_t used = outcome == THRIFT_SOUND ? tried.size - rest.size : tried.size;
    if (outcome == THRIFT_MALFORMED || used > HEADER_LIMIT_BYTES)
        return page_malformed("header", error);
    wire_take(input, used - before, &rest);
    reader->offset += used - before;
    if (outcome == THRIFT_SOUND)
        return header_accept(reader, &header, error);
    if (before == 0) {
        if (!buffer_reserve(gather, used, error))
            return false;
        memcpy(gather->data, tried.data, used);
    }
    reader->gathered = used;
    return true;
}

static bool plain_next(Bytes *input, ParquetType type, ColumnValue *value)
{
    Bytes fixed;
    if (!wire_take(input, type == PARQUET_INT64 ? 8 : 4, &fixed))
        return false;
    if (type == PARQUET_BYTE_ARRAY)
        return wire_take(input, load_le32(fixed.data), &value->bytes);
    value->number =
        type == PARQUET_INT64 ? (int64_t)load_le64(fixed.data) : (int32_t)load_le32(fixed.data);
    return true;
}

static bool dictionary_begin(ColumnReader *reader, Bytes page, Error *error)
{
    Buffer *entries = &reader->buffers[BUFFER_ENTRIES];
    uint64_t count = reader->page.values;
    if (count > page.size / 4 || reader->page.encoding > ENCODING_PLAIN_DICTIONARY)
        return page_malformed("dictionary", error);
    if (!buffer_reserve(entries, count * sizeof(uint32_t), error))
        return false;
    reader->dictionary = page;
    reader->dictionary_count = count;
    for (uint64_t i = 0; i < count; i++) {
        ColumnValue value;
        uint32_t offset = (uint32_t)(page.data - reader->dictionary.data);
        memcpy(entries->data + i * sizeof offset, &offset, sizeof offset);
        if (!plain_next(&page, reader->chunk->type, &value))
            return page_malformed("dictionary", error);
    }
    return true;
}

static bool levels_begin(ColumnReader *reader, Bytes *page)
{
    const PageHeader *header = &reader->page;
    unsigned level = reader->chunk->defined_level;
    RunReader *levels = &reader->levels;
    *levels = (RunReader){.width = level ? 32U - (unsigned)__builtin_clz(level) : 0};
    Bytes passed;
    if (header->kind == PAGE_DATA_V2)
        return wire_take(page, header->repetition_bytes, &passed) &&
               wire_take(page, header->definition_bytes, &levels->input);
    return level == 0 ||
           (wire_take(page, 4, &passed) && wire_take(page, load_le32(passed.data), &levels->input));
}

/* A page of nulls may have no values at all, not even their header. */
static bool values_begin(ColumnReader *reader, Bytes page)
{
    bool binary = reader->chunk->type == PARQUET_BYTE_ARRAY;
    uint64_t count = reader->page.values;
    reader->values = page;
    reader->indices = (RunReader){0};
    reader->numbers = reader->prefixes = (DeltaReader){0};
    reader->previous_bytes = 0;
    if (page.size == 0)
        return true;
    switch (reader->page.encoding) {
    case ENCODING_PLAIN:
        return true;
    case ENCODING_PLAIN_DICTIONARY:
    case ENCODING_RLE_DICTIONARY:
        reader->indices = (RunReader){{page.data + 1, page.size - 1}, .width = page.data[0]};
        return page.data[0] <= 32;
    case ENCODING_DELTA_BINARY_PACKED:
        return !binary && deltas_begin(&reader->numbers, &reader->values, count);
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return binary && deltas_begin(&reader->numbers, &reader->values, count);
    case ENCODING_DELTA_BYTE_ARRAY:
        return binary && deltas_begin(&reader->prefixes, &reader->values, count) &&
               deltas_begin(&reader->numbers, &reader->values, count);
    default:
        return false;
    }
}

static bool data_begin(ColumnReader *reader, Bytes page, Error *error)
{
    const PageHeader *header = &reader->page;
    if (!encoding_check(header->encoding, error))
        return false;
    if (reader->chunk->defined_level > 0 && header->level_encoding == ENCODING_BIT_PACKED)
        return error_set(error, ERROR_DATA,
                         "its levels are BIT_PACKED, which feedbench does not read");
    if (header->values > reader->chunk->rows - reader->row)
        return error_set(error, ERROR_DATA, "its pages hold more rows than the footer says");
    if (!levels_begin(reader, &page))
        return page_malformed("levels", error);
    if (!values_begin(reader, page))
        return page_malformed("values", error);
    reader->values_left = header->values;
    return header->encoding != ENCODING_DELTA_BYTE_ARRAY ||
           buffer_reserve(&reader->buffers[BUFFER_PREVIOUS], page.size, error);
}

/* Brings the body into TARGET, expanded. Version 2 never compresses its levels. */
static bool body_expand(ColumnReader *reader, Bytes body, Buffer *target, Bytes *page, Error *error)
{
    const PageHeader *header = &reader->page;
    Buffer *gather = &reader->buffers[BUFFER_GATHER];
    size_t size = header->compressed ? header->expanded_bytes : body.size;
    if (!header->compressed && body.data == gather->data && size > 0) {
        Buffer spare = *target;
        *target = *gather;
        *gather = spare;
        *page = body;
        return true;
    }
    if (!buffer_reserve(target, size, error))
        return false;
    *page = (Bytes){target->data, size};
    size_t plain = header->compressed ? header->repetition_bytes + header->definition_bytes : size;
    memcpy(target->data, body.data, plain);
    Bytes block = {body.data + plain, body.size - plain};
    return !header->compressed || page_codec_expand(reader->chunk->codec, block,
                                                    target->data + plain, size - plain, error);
}

static bool body_accept(ColumnReader *reader, Bytes body, Error *error)
{
    const PageHeader *header = &reader->page;
    reader->in_body = false;
    reader->gathered = 0;
    if (header->has_crc && crc32_gzip_refl(0, body.data, body.size) != header->crc)
        return error_set(error, ERROR_DATA, "a page fails its CRC-32");
    bool dictionary = header->kind == PAGE_DICTIONARY;
    if (!dictionary && header->kind != PAGE_DATA && header->kind != PAGE_DATA_V2)
        return true;
    Bytes page;
    Buffer *target = &reader->buffers[dictionary ? BUFFER_DICTIONARY : BUFFER_PAGE];
    if (!body_expand(reader, body, target, &page, error))
        return false;
    Buffer *gather = &reader->buffers[BUFFER_GATHER];
    if (gather->capacity > GATHER_KEPT_BYTES) {
        free(gather->data);
        *gather = (Buffer){0};
    }
    return dictionary ? dictionary_begin(reader, page, error) : data_begin(reader, page, error);
}

static bool body_feed(ColumnReader *reader, Bytes *input, Error *error)
{
    size_t size = reader->page.bytes;
    Bytes part;
    wire_take(input, MIN(input->size, size - reader->gathered), &part);
    reader->offset += part.size;
    if (part.size == size)
        return body_accept(reader, part, error);
    Buffer *gather = &reader->buffers[BUFFER_GATHER];
    if (!buffer_reserve(gather, size, error))
        return false;
    memcpy(gather->data + reader->gathered, part.data, part.size);
    reader->gathered += part.size;
    return reader->gathered < size || body_accept(reader, (Bytes){gather->data, size}, error);
}

static bool dictionary_next(ColumnReader *reader, ColumnValue *value)
{
    uint64_t entry;
    uint32_t offset;
    if (!runs_next(&reader->indices, &entry) || entry >= reader->dictionary_count)
        return false;
    memcpy(&offset, reader->buffers[BUFFER_ENTRIES].data + entry * sizeof offset, sizeof offset);
    Bytes rest = {reader->dictionary.data + offset, reader->dictionary.size - offset};
    return plain_next(&rest, reader->chunk->type, value);
}

/* No value is longer than all the suffixes of its page, which is what the buffer holds. */
static bool prefixed_next(ColumnReader *reader, ColumnValue *value)
{
    uint64_t prefix;
    uint64_t length;
    Bytes suffix;
    if (!deltas_next(&reader->prefixes, &prefix) || (uint32_t)prefix > reader->previous_bytes ||
        !deltas_next(&reader->numbers, &length) ||
        !wire_take(&reader->values, (uint32_t)length, &suffix))
        return false;
    uint8_t *previous = reader->buffers[BUFFER_PREVIOUS].data;
    memcpy(previous + (uint32_t)prefix, suffix.data, suffix.size);
    reader->previous_bytes = (uint32_t)prefix + suffix.size;
    value->bytes = (Bytes){previous, reader->previous_bytes};
    return true;
}

static bool value_next(ColumnReader *reader, ColumnValue *value)
{
    uint64_t number;
    switch (reader->page.encoding) {
    case ENCODING_PLAIN:
        return plain_next(&reader->values, reader->chunk->type, value);
    case ENCODING_DELTA_BINARY_PACKED:
        if (!deltas_next(&reader->numbers, &number))
            return false;
        value->number = reader->chunk->type == PARQUET_INT64 ? (int64_t)number : (int32_t)number;
        return true;
    case ENCODING_DELTA_LENGTH_BYTE_ARRAY:
        return deltas_next(&reader->numbers, &number) &&
               wire_take(&reader->values, (uint32_t)number, &value->bytes);
    case ENCODING_DELTA_BYTE_ARRAY:
        return prefixed_next(reader, value);
    default:
        return dictionary_next(reader, value);
    }
}

static ColumnEvent row_next(ColumnReader *reader, ColumnValue *value, Error *error)
{
    unsigned defined = reader->chunk->defined_level;
    uint64_t level = 0;
    reader->values_left--;
    reader->row++;
    *value = (ColumnValue){0};
    if (defined > 0 && (!runs_next(&reader->levels, &level) || level > defined))
        page_malformed("levels", error);
    else if (level < defined)
        return COLUMN_NULL;
    else if (value_next(reader, value))
        return COLUMN_VALUE;
    else
        page_malformed("values", error);
    return COLUMN_DAMAGED;
}

ColumnEvent column_next(ColumnReader *reader, const uint8_t *data, size_t size, size_t *consumed,
                        ColumnValue *value, Error *error)
{
    Bytes input = {data, size};
    bool sound = true;
    while (sound && reader->values_left == 0 && input.size > 0) {
        if (!reader->in_body)
            sound = header_feed(reader, &input, error);
        if (sound && reader->in_body)
            sound = body_feed(reader, &input, error);
    }
    *consumed = size - input.size;
    if (!sound)
        return COLUMN_DAMAGED;
    return reader->values_left > 0 ? row_next(reader, value, error) : COLUMN_MORE;
}

bool column_finish(const ColumnReader *reader, Error *error)
{
    return (reader->row == reader->chunk->rows && !reader->in_body && reader->gathered == 0) ||
           error_set(error, ERROR_DATA,
                     "the column ends after %" PRIu64 " of the %" PRIu64 " rows of its row group",
                     reader->row, reader->chunk->rows);
}
