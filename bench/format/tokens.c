/* Token files: one array of little-endian integers, bare or after a header. A sample is
 * sequence_length + 1 tokens, and shares its last with the next, so all places follow from
 * arithmetic. */
#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "format/container.h"
#include "format/index.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#define NPY_MAGIC "\x93NUMPY"

enum {
    VOCABULARY_MOST = 1 << 20,
    FLAT_LEAST_BYTES = 512,
    LLMC_MAGIC = 20240520,
    LLMC_LLAMA_MAGIC = 20240801,
    LLMC_HEADER_BYTES = 1024,
    MEGATRON_HEADER_BYTES = 34,
};

/* What a header or an index declares. */
typedef struct {
    uint64_t start;
    uint64_t count;
    unsigned token_bytes; /* 0: nothing does */
    uint64_t documents;   /* 0: unknown */
} TokenArray;

typedef struct {
    uint64_t start;
    uint64_t step_bytes;
    uint64_t token_bytes;
    uint64_t run_samples; /* in one extent */
} TokenLayout;

typedef struct {
    const FormatSettings *settings;
    uint64_t records;
    uint64_t given;
    size_t filled;
    bool payload_given;
} TokenFramer;

static const char *type_name(unsigned token_bytes)
{
    return token_bytes == 2 ? "uint16" : token_bytes == 4 ? "int32" : "int64";
}

static bool npy_shape_count(const char *shape, uint64_t *count)
{
    *count = 1;
    for (unsigned dimensions = 0; *(shape += strspn(shape, ", L")) != ')'; dimensions++) {
        char *end;
        uint64_t length = strtoull(shape, &end, 10);
        if (end == shape || dimensions == 2 || __builtin_mul_overflow(*count, length, count))
            return false;
        shape = end;
    }
    return true;
}

static bool npy_read(Bytes head, TokenArray *array, Error *error)
{
    size_t text_at = head.data[6] == 1 ? 10 : 12;
    uint32_t length = load_le32(head.data + 8) & (text_at == 10 ? UINT16_MAX : UINT32_MAX);
    if (length > head.size - text_at)
        return error_set(error, ERROR_DATA, "its .npy header is cut short, or is over %d bytes",
                         FORMAT_DETECT_BYTES);
    char text[FORMAT_DETECT_BYTES];
    snprintf(text, sizeof text, "%.*s", (int)length, (const char *)head.data + text_at);
    const char *type = strstr(text, "'descr': '<");
    const char *shape = strstr(text, "'shape': (");
    type = type ? type + strlen("'descr': '<") : "";
    if ((type[0] != 'u' && type[0] != 'i') || !type[1] || !strchr("248", type[1]) || !shape ||
        strstr(text, "'fortran_order': True") ||
        !npy_shape_count(shape + strlen("'shape': ("), &array->count))
        return error_set(error, ERROR_DATA,
                         "not an array of tokens, which are little-endian integers of 16, 32 or 64 "
                         "bits in one or two dimensions");
    array->start = text_at + length;
    array->token_bytes = (unsigned)(type[1] - '0');
    return true;
}

/* Leaves ARRAY alone where there is no header. */
static bool header_read(Bytes head, TokenArray *array, Error *error)
{
    if (head.size < 12)
        return true;
    if (memcmp(head.data, NPY_MAGIC, strlen(NPY_MAGIC)) == 0)
        return npy_read(head, array, error);
    uint32_t magic = load_le32(head.data);
    if (magic == LLMC_MAGIC || magic == LLMC_LLAMA_MAGIC)
        *array = (TokenArray){.start = LLMC_HEADER_BYTES,
                              .count = load_le32(head.data + 8),
                              .token_bytes = magic == LLMC_MAGIC ? 2 : 4};
    return true;
}

/* The largest of the 16-bit words whose number leaves PLACE when divided by STRIDE. */
static unsigned words_largest(Bytes head, size_t place, size_t stride)
{
    unsigned largest = 0;
    for (size_t at = 2 * place; at + 2 <= head.size; at += 2 * stride)
        largest = MAX(largest, head.data[at] | (unsigned)head.data[at + 1] << 8);
    return largest;
}

/* Wide tokens are mostly zeros. 0 where the numbers are so small that either reading fits. */
static unsigned token_bytes_infer(Bytes head)
{
    unsigned high = words_largest(head, 1, 2);
    if (high >= VOCABULARY_MOST >> 16 || words_largest(head, 0, 1) == 0)
        return 2;
    if (high > 0 && words_largest(head, 0, 2) < VOCABULARY_MOST >> 16)
        return 0;
    return words_largest(head, 2, 4) == 0 && words_largest(head, 3, 4) == 0 ? 8 : 4;
}

/* Tokens stay below a vocabulary's size, or else repeat, as words do. Text, compressed data and
 * the low halves of floats do neither. */
