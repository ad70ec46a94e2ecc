/* The containers that only wrap each record, and the table of all. */
#include "format/write/writer.h"

#include "base/array.h"
#include "format/crc.h"
#include "format/write/example.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TAR_BLOCK ((size_t)512)
#define TAR_SIZE_LIMIT (UINT64_C(1) << 33)

enum { TFRECORD_HEADER_BYTES = 12, TFRECORD_CRC_BYTES = 4, NPY_HEADER_BYTES = 128 };

bool sink_write_zeros(Sink sink, size_t size, Error *error)
{
    static const uint8_t zeros[4096];
    assert(size <= sizeof zeros);
    return sink_write(sink, zeros, size, error);
}

void series_name(uint64_t shard, uint64_t shards, const char *suffix, char name[SHARD_NAME_BYTES])
{
    int digits = MAX(5, snprintf(NULL, 0, "%" PRIu64, shards));
    snprintf(name, SHARD_NAME_BYTES, "train-%0*" PRIu64 "-of-%05" PRIu64 "%.16s", MIN(digits, 20),
             shard, shards, suffix);
}

typedef struct {
    Sink next;
    uint32_t crc;
} SummingSink;

static bool summing_take(void *context, const uint8_t *data, size_t size, Error *error)
{
    SummingSink *summing = context;
    summing->crc = crc32c_update(summing->crc, data, size);
    return sink_write(summing->next, data, size, error);
}

static bool tfrecord_write(const ShardContent *content, Sink sink, Error *error)
{
    for (uint64_t record = 0; record < content->count; record++) {
        RecordFacts facts;
        content->describe(content->context, record, &facts);
        uint8_t head[TFRECORD_HEADER_BYTES + EXAMPLE_HEAD_BYTES];
        uint8_t *example = head + TFRECORD_HEADER_BYTES;
        size_t size = example_write_head(&facts, example);
        uint8_t *length_end = little_endian_put(head, size + facts.content_bytes, 8);
        little_endian_put(length_end, crc32c_masked(head, 8), TFRECORD_CRC_BYTES);
        SummingSink summing = {sink, crc32c_update(0, example, size)};
        if (!sink_write(sink, head, TFRECORD_HEADER_BYTES + size, error) ||
            !content->emit(content->context, record, (Sink){summing_take, &summing}, error))
            return false;
        little_endian_put(head, crc32c_mask(summing.crc), TFRECORD_CRC_BYTES);
        if (!sink_write(sink, head, TFRECORD_CRC_BYTES, error))
            return false;
    }
    return true;
}

static uint64_t tfrecord_added_bytes(const RecordFacts *facts)
{
    uint8_t example[EXAMPLE_HEAD_BYTES];
    return TFRECORD_HEADER_BYTES + example_write_head(facts, example) + TFRECORD_CRC_BYTES;
}

static void tfrecord_name(uint64_t shard, uint64_t shards, Compression compression,
                          char name[SHARD_NAME_BYTES])
{
    (void)compression;
    series_name(shard, shards, "", name);
}

static void octal_put(uint8_t *field, size_t digits, uint64_t value)
{
    for (; digits > 0; value >>= 3)
        field[--digits] = (uint8_t)('0' + (value & 7));
}

/* A ustar header. Its time is 0, so that the bytes depend on the seed alone. */
static void member_put(uint8_t *block, const char *key, const char *extension, uint64_t size)
{
    snprintf((char *)block, 100, "%s.%s", key, extension);
    octal_put(block + 100, 7, 0644);
    octal_put(block + 108, 7, 0); /* owner */
    octal_put(block + 116, 7, 0); /* group */
    octal_put(block + 124, 11, size);
    octal_put(block + 136, 11, 0); /* time */
    memset(block + 148, ' ', 8);   /* the checksum, while it is summed */
    block[156] = '0';              /* a regular file */
    memcpy(block + 257, "ustar", 6);
    octal_put(block + 263, 2, 0); /* version */
    uint64_t sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += block[i];
    octal_put(block + 148, 6, sum);
    block[154] = 0;
}

static size_t tar_head_bytes(const RecordFacts *facts)
{
    return (facts->label >= 0 ? 3 : 1) * TAR_BLOCK;
}

static size_t tar_padding_bytes(const RecordFacts *facts)
{
    return round_up(facts->content_bytes, TAR_BLOCK) - facts->content_bytes;
}

