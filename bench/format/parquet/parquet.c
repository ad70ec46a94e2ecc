/* Parquet: an extent is the image column of one row group. Labels usually lie after their images,
 * so they are read with the footer, which lets the images stream by a page at a time. */
#include "base/array.h"
#include "base/units.h"
#include "format/index.h"
#include "format/parquet/schema.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

#define FOOTER_LIMIT_BYTES (256 * MIB)
#define LABEL_CHUNK_LIMIT_BYTES GIB
#define FREE_ROWS (UINT64_C(1) << 20) /* past these, a row must take a byte of the file */

enum { MAGIC_BYTES = 4, TAIL_BYTES = 8 };

typedef struct {
    ColumnChunk images;
    const int64_t *labels; /* one for each row, or NULL */
} RowGroup;

typedef struct {
    const IndexSource *source;
    SchemaColumn image;
    SchemaColumn label;
    uint64_t data_end;
    uint64_t claimed_bytes; /* by the chunks so far */
    uint64_t rows;          /* of the groups so far */
    bool has_nulls;
    void *state; /* for its buffers */
} Footer;

typedef struct {
    const RowGroup *group;
    uint64_t max_record_bytes;
    ColumnReader column;
} ParquetFramer;

static_assert(sizeof(ParquetFramer) <= FORMAT_STATE_BYTES, "it fits a state");

enum { GROUP_COLUMNS = 1, GROUP_ROWS = 3 };

static bool parquet_recognize(const char *name, const uint8_t *head, size_t size)
{
    (void)name;
    return size >= MAGIC_BYTES &&
           (memcmp(head, "PAR1", MAGIC_BYTES) == 0 || memcmp(head, "PARE", MAGIC_BYTES) == 0);
}

static bool encryption_refuse(Error *error)
{
    return error_set(error, ERROR_DATA, "it is encrypted, which feedbench does not read");
}

/* *NULLS is -1 where the footer does not count them. */
static bool chunk_read(Footer *footer, const ThriftStruct *group, const SchemaColumn *column,
                       ColumnChunk *chunk, int64_t *nulls, Error *error)
{
    enum { FILE_PATH = 1, METADATA = 3, CRYPTO = 8 };
    enum { TYPE = 1, ENCODINGS, CODEC = 4, VALUES, EXPANDED, BYTES, DATA = 9, DICTIONARY = 11 };
    enum { STATISTICS = 12, NULL_COUNT = 3 };
    ThriftValue columns = group->field[GROUP_COLUMNS];
    ThriftValue item = {0};
    for (size_t i = 0; i <= column->number; i++)
        if (!thrift_item(&columns, &item))
            return error_set(error, ERROR_DATA, "the footer does not list it");
    ThriftStruct outer;
    ThriftStruct own;
    ThriftStruct statistics;
    thrift_open(&item, &outer);
    thrift_open(&outer.field[METADATA], &own);
    thrift_open(&own.field[STATISTICS], &statistics);
    if (outer.field[CRYPTO].type)
        return encryption_refuse(error);
    if (outer.field[FILE_PATH].bytes.size > 0)
        return error_set(error, ERROR_DATA, "its data is in another file; name the folder");
    if (!page_codec_check(own.field[CODEC].number, error))
        return false;
    while (thrift_item(&own.field[ENCODINGS], &item))
        if (!encoding_check(item.number, error))
            return false;
    uint64_t data = (uint64_t)own.field[DATA].number;
    uint64_t dictionary = (uint64_t)own.field[DICTIONARY].number;
    *chunk = (ColumnChunk){
        .type = column->type,
        .codec = (PageCodec)own.field[CODEC].number,
        .defined_level = column->defined_level,
        .rows = (uint64_t)group->field[GROUP_ROWS].number,
        .offset = dictionary > 0 ? MIN(dictionary, data) : data,
        .bytes = (uint64_t)own.field[BYTES].number,
        .expanded_bytes = (uint64_t)own.field[EXPANDED].number,
    };
    const ThriftValue *null_count = &statistics.field[NULL_COUNT];
    *nulls = column->defined_level == 0 ? 0 : null_count->type ? null_count->number : -1;
    if (own.field[TYPE].number != column->type ||
        (uint64_t)own.field[VALUES].number != chunk->rows || chunk->offset < MAGIC_BYTES ||
        chunk->offset > footer->data_end || chunk->bytes == 0 ||
        chunk->bytes > footer->data_end - MAX(chunk->offset, footer->claimed_bytes) ||
        *nulls > (int64_t)chunk->rows)
        return error_set(error, ERROR_DATA, "the footer's account of it does not fit the file");
    footer->claimed_bytes += chunk->bytes;
    return true;
}

