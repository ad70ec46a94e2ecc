#include "pipeline/read/stream.h"

#include "base/array.h"
#include "base/units.h"
#include "format/inflate.h"

#include <assert.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN_BYTES = 128 * 1024 };

typedef enum { PHASE_DETECT, PHASE_FRAME, PHASE_FETCH, PHASE_RETIRE } StreamPhase;

struct Stream {
    RunContext *run;
    Lane *lane;
    Arena *arena;
    StreamState state;
    StreamPhase phase;

    const Format *format;
    void *framer;
    bool framer_hungry; /* it has given all that it can without more bytes */
    Extent extent;
    uint64_t offset; /* in the uncompressed file */
    uint64_t next_index;

    Record record;
    bool has_payload;
    uint64_t missing_bytes; /* of the payload */

    Inflater *inflater;
    uint8_t *plain;
    size_t plain_start;
    size_t plain_end;

    Error cause; /* why the extent cannot be read on */
};

static bool inflater_provide(Stream *stream, Error *error)
{
    if (!stream->inflater)
        stream->inflater = inflater_create(error);
    if (!stream->plain)
        stream->plain = malloc(PLAIN_BYTES);
    return (stream->inflater && stream->plain) || error_no_memory(error);
}

Stream *stream_create(RunContext *run, Lane *lane, Arena *arena, Error *error)
{
    Stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        *stream = (Stream){.run = run, .lane = lane, .arena = arena};
        stream->framer = format_state_create();
    }
    bool compressed = run->request.dataset->container.compression != COMPRESSION_NONE;
    if (stream && stream->framer && (!compressed || inflater_provide(stream, error)))
        return stream;
    error_no_memory(error);
    stream_destroy(stream);
    return NULL;
}

void stream_destroy(Stream *stream)
{
    if (!stream)
        return;
    if (stream->inflater)
        inflater_destroy(stream->inflater);
    free(stream->plain);
    if (stream->framer)
        format_state_destroy(stream->framer);
    free(stream);
}

void record_release(Record *record, Arena *arena)
{
    if (record->blocks)
        blocks_release(record);
    else if (record->payload_bytes > 0 && record->payload)
        arena_give_back(arena, record->payload);
}

static LaneState plain_peek(Stream *stream, ByteWindow *window)
{
    while (stream->plain_start == stream->plain_end) {
        if (stream->cause.kind != ERROR_NONE)
            return LANE_FAILED;
        ByteWindow raw = {0};
        LaneState state = lane_peek(stream->lane, &raw, &stream->cause);
        size_t consumed = 0;
        stream->plain_start = 0;
        inflater_run(stream->inflater, raw.data, raw.size, &consumed, stream->plain, PLAIN_BYTES,
                     &stream->plain_end, &stream->cause);
        if (state == LANE_DATA)
            lane_consume(stream->lane, consumed);
        if (state == LANE_DATA || stream->plain_end > 0)
            continue;
        if (state == LANE_END)
            inflater_finish(stream->inflater, &stream->cause);
        return stream->cause.kind == ERROR_NONE ? state : LANE_FAILED;
    }
    *window = (ByteWindow){.data = stream->plain + stream->plain_start,
                           .size = stream->plain_end - stream->plain_start};
    return LANE_DATA;
}

static void bytes_consume(Stream *stream, size_t bytes)
{
    stream->offset += bytes;
    if (stream->record.compressed)
        stream->plain_start += bytes;
    else if (bytes > 0)
        lane_consume(stream->lane, bytes);
}

/* Reports the record in hand as damaged, and drops it. */
static void record_lose(Stream *stream, const char *cause, const Tally *loss)
{
    LanePosition position = lane_position(stream->lane);
    Damage damage = {
        .shard = stream->extent.shard,
        .whole_file = !position.opened,
        .compressed = stream->record.compressed,
        .record = stream->next_index++,
        .offset = stream->record.offset,
    };
    snprintf(damage.cause, sizeof damage.cause, "%.*s", (int)sizeof damage.cause - 1, cause);
    if (stream->has_payload)
        record_release(&stream->record, stream->arena);
    stream->has_payload = false;
    stream->missing_bytes = 0;
    run_damage(stream->run, &damage);
    recorder_tally(stream->run->recorder, position.epoch, loss, 0);
}

