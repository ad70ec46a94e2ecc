/* Parquet as Hugging Face's datasets writes images: `image`, a structure of bytes and path, and
 * `label`, in plain uncompressed pages of 1 MB and row groups of 100 MB. */
#include "base/text.h"
#include "format/parquet/column.h"
#include "format/parquet/thrift.h"
#include "format/write/writer.h"

#include <stdio.h>

enum { PAGE_BYTES = 1000 * 1000, GROUP_BYTES = 100 * 1000 * 1000, PATH_BYTES = 256 };

typedef enum { LEAF_BYTES, LEAF_PATH, LEAF_LABEL, LEAF_COUNT } LeafKind;

static const struct {
    const char *parent;
    const char *name;
    ParquetType type;
} leaves[LEAF_COUNT] = {
    {"image", "bytes", PARQUET_BYTE_ARRAY},
    {"image", "path", PARQUET_BYTE_ARRAY},
    {NULL, "label", PARQUET_INT64},
};

typedef struct {
    const ShardContent *content;
    Sink sink;
    uint64_t offset;
    unsigned leaf_count;
    uint64_t group_count;
    Text groups; /* as the footer lists them */
    Text header; /* of a page */
} ParquetFile;

/* A field is given by STEP: how much higher its number is than the last one's. */
static void field_put(Text *out, unsigned step, ThriftType type)
{
    text_append_bytes(out, &(uint8_t){(uint8_t)(step << 4 | type)}, 1);
}

static void unsigned_put(Text *out, uint64_t value)
{
    uint8_t bytes[VARINT_BYTES];
    text_append_bytes(out, bytes, (size_t)(varint_put(bytes, value) - bytes));
}

static void integer_put(Text *out, unsigned step, ThriftType type, uint64_t value)
{
    field_put(out, step, type);
    unsigned_put(out, 2 * value);
}

static void string_put(Text *out, const char *string)
{
    unsigned_put(out, strlen(string));
    text_append(out, string);
}

static void list_put(Text *out, unsigned step, ThriftType type, uint64_t count)
{
    field_put(out, step, THRIFT_LIST);
    field_put(out, count < 15 ? (unsigned)count : 15, type);
    if (count >= 15)
        unsigned_put(out, count);
}

static void struct_end(Text *out)
{
    field_put(out, 0, THRIFT_ABSENT);
}

static bool text_write(ParquetFile *file, const Text *text, Error *error)
{
    file->offset += text->length;
    return text->failed ? error_no_memory(error)
                        : sink_write(file->sink, text->data, text->length, error);
}

/* All of a value but the record's content. Returns its size. */
static size_t value_head(LeafKind leaf, const RecordFacts *facts, uint8_t head[4 + PATH_BYTES])
{
    if (leaf == LEAF_LABEL)
        return (size_t)(little_endian_put(head, (uint64_t)facts->label, 8) - head);
    size_t length = 0;
    if (leaf == LEAF_PATH)
        length =
            (size_t)snprintf((char *)head + 4, PATH_BYTES, "%s.%s", facts->key, facts->extension);
    little_endian_put(head, leaf == LEAF_PATH ? length : facts->content_bytes, 4);
    return 4 + length;
}

/* Where the records from FIRST on have filled BYTES of a column, or END. Adds their size to SUM. */
static uint64_t run_end(const ShardContent *content, LeafKind leaf, uint64_t first, uint64_t end,
                        uint64_t bytes, uint64_t *sum)
{
    for (*sum = 0; first < end && *sum < bytes; first++) {
        RecordFacts facts;
        uint8_t head[4 + PATH_BYTES];
        content->describe(content->context, first, &facts);
        *sum += value_head(leaf, &facts, head) + (leaf == LEAF_BYTES ? facts.content_bytes : 0);
    }
    return first;
}

/* With the page's levels: one run, since nothing is null. */
static bool page_header_write(ParquetFile *file, LeafKind leaf, uint64_t count,
                              uint64_t value_bytes, Error *error)
{
    uint8_t levels[4 + VARINT_BYTES + 1];
    uint8_t *end = varint_put(levels + 4, count << 1);
    *end++ = leaves[leaf].parent ? 2 : 1;
    size_t level_bytes = (size_t)(end - levels);
    little_endian_put(levels, level_bytes - 4, 4);
    if (level_bytes + value_bytes > INT32_MAX)
        return error_set(error, ERROR_DATA, "a page of Parquet must be under 2 GiB");
    Text *out = &file->header;
    out->length = 0;
    integer_put(out, 1, THRIFT_I32, PAGE_DATA);
    integer_put(out, 1, THRIFT_I32, level_bytes + value_bytes); /* expanded */
    integer_put(out, 1, THRIFT_I32, level_bytes + value_bytes); /* as stored */
    field_put(out, 2, THRIFT_STRUCT);
    integer_put(out, 1, THRIFT_I32, count);
    integer_put(out, 1, THRIFT_I32, ENCODING_PLAIN);
    integer_put(out, 1, THRIFT_I32, ENCODING_RLE); /* of definition levels */
    integer_put(out, 1, THRIFT_I32, ENCODING_RLE); /* of repetition levels */
    struct_end(out);
    struct_end(out);
    text_append_bytes(out, levels, level_bytes);
    return text_write(file, out, error);
}