static bool flat_resembles(Bytes head)
{
    uint8_t seen[(UINT16_MAX + 1) / 8] = {0};
    size_t repeats = 0;
    bool text = true;
    for (size_t at = 0; at + 4 <= head.size; at += 4) {
        unsigned word = load_le32(head.data + at) & UINT16_MAX;
        repeats += seen[word / 8] >> word % 8 & 1U;
        seen[word / 8] |= (uint8_t)(1U << word % 8);
        text &= head.data[at + 1] >= '\t' && head.data[at + 1] < 0x7F;
    }
    bool zip = memcmp(head.data, "PK\3\4", 4) == 0; /* pytorch_model.bin */
    return !text && !zip && (words_largest(head, 0, 1) < 60000 || repeats > head.size / 4 / 8);
}

static bool tokens_recognize(const char *name, const uint8_t *data, size_t size)
{
    Bytes head = {data, size};
    TokenArray array = {0};
    Error ignored = {0};
    if (!header_read(head, &array, &ignored))
        return false;
    const char *dot = strrchr(name, '.');
    bool named = dot && (strcmp(dot, ".bin") == 0 || strcmp(dot, ".npy") == 0);
    return array.token_bytes > 0 || (named && size >= FLAT_LEAST_BYTES && flat_resembles(head));
}

/* Reads the header, and the last sequence's length and place, which give the size of the whole. */
static bool megatron_read(const IndexSource *source, const char *name, uint64_t bytes,
                          TokenArray *array, Error *error)
{
    static const uint8_t widths[] = {[3] = 2, [4] = 4, [5] = 8, [8] = 2};
    if (bytes == INDEX_ABSENT || bytes < MEGATRON_HEADER_BYTES)
        return true;
    const uint8_t *data = source->range(source->context, name, 0, MEGATRON_HEADER_BYTES, error);
    if (!data || memcmp(data, "MMIDIDX\0", 9) != 0)
        return data != NULL;
    uint64_t sequences = load_le64(data + 18);
    if (load_le64(data + 9) != 1 || data[17] >= COUNT_OF(widths) || !widths[data[17]])
        return error_set(error, ERROR_DATA,
                         "%s is of version %" PRIu64 " with type %u; feedbench reads version 1, "
                         "with integers of 16, 32 or 64 bits",
                         name, load_le64(data + 9), data[17]);
    if (sequences > (bytes - MEGATRON_HEADER_BYTES) / 12)
        return error_set(error, ERROR_DATA,
                         "%s is too short for the %" PRIu64 " sequences it lists", name, sequences);
    *array = (TokenArray){.token_bytes = widths[data[17]], .documents = sequences};
    if (sequences == 0)
        return true;
    data =
        source->range(source->context, name, MEGATRON_HEADER_BYTES + 4 * sequences - 4, 4, error);
    if (!data)
        return false;
    uint32_t last_length = load_le32(data);
    data =
        source->range(source->context, name, MEGATRON_HEADER_BYTES + 12 * sequences - 8, 8, error);
    if (data)
        array->count = load_le64(data) / array->token_bytes + last_length;
    return data != NULL;
}

static bool flat_read(const IndexSource *source, const FormatSettings *settings, unsigned inferred,
                      TokenArray *array, Error *error)
{
    array->token_bytes = settings->token_bytes ? settings->token_bytes : inferred;
    if (array->token_bytes == 0)
        return error_set(error, ERROR_USAGE,
                         "its tokens could be uint16 or int32; say which with --token-type");
    if (source->bytes % array->token_bytes != 0)
        return error_set(error, ERROR_DATA,
                         "its %" PRIu64 " bytes are no whole number of %s tokens; it is cut short, "
                         "or --token-type must say uint16, int32 or int64",
                         source->bytes, type_name(array->token_bytes));
    array->count = source->bytes / array->token_bytes;
    return true;
}

static bool array_find(const IndexSource *source, FormatSettings *settings, TokenArray *array,
                       ShardIndex *index, Error *error)
{
    Bytes head = {.size = MIN(source->bytes, FORMAT_DETECT_BYTES)};
    head.data = source->range(source->context, NULL, 0, head.size, error);
    if (!head.data || !header_read(head, array, error))
        return false;
    if (array->token_bytes > 0)
        return true;
    unsigned inferred = token_bytes_infer(head);
    char *name = index_sibling_name(source, ".idx");
    bool done = name
                    ? megatron_read(source, name, source->size(source->context, name), array, error)
                    : error_no_memory(error);
    free(name);
    if (!done || array->token_bytes > 0)
        return done;
    bool known = settings->token_bytes > 0;
    return flat_read(source, settings, inferred, array, error) &&
           (known ||
            index_note(index, error,
                       "Took the files for %s tokens, judging by their first values; --token-type "
                       "overrides that, and --loose-files reads each file as one record.",
                       type_name(array->token_bytes)));
}

static bool array_check(const IndexSource *source, const FormatSettings *settings,
                        const TokenArray *array, Error *error)
{
    if (settings->token_bytes > 0 && settings->token_bytes != array->token_bytes)
        return error_set(error, ERROR_USAGE,
                         "it holds %s tokens, where --token-type or the first file says %s",
                         type_name(array->token_bytes), type_name(settings->token_bytes));
    uint64_t present = (source->bytes - MIN(array->start, source->bytes)) / array->token_bytes;
    return array->count == present ||
           error_set(error, ERROR_DATA,
                     "it holds %" PRIu64 " tokens, and its %s declares %" PRIu64 "%s", present,
                     array->start ? "header" : ".idx file", array->count,
                     present < array->count ? "; the file is cut short" : "");
}