static bool webdataset_write(const ShardContent *content, Sink sink, Error *error)
{
    for (uint64_t record = 0; record < content->count; record++) {
        RecordFacts facts;
        content->describe(content->context, record, &facts);
        if (facts.content_bytes >= TAR_SIZE_LIMIT)
            return error_set(error, ERROR_DATA, "a member of a ustar file must be under 8 GiB");
        uint8_t head[3 * TAR_BLOCK] = {0};
        if (facts.label >= 0) {
            int size = snprintf((char *)head + TAR_BLOCK, TAR_BLOCK, "%" PRId64, facts.label);
            member_put(head, facts.key, "cls", (uint64_t)size);
        }
        member_put(head + tar_head_bytes(&facts) - TAR_BLOCK, facts.key, facts.extension,
                   facts.content_bytes);
        if (!sink_write(sink, head, tar_head_bytes(&facts), error) ||
            !content->emit(content->context, record, sink, error) ||
            !sink_write_zeros(sink, tar_padding_bytes(&facts), error))
            return false;
    }
    return sink_write_zeros(sink, 2 * TAR_BLOCK, error);
}

static uint64_t webdataset_added_bytes(const RecordFacts *facts)
{
    return tar_head_bytes(facts) + tar_padding_bytes(facts);
}

static void webdataset_name(uint64_t shard, uint64_t shards, Compression compression,
                            char name[SHARD_NAME_BYTES])
{
    snprintf(name, SHARD_NAME_BYTES, "train-%0*" PRIu64 ".tar%s", shards > 1000000 ? 7 : 6, shard,
             compression == COMPRESSION_GZIP ? ".gz" : "");
}

static bool bare_write(const ShardContent *content, Sink sink, Error *error)
{
    for (uint64_t record = 0; record < content->count; record++)
        if (!content->emit(content->context, record, sink, error))
            return false;
    return true;
}

static uint64_t bare_added_bytes(const RecordFacts *facts)
{
    (void)facts;
    return 0;
}

/* An .npy file, which says what its tokens are. One more token completes the last sample. */
static bool tokens_write(const ShardContent *content, Sink sink, Error *error)
{
    RecordFacts facts;
    content->describe(content->context, 0, &facts);
    char header[NPY_HEADER_BYTES];
    int size = snprintf(header, sizeof header,
                        "\x93NUMPY\1%c%c%c{'descr': '<%c%u', 'fortran_order': False, "
                        "'shape': (%" PRIu64 ",), }",
                        0, NPY_HEADER_BYTES - 10, 0, content->token_bytes == 2 ? 'u' : 'i',
                        content->token_bytes,
                        content->count * facts.content_bytes / content->token_bytes + 1);
    memset(header + size, ' ', sizeof header - (size_t)size);
    header[sizeof header - 1] = '\n';
    return sink_write(sink, header, sizeof header, error) && bare_write(content, sink, error) &&
           sink_write_zeros(sink, content->token_bytes, error);
}

static void tokens_name(uint64_t shard, uint64_t shards, Compression compression,
                        char name[SHARD_NAME_BYTES])
{
    (void)compression;
    series_name(shard, shards, ".npy", name);
}

const FormatWriter *format_writer(FormatKind kind)
{
    static const FormatWriter tfrecord = {
        .write = tfrecord_write,
        .name = tfrecord_name,
        .added_bytes = tfrecord_added_bytes,
        .compressions = 1U << COMPRESSION_GZIP | 1U << COMPRESSION_ZLIB,
        .pictures_count_from_one = true,
    };
    static const FormatWriter webdataset = {
        .write = webdataset_write,
        .name = webdataset_name,
        .added_bytes = webdataset_added_bytes,
        .file_bytes = 2 * TAR_BLOCK,
        .compressions = 1U << COMPRESSION_GZIP,
    };
    static const FormatWriter files = {.write = bare_write, .added_bytes = bare_added_bytes};
    static const FormatWriter tokens = {
        .write = tokens_write,
        .name = tokens_name,
        .added_bytes = bare_added_bytes,
        .file_bytes = NPY_HEADER_BYTES,
    };
    static const FormatWriter *const writers[FORMAT_COUNT] = {
        [FORMAT_TFRECORD] = &tfrecord, [FORMAT_WEBDATASET] = &webdataset,
        [FORMAT_FILES] = &files,       [FORMAT_PARQUET] = &parquet_writer,
        [FORMAT_LMDB] = &lmdb_writer,  [FORMAT_TOKENS] = &tokens,
    };
    assert(kind < FORMAT_COUNT);
    return writers[kind];
}