/* Gives up the rest of the extent, for the stream's cause. */
static void extent_lose(Stream *stream)
{
    const Extent *extent = &stream->extent;
    uint64_t sound_bytes = stream->record.compressed ? lane_position(stream->lane).consumed_bytes
                                                     : stream->record.offset - extent->offset;
    Tally loss = {.skipped = 1};
    if (stream->run->request.dataset->indexed && extent->records > 0) {
        uint64_t end_index = extent->first_record + extent->records;
        loss.skipped = end_index - MIN(stream->next_index, end_index - 1);
    } else {
        loss.lost_shards = 1;
        loss.lost_bytes = extent->bytes - MIN(sound_bytes, extent->bytes);
    }
    record_lose(stream, stream->cause.message, &loss);
    stream->phase = PHASE_RETIRE;
}

/* Shards of several kinds may be mixed, so each is known by its first bytes. */
static Container container_detect(const Dataset *dataset, LaneState state, const ByteWindow *head)
{
    Container container = dataset->container;
    size_t head_bytes = MIN(head->size, FORMAT_DETECT_BYTES);
    if (state != LANE_DATA || dataset->indexed)
        container.compression = COMPRESSION_NONE;
    else if (format_get(container.kind)->stream &&
             !format_detect(head->data, head_bytes, &container))
        container =
            (Container){dataset->container.kind, compression_detect(head->data, head_bytes)};
    return container;
}

/* Without a look at the bytes, only an index, a manifest or the mean size tells their records. */
static uint64_t records_presume(const Dataset *dataset, const Extent *extent)
{
    const ManifestShard *listed = dataset_shard_manifest(dataset, extent->shard);
    if (extent->records > 0 || extent->bytes == 0)
        return extent->records;
    if (listed && listed->bytes == extent->bytes)
        return listed->records;
    return MAX((extent->bytes + dataset->mean_record_bytes / 2) / dataset->mean_record_bytes, 1);
}

static void extent_begin(Stream *stream, LaneState state, const ByteWindow *head)
{
    const Dataset *dataset = stream->run->request.dataset;
    bool fetching = stream->run->workload.run.until == UNTIL_FETCH;
    Container container = fetching ? (Container){dataset->container.kind, COMPRESSION_NONE}
                                   : container_detect(dataset, state, head);
    stream->extent = lane_position(stream->lane).extent;
    const Extent *extent = &stream->extent;
    stream->record = (Record){.shard = extent->shard,
                              .offset = extent->offset,
                              .format = (uint8_t)container.kind,
                              .compressed = container.compression != COMPRESSION_NONE};
    stream->format = format_get(container.kind);
    stream->framer_hungry = false;
    stream->offset = extent->offset;
    stream->next_index = extent->first_record;
    stream->plain_start = stream->plain_end = 0;
    stream->phase = fetching ? PHASE_FETCH : PHASE_FRAME;
    if (extent->fault)
        error_record(&stream->cause, ERROR_DATA, 0, "%s", extent->fault);
    else if (fetching)
        stream->extent.records = records_presume(dataset, extent);
    else if (dataset->indexed)
        stream->format->begin_extent(stream->framer, &dataset->format, extent);
    else if (state == LANE_END && !stream->format->single_record)
        stream->phase = PHASE_RETIRE;
    else
        stream->format->begin(stream->framer, &dataset->format, extent->bytes, extent->label);
    if (stream->record.compressed && inflater_provide(stream, &stream->cause)) {
        inflater_limit(stream->inflater, dataset->format.max_expansion);
        inflater_begin(stream->inflater, container.compression);
    }
    if (stream->cause.kind != ERROR_NONE)
        extent_lose(stream);
}

static void payload_cut_explain(Stream *stream, uint64_t present_bytes)
{
    error_record(&stream->cause, ERROR_DATA, 0,
                 "the file is cut short: the record needs %" PRIu64 " more bytes and %" PRIu64
                 " are left",
                 stream->record.payload_bytes, present_bytes);
}