static bool tokens_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                         Error *error)
{
    if (settings->token_type != TOKEN_AUTO)
        settings->token_bytes = 1U << settings->token_type;
    if (settings->sequence_length == 0)
        settings->sequence_length = SEQUENCE_LENGTH_DEFAULT;
    TokenArray array = {0};
    if (!array_find(source, settings, &array, index, error) ||
        !array_check(source, settings, &array, error))
        return false;
    settings->token_bytes = array.token_bytes;
    uint64_t step_bytes = settings->sequence_length * array.token_bytes;
    uint64_t sample_bytes = step_bytes + array.token_bytes;
    if (sample_bytes > settings->max_record_bytes)
        return error_set(error, ERROR_USAGE, "a sample is larger than --max-record-size");
    TokenLayout *layout = index->detail = malloc(sizeof *layout);
    if (!layout)
        return error_no_memory(error);
    *layout = (TokenLayout){array.start, step_bytes, array.token_bytes, 1};
    if (source->access == ACCESS_STREAM)
        layout->run_samples = divide_up(index_run_bytes(source->bytes), step_bytes);
    index->record_count = (MAX(array.count, 1) - 1) / settings->sequence_length;
    index->record_bytes = index->record_count * sample_bytes;
    index->extent_count = divide_up(index->record_count, layout->run_samples);
    index->largest_extent_bytes = layout->run_samples * step_bytes + array.token_bytes;
    uint64_t document_tokens = array.count / MAX(array.documents, 1);
    if (array.documents == 0 || source->access == ACCESS_STREAM ||
        document_tokens >= 2 * settings->sequence_length)
        return true;
    return index_note(index, error,
                      "A sample is one read here. Megatron-LM makes one for each document in it, "
                      "about %.0f with these files; a shorter --sequence-length asks for as many.",
                      1 + (double)settings->sequence_length / (double)MAX(document_tokens, 1));
}

static Extent tokens_locate(const ShardIndex *index, uint64_t number)
{
    const TokenLayout *layout = index->detail;
    uint64_t first = number * layout->run_samples;
    uint64_t records = MIN(layout->run_samples, index->record_count - first);
    return (Extent){.offset = layout->start + first * layout->step_bytes,
                    .bytes = records * layout->step_bytes + layout->token_bytes,
                    .first_record = first,
                    .records = records,
                    .label = -1};
}

static void tokens_begin_extent(void *state, const FormatSettings *settings, const Extent *extent)
{
    *(TokenFramer *)state = (TokenFramer){.settings = settings, .records = extent->records};
}

/* A lone sample is the caller's to take. Those of a run overlap, so they are put together here. */
static FrameEvent tokens_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                              Frame *frame, Error *error)
{
    TokenFramer *framer = state;
    size_t token_bytes = framer->settings->token_bytes;
    size_t step_bytes = framer->settings->sequence_length * token_bytes;
    size_t sample_bytes = step_bytes + token_bytes;
    *frame = (Frame){
        .record_offset = framer->given * step_bytes, .payload_bytes = sample_bytes, .label = -1};
    *consumed = framer->given == framer->records ? size : 0;
    if (framer->given == framer->records)
        return FRAME_MORE;
    if (framer->records == 1) {
        framer->given += framer->payload_given;
        framer->payload_given = true;
        return framer->given ? FRAME_RECORD : FRAME_PAYLOAD;
    }
    Buffer *sample = state_buffers(state);
    if (!buffer_reserve(sample, sample_bytes, error))
        return FRAME_DAMAGED;
    if (framer->filled == sample_bytes) {
        memcpy(sample->data, sample->data + step_bytes, token_bytes);
        framer->filled = token_bytes;
    }
    *consumed = MIN(size, sample_bytes - framer->filled);
    if (*consumed > 0)
        memcpy(sample->data + framer->filled, data, *consumed);
    framer->filled += *consumed;
    if (framer->filled < sample_bytes)
        return FRAME_MORE;
    framer->given++;
    frame->held = sample->data;
    return FRAME_RECORD;
}

static FrameEvent tokens_finish(void *state, Frame *frame, Error *error)
{
    const TokenFramer *framer = state;
    size_t consumed;
    FrameEvent event = tokens_next(state, NULL, 0, &consumed, frame, error);
    if (event == FRAME_RECORD || framer->given == framer->records)
        return event;
    return frame_damaged(error, "the file is cut short");
}

const Format tokens_format = {
    .name = "tokens",
    .title = "token",
    .extensions = "bin npy ",
    .noun = "sample",
    .guessed = true,
    .imageless = true,
    .usual_access = ACCESS_RANDOM,
    .recognize = tokens_recognize,
    .index = tokens_index,
    .locate = tokens_locate,
    .begin_extent = tokens_begin_extent,
    .next = tokens_next,
    .finish = tokens_finish,
    .check = bare_check,
    .parse = bare_parse,
};