static void chunk_describe(ParquetFile *file, LeafKind leaf, uint64_t rows, uint64_t start)
{
    Text *out = &file->groups;
    integer_put(out, 2, THRIFT_I64, 0); /* an offset that is no longer used */
    field_put(out, 1, THRIFT_STRUCT);
    integer_put(out, 1, THRIFT_I32, leaves[leaf].type);
    list_put(out, 1, THRIFT_I32, 2);
    unsigned_put(out, (uint64_t)2 * ENCODING_PLAIN);
    unsigned_put(out, (uint64_t)2 * ENCODING_RLE);
    list_put(out, 1, THRIFT_BINARY, leaves[leaf].parent ? 2 : 1);
    if (leaves[leaf].parent)
        string_put(out, leaves[leaf].parent);
    string_put(out, leaves[leaf].name);
    integer_put(out, 1, THRIFT_I32, CODEC_NONE);
    integer_put(out, 1, THRIFT_I64, rows);
    integer_put(out, 1, THRIFT_I64, file->offset - start); /* expanded */
    integer_put(out, 1, THRIFT_I64, file->offset - start); /* as stored */
    integer_put(out, 2, THRIFT_I64, start);
    field_put(out, 3, THRIFT_STRUCT);   /* statistics */
    integer_put(out, 3, THRIFT_I64, 0); /* nulls */
    struct_end(out);
    struct_end(out);
    struct_end(out);
}

static bool chunk_write(ParquetFile *file, LeafKind leaf, uint64_t first, uint64_t end,
                        Error *error)
{
    const ShardContent *content = file->content;
    uint64_t start = file->offset;
    for (uint64_t record = first, bytes; record < end; file->offset += bytes) {
        uint64_t page_end = run_end(content, leaf, record, end, PAGE_BYTES, &bytes);
        if (!page_header_write(file, leaf, page_end - record, bytes, error))
            return false;
        for (; record < page_end; record++) {
            RecordFacts facts;
            uint8_t head[4 + PATH_BYTES];
            content->describe(content->context, record, &facts);
            if (!sink_write(file->sink, head, value_head(leaf, &facts, head), error) ||
                (leaf == LEAF_BYTES && !content->emit(content->context, record, file->sink, error)))
                return false;
        }
    }
    chunk_describe(file, leaf, end - first, start);
    return true;
}

static bool groups_write(ParquetFile *file, Error *error)
{
    uint64_t count = file->content->count;
    for (uint64_t first = 0, end, bytes; first < count; first = end, file->group_count++) {
        uint64_t start = file->offset;
        end = run_end(file->content, LEAF_BYTES, first, count, GROUP_BYTES, &bytes);
        list_put(&file->groups, 1, THRIFT_STRUCT, file->leaf_count);
        for (LeafKind leaf = 0; leaf < file->leaf_count; leaf++)
            if (!chunk_write(file, leaf, first, end, error))
                return false;
        integer_put(&file->groups, 1, THRIFT_I64, file->offset - start);
        integer_put(&file->groups, 1, THRIFT_I64, end - first);
        struct_end(&file->groups);
    }
    return !file->groups.failed || error_no_memory(error);
}

static void schema_put(Text *out, unsigned leaf_count)
{
    enum { OPTIONAL = 1, UTF8 = 0 };
    list_put(out, 1, THRIFT_STRUCT, 2 + leaf_count);
    field_put(out, 4, THRIFT_BINARY);
    string_put(out, "schema");
    integer_put(out, 1, THRIFT_I32, leaf_count - 1); /* children */
    struct_end(out);
    integer_put(out, 3, THRIFT_I32, OPTIONAL);
    field_put(out, 1, THRIFT_BINARY);
    string_put(out, leaves[LEAF_BYTES].parent);
    integer_put(out, 1, THRIFT_I32, 2);
    struct_end(out);
    for (LeafKind leaf = 0; leaf < leaf_count; leaf++) {
        integer_put(out, 1, THRIFT_I32, leaves[leaf].type);
        integer_put(out, 2, THRIFT_I32, OPTIONAL);
        field_put(out, 1, THRIFT_BINARY);
        string_put(out, leaves[leaf].name);
        if (leaf == LEAF_PATH)
            integer_put(out, 2, THRIFT_I32, UTF8);
        struct_end(out);
    }
}

static bool footer_write(ParquetFile *file, Error *error)
{
    Text footer = {0};
    integer_put(&footer, 1, THRIFT_I32, 1); /* version */
    schema_put(&footer, file->leaf_count);
    integer_put(&footer, 1, THRIFT_I64, file->content->count);
    list_put(&footer, 1, THRIFT_STRUCT, file->group_count);
    text_append_bytes(&footer, file->groups.data, file->groups.length);
    field_put(&footer, 2, THRIFT_BINARY);
    string_put(&footer, "feedbench");
    struct_end(&footer);
    uint8_t length[4];
    little_endian_put(length, footer.length, sizeof length);
    text_append_bytes(&footer, length, sizeof length);
    text_append(&footer, "PAR1");
    bool done = text_write(file, &footer, error);
    text_free(&footer);
    return done;
}

static bool parquet_write(const ShardContent *content, Sink sink, Error *error)
{
    ParquetFile file = {content, sink, .offset = 4,
                        .leaf_count = content->labelled ? LEAF_COUNT : LEAF_LABEL};
    bool done = sink_write(sink, "PAR1", 4, error) && groups_write(&file, error) &&
                footer_write(&file, error);
    text_free(&file.groups);
    text_free(&file.header);
    return done;
}

static uint64_t parquet_added_bytes(const RecordFacts *facts)
{
    uint8_t head[4 + PATH_BYTES];
    return 4 + value_head(LEAF_PATH, facts, head) + (facts->label >= 0 ? 8 : 0);
}

static void parquet_name(uint64_t shard, uint64_t shards, Compression compression,
                         char name[SHARD_NAME_BYTES])
{
    (void)compression;
    series_name(shard, shards, ".parquet", name);
}

const FormatWriter parquet_writer = {
    .write = parquet_write,
    .name = parquet_name,
    .added_bytes = parquet_added_bytes,
    .file_bytes = 300,
};
