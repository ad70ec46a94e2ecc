/* TFRecord: a length, its checksum, the data, its checksum. The payload that the caller takes is
 * the data with its checksum, so that workers verify it and readers need not. */
#include "base/array.h"
#include "format/container.h"
#include "format/crc.h"
#include "format/example.h"
#include "format/index.h"
#include "format/protobuf.h"

#include <inttypes.h>

enum { LENGTH_BYTES = 8, CRC_BYTES = 4, HEADER_BYTES = LENGTH_BYTES + CRC_BYTES };

typedef struct {
    uint64_t max_record_bytes;
    uint64_t record_offset;
    uint64_t next_offset;
    uint64_t skip_bytes; /* what is left of a record over the limit */
    bool payload_given;
    bool inside; /* the stream does not begin where the file does */
    size_t header_filled;
    uint8_t header[HEADER_BYTES];
} TfrecordFramer;

bool tfrecord_recognize(const uint8_t *head, size_t size)
{
    return size >= HEADER_BYTES &&
           crc32c_masked(head, LENGTH_BYTES) == load_le32(head + LENGTH_BYTES);
}

bool tfrecord_resemble(const uint8_t *head, size_t size)
{
    if (size <= HEADER_BYTES || head[HEADER_BYTES] != WIRE_TAG(1, WIRE_BYTES))
        return false;
    Bytes rest = {head + HEADER_BYTES + 1, size - HEADER_BYTES - 1};
    uint64_t features_bytes;
    if (!wire_varint(&rest, &features_bytes))
        return false;
    uint64_t length = htole64(features_bytes + (size - HEADER_BYTES - rest.size));
    return memcmp(head, &length, LENGTH_BYTES) == 0 ||
           crc32c_masked(&length, LENGTH_BYTES) == load_le32(head + LENGTH_BYTES);
}

static void tfrecord_begin(void *state, const FormatSettings *settings, uint64_t file_bytes,
                           int64_t label)
{
    (void)file_bytes, (void)label;
    *(TfrecordFramer *)state = (TfrecordFramer){.max_record_bytes = settings->max_record_bytes};
}

static void tfrecord_begin_extent(void *state, const FormatSettings *settings, const Extent *extent)
{
    tfrecord_begin(state, settings, extent->bytes, -1);
    ((TfrecordFramer *)state)->inside = extent->offset > 0;
}

static FrameEvent header_accept(TfrecordFramer *framer, const uint8_t *header, Frame *frame,
                                Error *error)
{
    framer->record_offset = framer->next_offset;
    *frame = (Frame){.record_offset = framer->record_offset, .label = -1};
    if (!tfrecord_recognize(header, HEADER_BYTES)) {
        memmove(framer->header, header, HEADER_BYTES);
        frame->suspect = framer->header;
        frame->suspect_bytes = HEADER_BYTES;
        frame->suspect_offset = framer->record_offset;
        return frame_damaged(
            error, "the record's length fails its CRC-32C%s",
            framer->record_offset || framer->inside ? "" : " (is this a TFRecord file?)");
    }
    uint64_t length = load_le64(header);
    if (length > INT64_MAX)
        return frame_damaged(error, "the record claims an impossible %" PRIu64 " bytes", length);
    framer->next_offset += HEADER_BYTES + length + CRC_BYTES;
    if (length > framer->max_record_bytes) {
        framer->skip_bytes = length + CRC_BYTES;
        frame->fault = FAULT_TOO_LARGE;
        return FRAME_RECORD;
    }
    framer->payload_given = true;
    frame->payload_bytes = length + CRC_BYTES;
    return FRAME_PAYLOAD;
}

static FrameEvent record_end(TfrecordFramer *framer, Frame *frame)
{
    framer->payload_given = false;
    *frame = (Frame){.record_offset = framer->record_offset, .label = -1};
    return FRAME_RECORD;
}

static FrameEvent tfrecord_next(void *state, const uint8_t *data, size_t size, size_t *consumed,
                                Frame *frame, Error *error)
{
    TfrecordFramer *framer = state;
    size_t skipped = MIN(framer->skip_bytes, size);
    framer->skip_bytes -= skipped;
    *consumed = skipped;
    if (framer->payload_given)
        return record_end(framer, frame);
    size_t part = MIN(HEADER_BYTES - framer->header_filled, size - skipped);
    if (part == 0)
        return FRAME_MORE;
    *consumed += part;
    if (part == HEADER_BYTES)
        return header_accept(framer, data + skipped, frame, error);
    memcpy(framer->header + framer->header_filled, data + skipped, part);
    framer->header_filled = (framer->header_filled + part) % HEADER_BYTES;
    return framer->header_filled ? FRAME_MORE : header_accept(framer, framer->header, frame, error);
}

static FrameEvent tfrecord_finish(void *state, Frame *frame, Error *error)
{
    TfrecordFramer *framer = state;
    if (framer->payload_given)
        return record_end(framer, frame);
    if (framer->skip_bytes > 0) {
        *frame = (Frame){.record_offset = framer->record_offset, .label = -1};
        return frame_damaged(error, "the file is cut short: the record lacks %" PRIu64 " bytes",
                             framer->skip_bytes);
    }
    if (framer->header_filled == 0)
        return FRAME_MORE;
    *frame = (Frame){.record_offset = framer->next_offset, .label = -1};
    return frame_damaged(error, "the file is cut short after %zu of a record header's %d bytes",
                         framer->header_filled, HEADER_BYTES);
}

static bool tfrecord_check(const uint8_t *payload, size_t size, Error *error)
{
    if (size >= CRC_BYTES &&
        crc32c_masked(payload, size - CRC_BYTES) == load_le32(payload + size - CRC_BYTES))
        return true;
    return error_set(error, ERROR_DATA, "the record's data fails its CRC-32C");
}

static bool tfrecord_parse(const FormatSettings *settings, const uint8_t *payload, size_t size,
                           Sample *sample, Error *error)
{
    return example_parse(settings, payload, size - MIN(size, CRC_BYTES), sample, error);
}

const Format tfrecord_format = {
    .name = "tfrecord",
    .title = "TFRecord",
    .extensions = "tfrecord tfrecords tfrec tfr ",
    .checksummed = true,
    .noun = "image",
    .usual_access = ACCESS_STREAM,
    .stream = true,
    .index = tfrecord_index,
    .locate = index_locate,
    .begin = tfrecord_begin,
    .begin_extent = tfrecord_begin_extent,
    .next = tfrecord_next,
    .finish = tfrecord_finish,
    .check = tfrecord_check,
    .parse = tfrecord_parse,
};
