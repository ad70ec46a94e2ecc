/* The samples of a plain TFRecord or tar file. An index file is believed only where it accounts for
 * the whole shard, since one that is stale would quietly leave samples out. */
#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "format/container.h"
#include "format/index.h"
#include "format/tar.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#define SCAN_LEAST_BYTES (4 * KIB)
#define SCAN_MOST_BYTES MIB
#define INDEX_FILE_LIMIT_BYTES GIB

enum { TFRECORD_FRAMING_BYTES = 16, INDEX_NAMES = 5 };

/* False with no error for a file that does not fit the shard. */
typedef bool IndexParse(const IndexSource *source, Bytes file, ShardIndex *index, Error *error);

static uint64_t index_end(const ShardIndex *index)
{
    const IndexedSample *last = index->samples ? &index->samples[index->record_count - 1] : NULL;
    return last ? last->offset + last->bytes : 0;
}

/* Adds the sample that lies between the last one and END. */
static bool sample_add(const IndexSource *source, ShardIndex *index, uint64_t end, Error *error)
{
    uint64_t start = index_end(index);
    return end > start && end <= source->bytes &&
           index_add_sample(index, (IndexedSample){start, end - start, -1}, error);
}

static bool text_part(Bytes *text, bool (*ends)(uint8_t), Bytes *part)
{
    while (text->size > 0 && isspace(text->data[0]))
        wire_take(text, 1, part);
    size_t length = 0;
    while (length < text->size && !ends(text->data[length]))
        length++;
    return wire_take(text, length, part) && length > 0;
}

static bool ends_line(uint8_t byte)
{
    return byte == '\n';
}

static bool ends_word(uint8_t byte)
{
    return isspace(byte);
}

static bool text_number(Bytes *text, uint64_t *number)
{
    Bytes word;
    if (!text_part(text, ends_word, &word) || word.size > 18)
        return false;
    *number = 0;
    for (size_t i = 0; i < word.size; i++) {
        if (!isdigit(word.data[i]))
            return false;
        *number = *number * 10 + (word.data[i] - '0');
    }
    return true;
}

/* DALI's, and the tfrecord package's: a line of offset and length for each record. */
static bool tfrecord_index_parse(const IndexSource *source, Bytes file, ShardIndex *index,
                                 Error *error)
{
    for (uint64_t offset, bytes; text_number(&file, &offset);)
        if (!text_number(&file, &bytes) || offset != index_end(index) ||
            bytes < TFRECORD_FRAMING_BYTES || !sample_add(source, index, offset + bytes, error))
            return false;
    return index_end(index) == source->bytes;
}

/* DALI's: "v1.2 COUNT", then for each sample a line with the extension, data offset, size and name
 * of each member. Versions 1.0 and 1.1 have no names. */
static bool dali_index_parse(const IndexSource *source, Bytes file, ShardIndex *index, Error *error)
{
    Bytes word;
    uint64_t count;
    if (!text_part(&file, ends_word, &word) || !text_number(&file, &count))
        return false;
    bool named = word.size == 4 && word.data[3] >= '2';
    for (Bytes line; text_part(&file, ends_line, &line);) {
        uint64_t end = 0;
        for (uint64_t offset, bytes; text_part(&line, ends_word, &word);) {
            if (!text_number(&line, &offset) || !text_number(&line, &bytes) ||
                (named && !text_part(&line, ends_word, &word)))
                return false;
            end = MAX(end, round_up(offset + bytes, TAR_BLOCK_BYTES));
        }
        if (!sample_add(source, index, end, error))
            return false;
    }
    return index->record_count == count;
}

/* Energon's: where each sample's first header lies, then the end. */
static bool energon_index_parse(const IndexSource *source, Bytes file, ShardIndex *index,
                                Error *error)
{
    for (size_t at = 8; at + 8 <= file.size; at += 8) {
        uint64_t end = load_le64(file.data + at);
        if (end % TAR_BLOCK_BYTES != 0 || !sample_add(source, index, end, error))
            return false;
    }
    return file.size % 8 == 0;
}

static bool tar_index_parse(const IndexSource *source, Bytes file, ShardIndex *index, Error *error)
{
    static const uint8_t end_marker[TAR_BLOCK_BYTES];
    bool dali = file.size > 3 && memcmp(file.data, "v1.", 3) == 0;
    if (!(dali ? dali_index_parse : energon_index_parse)(source, file, index, error))
        return false;
    /* Writers pad the end with up to 10 KiB. More than that is another archive. */
    uint64_t rest = source->bytes - index_end(index);
    if (rest < TAR_BLOCK_BYTES || rest > 24 * TAR_BLOCK_BYTES)
        return false;
    const uint8_t *block =
        source->range(source->context, NULL, index_end(index), TAR_BLOCK_BYTES, error);
    return block && memcmp(block, end_marker, TAR_BLOCK_BYTES) == 0;
}

typedef struct {
    const IndexSource *source;
    const Format *format;
    void *framer;
    ShardIndex *index;
    uint64_t offset;
} IndexScan;

/* A framer may see the next sample's header before it can end this one. So a sample is given all
 * up to here, and is cut back when the next one turns out to begin sooner. */