static void payload_begin(Stream *stream, const Frame *frame)
{
    Record *record = &stream->record;
    record->payload = (const uint8_t *)"";
    record->payload_bytes = frame->payload_bytes;
    record->payload_offset = stream->offset;
    uint64_t left_bytes = stream->extent.offset + stream->extent.bytes - stream->offset;
    if (!record->compressed && frame->payload_bytes > left_bytes) {
        payload_cut_explain(stream, left_bytes);
        extent_lose(stream);
        return;
    }
    if (frame->payload_bytes > 0)
        record->payload = NULL; /* until its first byte is here */
    stream->has_payload = true;
    stream->missing_bytes = frame->payload_bytes;
}

static uint8_t *copy_allocate(Stream *stream)
{
    uint8_t *copy = arena_take(stream->arena, stream->record.payload_bytes);
    if (copy)
        return copy;
    Error error = {0};
    error_record(&error, ERROR_USAGE, 0,
                 "the records in hand outgrew the memory available, at %s for one reader and a "
                 "record of %s; lower --shuffle-buffer or --interleave",
                 units_bytes((double)arena_mapped_bytes(stream->arena)).text,
                 units_bytes((double)stream->record.payload_bytes).text);
    run_fail(stream->run, &error);
    return NULL;
}

static bool payload_extend(Stream *stream, const ByteWindow *window)
{
    Record *record = &stream->record;
    bool is_view = record->blocks != NULL;
    if (!record->payload) {
        is_view = record->payload_bytes <= window->view_bytes;
        record->payload = is_view ? window->data : copy_allocate(stream);
        if (!record->payload)
            return false;
    }
    size_t size = MIN(window->size, stream->missing_bytes);
    if (is_view)
        block_hold(record, window->block);
    else
        memcpy((uint8_t *)record->payload + record->payload_bytes - stream->missing_bytes,
               window->data, size);
    stream->missing_bytes -= size;
    bytes_consume(stream, size);
    return true;
}

/* A tar sample can go on for long after its image, which must not pin the ring meanwhile. */
static void view_spill(Stream *stream)
{
    Record *record = &stream->record;
    uint8_t *copy = copy_allocate(stream);
    if (!copy)
        return;
    record->payload = memcpy(copy, record->payload, record->payload_bytes);
    blocks_release(record);
}

/* What the framer decoded is not in the file as it is, so a second read could not check it. */
static bool held_copy(Stream *stream, const Frame *frame)
{
    assert(!stream->has_payload);
    stream->record.payload_bytes = frame->payload_bytes;
    uint8_t *copy = copy_allocate(stream);
    if (copy)
        stream->record.payload = memcpy(copy, frame->held, frame->payload_bytes);
    return copy != NULL;
}

static void remarks_take(const Stream *stream)
{
    const Dataset *dataset = stream->run->request.dataset;
    if (!dataset->indexed)
        dataset_take_remarks(dataset, stream->record.shard, stream->format, stream->framer);
}

static void record_finish(Stream *stream, const Frame *frame)
{
    if (!stream->has_payload) /* which may be what ends the run */
        remarks_take(stream);
    const char *fault = frame->fault;
    if (!fault && stream->run->workload.run.until > UNTIL_READ)
        fault = frame->label_fault;
    if (fault) {
        record_lose(stream, fault, &(Tally){.skipped = 1});
        stream->record.offset = stream->offset;
        return;
    }
    stream->record.decoded = frame->held && frame->payload_bytes > 0;
    if (stream->record.decoded) {
        if (!held_copy(stream, frame))
            return;
    } else if (!stream->has_payload) {
        stream->record.payload = (const uint8_t *)"";
        stream->record.payload_bytes = 0;
    }
    stream->record.index = stream->next_index++;
    stream->record.label = frame->label;
    stream->has_payload = false;
    stream->state = STREAM_RECORD;
}

