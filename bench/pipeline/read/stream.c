#include "pipeline/read/stream.h"

#include "base/array.h"
#include "base/units.h"
#include "format/inflate.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { PLAIN_BYTES = 128 * 1024 };

typedef enum { PHASE_DETECT, PHASE_FRAME, PHASE_RETIRE } Phase;

struct Stream {
    RunContext *run;
    const Plan *plan;
    Lane *lane;
    Arena *arena;
    StreamState state;
    Phase phase;

    const Format *format;
    void *framer;
    bool framer_hungry; /* it has given all that it can without more bytes */
    uint64_t file_bytes;
    uint64_t offset; /* in the uncompressed stream */
    uint64_t next_index;

    Record record;
    bool has_payload;
    uint64_t missing_bytes; /* of the payload */

    Inflater *inflater;
    uint8_t *plain;
    size_t plain_start;
    size_t plain_end;

    Error cause; /* why the shard cannot be read on */
};

static bool inflater_provide(Stream *stream, Error *error)
{
    if (!stream->inflater)
        stream->inflater = inflater_create(error);
    if (!stream->plain)
        stream->plain = malloc(PLAIN_BYTES);
    return (stream->inflater && stream->plain) || error_no_memory(error);
}

Stream *stream_create(RunContext *run, const Plan *plan, Lane *lane, Arena *arena, Error *error)
{
    Stream *stream = calloc(1, sizeof *stream);
    if (stream) {
        *stream = (Stream){.run = run, .plan = plan, .lane = lane, .arena = arena};
        stream->framer = calloc(1, format_state_bytes());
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
    free(stream->framer);
    free(stream);
}

void record_release(Record *record, Arena *arena)
{
    if (record->blocks)
        blocks_release(record);
    else if (record->payload_bytes > 0 && record->payload)
        arena_give_back(arena, record->payload);
}

static LaneState plain_peek(Stream *stream, Window *window)
{
    while (stream->plain_start == stream->plain_end) {
        if (stream->cause.kind != ERROR_NONE)
            return LANE_FAILED;
        Window raw = {0};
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
    *window = (Window){.data = stream->plain + stream->plain_start,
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
    ShardPosition position = lane_position(stream->lane);
    Damage damage = {
        .shard = position.shard,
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

/* Gives up the rest of the shard, for the stream's cause. */
static void shard_lose(Stream *stream)
{
    ShardPosition position = lane_position(stream->lane);
    uint64_t sound_bytes =
        stream->record.compressed ? position.consumed_bytes : stream->record.offset;
    Tally loss = {.skipped = 1, .lost_shards = 1};
    loss.lost_bytes = position.bytes - MIN(sound_bytes, position.bytes);
    record_lose(stream, stream->cause.message, &loss);
    stream->phase = PHASE_RETIRE;
}

static void shard_begin(Stream *stream, LaneState state, const Window *head)
{
    const Dataset *dataset = stream->run->request.dataset;
    ShardPosition position = lane_position(stream->lane);
    Container container = dataset->container;
    size_t head_bytes = MIN(head->size, FORMAT_DETECT_BYTES);
    if (state != LANE_DATA)
        container.compression = COMPRESSION_NONE;
    else if (container.kind != FORMAT_FILES && !format_detect(head->data, head_bytes, &container))
        container =
            (Container){dataset->container.kind, compression_detect(head->data, head_bytes)};

    stream->record = (Record){.shard = position.shard,
                              .format = (uint8_t)container.kind,
                              .compressed = container.compression != COMPRESSION_NONE};
    stream->format = format_get(container.kind);
    stream->framer_hungry = false;
    stream->file_bytes = position.bytes;
    stream->offset = 0;
    stream->next_index = 0;
    stream->plain_start = stream->plain_end = 0;
    stream->phase =
        state == LANE_END && container.kind != FORMAT_FILES ? PHASE_RETIRE : PHASE_FRAME;
    stream->format->begin(stream->framer, &dataset->format, position.bytes,
                          dataset_shard_label(dataset, position.shard));
    if (stream->record.compressed && inflater_provide(stream, &stream->cause))
        inflater_begin(stream->inflater, container.compression);
    if (stream->cause.kind != ERROR_NONE)
        shard_lose(stream);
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
    if (!record->compressed && frame->payload_bytes > stream->file_bytes - stream->offset) {
        payload_cut_explain(stream, stream->file_bytes - stream->offset);
        shard_lose(stream);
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

static bool payload_extend(Stream *stream, const Window *window)
{
    Record *record = &stream->record;
    bool is_view = record->blocks != NULL;
    if (!record->payload) {
        /* A record may stay in a shuffle buffer for ever, and would pin its buffer as long. */
        is_view = stream->plan->shuffle_records == 0 && record->payload_bytes <= window->view_bytes;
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

static void record_finish(Stream *stream, const Frame *frame)
{
    if (frame->fault) {
        record_lose(stream, frame->fault, &(Tally){.skipped = 1});
        stream->record.offset = stream->offset;
        return;
    }
    if (!stream->has_payload) {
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
    stream->record.offset = frame->record_offset;
    if (event == FRAME_PAYLOAD) {
        payload_begin(stream, frame);
    } else if (event == FRAME_RECORD) {
        record_finish(stream, frame);
    } else {
        if (frame->suspect && !stream->record.compressed)
            run_blame(stream->run, stream->record.shard, frame->suspect_offset, frame->suspect,
                      frame->suspect_bytes, &stream->cause);
        shard_lose(stream);
    }
}

/* False when it must wait. */
static bool frame_step(Stream *stream)
{
    Window window = {0};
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
        if (event == FRAME_MORE)
            stream->phase = PHASE_RETIRE;
        else
            event_handle(stream, event, &frame);
        stream->framer_hungry = true;
        return true;
    }
    if (state == LANE_END)
        payload_cut_explain(stream, stream->record.payload_bytes - stream->missing_bytes);
    shard_lose(stream);
    return true;
}

StreamState stream_advance(Stream *stream)
{
    while (stream->state == STREAM_WAITING) {
        if (stream->phase == PHASE_FRAME) {
            if (!frame_step(stream))
                break;
        } else if (stream->phase == PHASE_DETECT) {
            Window head = {0};
            LaneState state = lane_peek(stream->lane, &head, &stream->cause);
            if (state == LANE_EMPTY || state == LANE_WAITING)
                return state == LANE_EMPTY ? STREAM_EMPTY : STREAM_WAITING;
            shard_begin(stream, state, &head);
        } else {
            if (!lane_retire(stream->lane))
                break;
            stream->cause.kind = ERROR_NONE;
            stream->phase = PHASE_DETECT;
            stream->state = STREAM_SHARD_END;
        }
    }
    return stream->state;
}

void stream_take(Stream *stream, Record *record)
{
    *record = stream->record;
    stream->record.blocks = NULL;
    stream->record.block_count = 0;
    stream->record.offset = stream->offset;
    stream->state = STREAM_WAITING;
}