static bool labels_read(Footer *footer, const ThriftStruct *group, int64_t *labels, Error *error)
{
    const IndexSource *source = footer->source;
    ColumnChunk chunk;
    int64_t nulls;
    if (!chunk_read(footer, group, &footer->label, &chunk, &nulls, error))
        return false;
    if (chunk.bytes > LABEL_CHUNK_LIMIT_BYTES)
        return error_set(error, ERROR_DATA, "it takes over %s in one row group",
                         units_bytes_binary(LABEL_CHUNK_LIMIT_BYTES).text);
    const uint8_t *data = source->range(source->context, NULL, chunk.offset, chunk.bytes, error);
    if (!data)
        return false;
    ColumnReader reader;
    column_begin(&reader, &chunk, state_buffers(footer->state));
    for (size_t at = 0, consumed;; at += consumed) {
        ColumnValue value;
        ColumnEvent event =
            column_next(&reader, data + at, chunk.bytes - at, &consumed, &value, error);
        if (event == COLUMN_MORE || event == COLUMN_DAMAGED)
            return event == COLUMN_MORE && column_finish(&reader, error);
        *labels++ = event == COLUMN_VALUE ? value.number : -1;
    }
}

static bool group_read(Footer *footer, const ThriftStruct *fields, RowGroup *group, int64_t *labels,
                       ShardIndex *index, Error *error)
{
    const ColumnChunk *images = &group->images;
    int64_t nulls;
    if (!chunk_read(footer, fields, &footer->image, &group->images, &nulls, error))
        return error_wrap(error, "column %s", footer->image.path);
    group->labels = labels ? labels + footer->rows : NULL;
    if (labels && !labels_read(footer, fields, labels + footer->rows, error))
        return error_wrap(error, "column %s", footer->label.path);
    uint64_t records = images->rows - (uint64_t)MAX(nulls, 0);
    Extent extent = {.offset = images->offset,
                     .bytes = images->bytes,
                     .first_record = footer->rows,
                     .records = nulls < 0 ? 0 : records,
                     .label = -1,
                     .detail = group};
    footer->rows += images->rows;
    footer->has_nulls |= nulls > 0;
    index->count_uncertain |= nulls < 0;
    index->record_count += records;
    /* A damaged footer must not size any buffer. Images hardly compress. */
    index->record_bytes += MIN(images->expanded_bytes, 16 * images->bytes);
    return records == 0 || index_add_extent(index, &extent, error);
}

/* Counts the groups that have rows, and those rows. */
static bool groups_count(const Footer *footer, ThriftValue list, size_t *groups, uint64_t *rows,
                         Error *error)
{
    uint64_t limit = FREE_ROWS + footer->source->bytes;
    for (ThriftValue item; thrift_item(&list, &item);) {
        ThriftStruct fields;
        thrift_open(&item, &fields);
        uint64_t own = (uint64_t)fields.field[GROUP_ROWS].number;
        if (own > limit - *rows)
            return error_set(error, ERROR_DATA, "its footer claims more rows than it has bytes");
        *rows += own;
        *groups += own > 0;
    }
    return true;
}

static bool groups_read(Footer *footer, ThriftValue list, ShardIndex *index, Error *error)
{
    size_t count = 0;
    uint64_t rows = 0;
    if (!groups_count(footer, list, &count, &rows, error))
        return false;
    size_t label_bytes = footer->label.found ? rows * sizeof(int64_t) : 0;
    RowGroup *group = index->detail = malloc(count * sizeof *group + label_bytes + 1);
    if (!group)
        return error_no_memory(error);
    int64_t *labels = footer->label.found ? (int64_t *)(group + count) : NULL;
    ThriftValue item;
    for (size_t number = 0; thrift_item(&list, &item); number++) {
        ThriftStruct fields;
        thrift_open(&item, &fields);
        if (fields.field[GROUP_ROWS].number > 0 &&
            !group_read(footer, &fields, group++, labels, index, error))
            return error_wrap(error, "row group %zu", number);
    }
    return true;
}

/* The first page speaks for the rest. Its header begins with its sizes, so a part is enough. */
static bool pages_estimate(const IndexSource *source, ShardIndex *index, Error *error)
{
    enum { EXPANDED_BYTES = 2, BYTES = 3, PART_BYTES = 32 };
    if (index->extent_count == 0)
        return true;
    const Extent *first = &index->extents[0];
    Bytes part = {.size = MIN(first->bytes, PART_BYTES)};
    part.data = source->range(source->context, NULL, first->offset, part.size, error);
    if (!part.data)
        return false;
    ThriftStruct header;
    thrift_read(&part, PART_BYTES, &header);
    index->framer_bytes = MIN((uint64_t)header.field[BYTES].number, first->bytes) +
                          MIN((uint64_t)header.field[EXPANDED_BYTES].number, 16 * first->bytes);
    return true;
}