static void event_handle(Stream *stream, FrameEvent event, const Frame *frame)
{
    stream->framer_hungry = event == FRAME_MORE;
    if (event == FRAME_MORE)
        return;
    stream->record.offset = stream->extent.offset + frame->record_offset;
    if (event == FRAME_PAYLOAD) {
        payload_begin(stream, frame);
    } else if (event == FRAME_RECORD) {
        record_finish(stream, frame);
    } else {
        if (frame->suspect && !stream->record.compressed)
            run_blame(stream->run, stream->record.shard,
                      stream->extent.offset + frame->suspect_offset, frame->suspect,
                      frame->suspect_bytes, &stream->cause);
        extent_lose(stream);
    }
}

/* False when it must wait. */
static bool frame_step(Stream *stream)
{
    ByteWindow window = {0};
    Frame frame = {0};
    LaneState state = stream->record.compressed ? plain_peek(stream, &window)
                                                : lane_peek(stream->lane, &window, &stream->cause);
    if (stream->missing_bytes > 0 && state == LANE_DATA)
        return payload_extend(stream, &window);
    if (stream->missing_bytes == 0 && (state == LANE_DATA || !stream->framer_hungry)) {
        size_t consumed = 0;
        FrameEvent event = stream->format->next(stream->framer, window.data, window.size, &consumed,
                                                &frame, &stream->cause);
        bytes_consume(stream, consumed);
        event_handle(stream, event, &frame);
        return true;
    }
    if (state == LANE_WAITING) {
        if (stream->missing_bytes == 0 && stream->record.blocks &&
            !lane_awaits_storage(stream->lane))
            view_spill(stream);
        return false;
    }
    if (state == LANE_END && stream->missing_bytes == 0) {
        FrameEvent event = stream->format->finish(stream->framer, &frame, &stream->cause);
        remarks_take(stream);
        if (event == FRAME_MORE)
            stream->phase = PHASE_RETIRE;
        else
            event_handle(stream, event, &frame);
        stream->framer_hungry = true;
        return true;
    }
    if (state == LANE_END)
        payload_cut_explain(stream, stream->record.payload_bytes - stream->missing_bytes);
    extent_lose(stream);
    return true;
}

/* Passes over the bytes, and gives an empty record for each that they make up. False when it must
 * wait. */
static bool fetch_step(Stream *stream)
{
    const Extent *extent = &stream->extent;
    unsigned __int128 passed = stream->offset - extent->offset;
    if (passed > 0 &&
        stream->next_index - extent->first_record < passed * extent->records / extent->bytes) {
        record_finish(stream, &(Frame){.label = -1});
        return true;
    }
    ByteWindow window = {0};
    LaneState state = lane_peek(stream->lane, &window, &stream->cause);
    if (state == LANE_DATA)
        bytes_consume(stream, window.size);
    else if (state == LANE_END)
        stream->phase = PHASE_RETIRE;
    else if (state == LANE_FAILED)
        extent_lose(stream);
    return state != LANE_WAITING;
}

StreamState stream_advance(Stream *stream)
{
    while (stream->state == STREAM_WAITING) {
        if (stream->phase == PHASE_FRAME || stream->phase == PHASE_FETCH) {
            if (!(stream->phase == PHASE_FRAME ? frame_step(stream) : fetch_step(stream)))
                break;
        } else if (stream->phase == PHASE_DETECT) {
            ByteWindow head = {0};
            LaneState state = lane_peek(stream->lane, &head, &stream->cause);
            if (state == LANE_EMPTY || state == LANE_WAITING)
                return state == LANE_EMPTY ? STREAM_EMPTY : STREAM_WAITING;
            extent_begin(stream, state, &head);
        } else {
            if (!lane_retire(stream->lane))
                break;
            stream->cause.kind = ERROR_NONE;
            stream->phase = PHASE_DETECT;
            stream->state = STREAM_EXTENT_END;
        }
    }
    return stream->state;
}

void stream_rewind(Stream *stream)
{
    lane_rewind(stream->lane, &stream->record,
                stream->record.payload_bytes - stream->missing_bytes);
}

void stream_take(Stream *stream, Record *record)
{
    assert(stream->state == STREAM_RECORD || stream->state == STREAM_EXTENT_END);
    *record = stream->record;
    stream->record.blocks = NULL;
    stream->record.block_count = 0;
    stream->record.offset = stream->offset;
    stream->state = STREAM_WAITING;
}