static bool scan_event(IndexScan *scan, FrameEvent event, const Frame *frame, Error *error)
{
    ShardIndex *index = scan->index;
    if (event == FRAME_MORE)
        return true;
    if (index->samples && frame->record_offset < index_end(index)) {
        IndexedSample *last = &index->samples[index->record_count - 1];
        index->record_bytes -= index_end(index) - frame->record_offset;
        last->bytes = frame->record_offset - last->offset;
    }
    if (event == FRAME_PAYLOAD && frame->payload_bytes > scan->source->bytes - scan->offset)
        event = frame_damaged(error, "the file is cut short");
    if (event == FRAME_DAMAGED)
        return error_wrap(error, "record %" PRIu64 " at offset %" PRIu64, index->record_count,
                          frame->record_offset);
    if (event == FRAME_PAYLOAD) {
        scan->offset += frame->payload_bytes;
        return true;
    }
    IndexedSample sample = {frame->record_offset, scan->offset - frame->record_offset, -1};
    return index_add_sample(index, sample, error);
}

/* Payloads are passed over. Reads grow while nothing is, as among small samples. */
static bool scan_run(IndexScan *scan, Error *error)
{
    const IndexSource *source = scan->source;
    Frame frame;
    FrameEvent event;
    for (uint64_t step = SCAN_LEAST_BYTES; scan->offset < source->bytes;) {
        uint64_t start = scan->offset;
        uint64_t end = MIN(start - start % SCAN_LEAST_BYTES + step, source->bytes);
        const uint8_t *data = source->range(source->context, NULL, start, end - start, error);
        if (!data)
            return false;
        do {
            size_t consumed;
            event = scan->format->next(scan->framer, data + (scan->offset - start),
                                       end - scan->offset, &consumed, &frame, error);
            scan->offset += consumed;
            if (!scan_event(scan, event, &frame, error))
                return false;
        } while (event != FRAME_MORE && scan->offset <= end);
        bool leapt = scan->offset - end >= SCAN_LEAST_BYTES;
        step = leapt ? SCAN_LEAST_BYTES : MIN(2 * step, SCAN_MOST_BYTES);
    }
    do {
        event = scan->format->finish(scan->framer, &frame, error);
        if (!scan_event(scan, event, &frame, error))
            return false;
    } while (event != FRAME_MORE);
    return true;
}

static bool shard_scan(const IndexSource *source, const Format *format, FormatSettings settings,
                       ShardIndex *index, Error *error)
{
    IndexScan scan = {source, format, format_state_create(), index, 0};
    if (!scan.framer)
        return error_no_memory(error);
    settings.max_record_bytes = UINT64_MAX;
    format->begin(scan.framer, &settings, source->bytes, -1);
    bool done = scan_run(&scan, error);
    format_state_destroy(scan.framer);
    return done;
}

/* The last is DLIO's: index/train/NAME.idx for train/NAME. */
static char *index_name(const IndexSource *source, unsigned choice)
{
    const char *name = path_name(source->path);
    const char *suffix = choice < 2 ? ".idx" : ".index";
    if (choice < INDEX_NAMES - 1)
        return choice % 2 ? index_sibling_name(source, suffix)
                          : string_format("%s%s", name, suffix);
    const char *folder = name - (name > source->path);
    while (folder > source->path && folder[-1] != '/')
        folder--;
    return string_format("../index/%s.idx", folder);
}

/* False with no error where none fits. */
static bool index_file_load(const IndexSource *source, IndexParse *parse, ShardIndex *index,
                            bool *stale, Error *error)
{
    for (unsigned choice = 0; choice < INDEX_NAMES && error->kind == ERROR_NONE; choice++) {
        char *name = index_name(source, choice);
        if (!name)
            return error_no_memory(error);
        Bytes file = {.size = source->size(source->context, name)};
        *stale |= file.size != INDEX_ABSENT;
        if (file.size > 0 && file.size <= MIN(INDEX_FILE_LIMIT_BYTES, 4 * source->bytes))
            file.data = source->range(source->context, name, 0, file.size, error);
        free(name);
        if (file.data && parse(source, file, index, error))
            return true;
        index_free(index);
    }
    return false;
}

static bool stream_index(const IndexSource *source, const FormatSettings *settings, FormatKind kind,
                         IndexParse *parse, ShardIndex *index, Error *error)
{
    size_t head_bytes = MIN(source->bytes, FORMAT_DETECT_BYTES);
    const uint8_t *head = source->range(source->context, NULL, 0, head_bytes, error);
    if (!head)
        return false;
    Container own = {kind, COMPRESSION_NONE};
    format_detect(head, head_bytes, &own);
    if (own.compression != COMPRESSION_NONE)
        return error_set(error, ERROR_USAGE,
                         "it is one %s stream, so a sample cannot be read without all before it; "
                         "decompress the shards, or use --access stream",
                         compression_name(own.compression));
    if (own.kind != kind)
        return error_set(error, ERROR_USAGE,
                         "a %s file among %s files; --access random takes one format at a time",
                         format_get(own.kind)->title, format_get(kind)->title);
    bool stale = false;
    if (index_file_load(source, parse, index, &stale, error))
        return index_note(index, error, "Found the samples by the index files beside the shards.");
    return error->kind == ERROR_NONE &&
           shard_scan(source, format_get(kind), *settings, index, error) &&
           index_note(index, error, "Scanned the headers of shards %s, before the clock started.",
                      stale ? "whose index files do not match them" : "that have no index file");
}

bool tfrecord_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                    Error *error)
{
    return stream_index(source, settings, FORMAT_TFRECORD, tfrecord_index_parse, index, error);
}

bool webdataset_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                      Error *error)
{
    return stream_index(source, settings, FORMAT_WEBDATASET, tar_index_parse, index, error);
}