static bool footer_parse(Footer *footer, Bytes bytes, const FormatSettings *settings,
                         ShardIndex *index, Error *error)
{
    enum { SCHEMA = 2, ROW_GROUPS = 4 };
    ThriftStruct file;
    if (thrift_read(&bytes, UINT64_MAX, &file) != THRIFT_SOUND ||
        file.field[SCHEMA].type != THRIFT_LIST || file.field[ROW_GROUPS].type != THRIFT_LIST)
        return error_set(error, ERROR_DATA, "its footer is damaged");
    return schema_choose(file.field[SCHEMA], settings, &footer->image, &footer->label, error) &&
           groups_read(footer, file.field[ROW_GROUPS], index, error) &&
           pages_estimate(footer->source, index, error) &&
           index_note(index, error, "Took the images from column %s, and %s%s.%s",
                      footer->image.path,
                      footer->label.found ? "the labels from column " : "found no labels",
                      footer->label.path,
                      footer->has_nulls ? " Rows that hold no image are no samples." : "");
}

static bool parquet_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                          Error *error)
{
    if (source->access == ACCESS_RANDOM)
        return error_set(error, ERROR_USAGE,
                         "one row of Parquet cannot be read without its whole page, so it is read "
                         "by row groups, in a shuffled order; leave out --access random");
    if (source->bytes < MAGIC_BYTES + TAIL_BYTES)
        return error_set(error, ERROR_DATA, "it is cut short, or is not Parquet");
    uint64_t tail_offset = source->bytes - TAIL_BYTES;
    const uint8_t *tail = source->range(source->context, NULL, tail_offset, TAIL_BYTES, error);
    if (!tail)
        return false;
    if (memcmp(tail + 4, "PARE", MAGIC_BYTES) == 0)
        return encryption_refuse(error);
    if (memcmp(tail + 4, "PAR1", MAGIC_BYTES) != 0)
        return error_set(error, ERROR_DATA, "it has no footer: it is cut short, or is not Parquet");
    size_t size = load_le32(tail);
    if (size == 0 || size > MIN(tail_offset - MAGIC_BYTES, FOOTER_LIMIT_BYTES))
        return error_set(error, ERROR_DATA,
                         "its footer claims %zu bytes, which is more than the file or %s", size,
                         units_bytes_binary(FOOTER_LIMIT_BYTES).text);
    Footer footer = {.source = source, .data_end = tail_offset - size};
    const uint8_t *bytes = source->range(source->context, NULL, footer.data_end, size, error);
    if (!bytes)
        return false;
    uint8_t *copy = malloc(size); /* it must outlast the reads of labels */
    footer.state = format_state_create();
    bool done = copy && footer.state
                    ? footer_parse(&footer, (Bytes){memcpy(copy, bytes, size), size}, settings,
                                   index, error)
                    : error_no_memory(error);
    format_state_destroy(footer.state);
    free(copy);
    return done;
}

static void parquet_begin_extent(void *state, const FormatSettings *settings, const Extent *extent)
{
    ParquetFramer *framer = state;
    framer->group = extent->detail;
    framer->max_record_bytes = settings->max_record_bytes;
    column_begin(&framer->column, &framer->group->images, state_buffers(state));
}

static FrameEvent parquet_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                               Frame *frame, Error *error)
{
    ParquetFramer *framer = state;
    ColumnReader *column = &framer->column;
    ColumnValue value;
    ColumnEvent event;
    *consumed = 0;
    do {
        size_t part;
        event = column_next(column, size ? data + *consumed : data, size - *consumed, &part, &value,
                            error);
        *consumed += part;
    } while (event == COLUMN_NULL);
    *frame = (Frame){.record_offset = column->page_offset, .label = -1};
    if (event != COLUMN_VALUE)
        return event == COLUMN_MORE ? FRAME_MORE : FRAME_DAMAGED;
    if (framer->group->labels)
        frame->label = framer->group->labels[column->row - 1];
    if (value.bytes.size > framer->max_record_bytes) {
        frame->fault = FAULT_TOO_LARGE;
    } else {
        frame->held = value.bytes.data;
        frame->payload_bytes = value.bytes.size;
    }
    return FRAME_RECORD;
}

static FrameEvent parquet_finish(void *state, Frame *frame, Error *error)
{
    const ParquetFramer *framer = state;
    size_t consumed;
    FrameEvent event = parquet_next(state, NULL, 0, &consumed, frame, error);
    return event != FRAME_MORE || column_finish(&framer->column, error) ? event : FRAME_DAMAGED;
}

const Format parquet_format = {
    .name = "parquet",
    .title = "Parquet",
    .extensions = "parquet parq pq ",
    .noun = "image",
    .usual_access = ACCESS_STREAM,
    .recognize = parquet_recognize,
    .index = parquet_index,
    .locate = index_locate,
    .begin_extent = parquet_begin_extent,
    .next = parquet_next,
    .finish = parquet_finish,
    .check = bare_check,
    .parse = bare_parse,
};
