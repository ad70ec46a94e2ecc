/* The stream's side of a lane: the bytes that have arrived, in order. */
#include "pipeline/read/lane_state.h"

#include "base/array.h"

#include <errno.h>
#include <inttypes.h>

static LaneState block_failure_explain(const Block *block, Error *cause)
{
    uint64_t offset = block->offset + block->filled;
    if (block->failure == FAILURE_SHRANK)
        error_record(cause, ERROR_DATA, 0,
                     "the file shrank: it had %" PRIu64 " bytes when it was listed, and ends at or "
                     "before byte %" PRIu64,
                     block->file->bytes, offset);
    else
        error_record(cause, ERROR_DATA, block->failure, "the read at byte %" PRIu64 " failed",
                     offset);
    return LANE_FAILED;
}

LaneState lane_peek(Lane *lane, Window *window, Error *cause)
{
    if (lane->first_file == lane->end_file)
        return LANE_EMPTY;
    const ShardFile *file = file_at(lane, lane->first_file);
    if (file->state < FILE_READING)
        return LANE_WAITING;
    if (file->open_failure) {
        error_record(cause, ERROR_DATA, file->open_failure, "%s",
                     file->open_failure == ENOENT ? "the file vanished after it was listed"
                                                  : "cannot open");
        return LANE_FAILED;
    }
    if (file->consumed_bytes == file->bytes)
        return LANE_END;
    Block *block = block_at(lane, lane->first_block);
    if (lane->first_block == lane->end_block || request_in_flight(&block->request))
        return LANE_WAITING;
    size_t start = file->consumed_bytes - block->offset;
    if (start == block->filled)
        return block_failure_explain(block, cause);

    /* A view may neither wrap around the ring nor hold the buffers that prefetch needs. */
    const Plan *plan = lane_plan(lane);
    size_t blocks = MIN(lane->block_count - (size_t)(block - lane->blocks),
                        lane->block_count - plan->queue_depth);
    *window = (Window){block->data + start, block->filled - start, block,
                       blocks * plan->read_bytes - start};
    return LANE_DATA;
}

void lane_consume(Lane *lane, size_t bytes)
{
    const Block *block = block_at(lane, lane->first_block);
    block->file->consumed_bytes += bytes;
    if (block->file->consumed_bytes == block->offset + block->wanted)
        lane->first_block++;
}

ShardPosition lane_position(const Lane *lane)
{
    const ShardFile *file = file_at(lane, lane->first_file);
    return (ShardPosition){file->visit.shard, file->epoch, file->bytes, file->consumed_bytes,
                           file->open_failure == 0};
}

bool lane_retire(Lane *lane)
{
    ShardFile *file = file_at(lane, lane->first_file);
    file->requested_bytes = file->bytes;
    lane_close_if_read(lane, file);
    if (file->state != FILE_DONE)
        return false;
    while (lane->first_block < lane->end_block && block_at(lane, lane->first_block)->file == file)
        lane->first_block++;
    lane->first_file++;
    lane->file_to_read = MAX(lane->file_to_read, lane->first_file);
    return true;
}

void block_hold(Record *record, Block *block)
{
    if (record->block_count > 0 && block == record->blocks + record->block_count - 1)
        return;
    if (record->block_count++ == 0)
        record->blocks = block;
    block->holds++;
}

void blocks_release(Record *record)
{
    for (size_t i = 0; i < record->block_count; i++)
        record->blocks[i].holds--;
    record->blocks = NULL;
    record->block_count = 0;
}
