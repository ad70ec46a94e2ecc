/* The stream's side of a lane: the bytes that have arrived, in order. */
#include "pipeline/read/lane_state.h"

#include "base/array.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>

static LaneState block_failure_explain(const Block *block, Error *cause)
{
    const Dataset *dataset = block->request.lane->fetcher->run->request.dataset;
    uint64_t offset = block->offset + block->filled;
    if (block->failure == FAILURE_SHRANK)
        error_record(cause, ERROR_DATA, 0,
                     "the file shrank: it had %" PRIu64 " bytes when it was listed, and ends at or "
                     "before byte %" PRIu64,

                     dataset_shard_bytes(dataset, block->assignment->extent.shard), offset);
    else
        error_record(cause, ERROR_DATA, block->failure, "the read at byte %" PRIu64 " failed",
                     offset);
    return LANE_FAILED;
}

/* A view may neither wrap around the ring nor hold the buffers that prefetch needs. Blocking reads
 * vary in size, so their buffers are not filled edge to edge. */
static size_t view_bytes_most(const Lane *lane, const Block *block, size_t start)
{
    const Plan *plan = lane_plan(lane);
    if (!plan->views)
        return 0;
    if (plan->blocking)
        return block->filled - start;
    size_t blocks = MIN(lane->block_count - (size_t)(block - lane->blocks),
                        lane->block_count - plan->queue_depth);
    return blocks * plan->read_bytes - start;
}

LaneState lane_peek(Lane *lane, ByteWindow *window, Error *cause)
{
    if (lane->first == lane->end)
        return LANE_EMPTY;
    const Assignment *assignment = assignment_at(lane, lane->first);
    if (lane->first == lane->next_to_open || assignment->file->state == FILE_OPENING)
        return LANE_WAITING;
    int failure = assignment->file->open_failure;
    if (failure) {
        error_record(cause, ERROR_DATA, failure, "%s",
                     failure == ENOENT ? "the file vanished after it was listed" : "cannot open");
        return LANE_FAILED;
    }
    if (assignment->consumed == assignment_end(assignment))
        return LANE_END;
    Block *block = block_at(lane, lane->first_block);
    if (lane->first_block == lane->end_block || request_in_flight(&block->request))
        return LANE_WAITING;
    assert(block->assignment == assignment);
    size_t start = assignment->consumed - block->offset;
    if (start >= block->filled)
        return block_failure_explain(block, cause);
    *window = (ByteWindow){block->data + start, block->filled - start, block,
                           view_bytes_most(lane, block, start)};
    return LANE_DATA;
}

void lane_consume(Lane *lane, size_t bytes)
{
    const Block *block = block_at(lane, lane->first_block);
    assert(lane->first_block < lane->end_block);
    assert(block->assignment->consumed + bytes <= block->offset + block->filled);
    block->assignment->consumed += bytes;
    if (block->assignment->consumed == block->offset + block->wanted)
        lane->first_block++;
}

LanePosition lane_position(const Lane *lane)
{
    assert(lane->first < lane->next_to_open);
    const Assignment *assignment = assignment_at(lane, lane->first);
    return (LanePosition){assignment->extent, assignment->epoch,
                          assignment->consumed - assignment->extent.offset,
                          assignment->file->open_failure == 0};
}

bool lane_retire(Lane *lane)
{
    assert(lane->first < lane->next_to_open);
    Assignment *assignment = assignment_at(lane, lane->first);
    assignment->requested = assignment_end(assignment);
    if (assignment->reads_in_flight > 0)
        return false;
    assignment_finish_if_read(lane, assignment);
    while (lane->first_block < lane->end_block &&
           block_at(lane, lane->first_block)->assignment == assignment)
        lane->first_block++;
    lane->first++;
    lane->next_to_read = MAX(lane->next_to_read, lane->first);
    return true;
}

void lane_rewind(Lane *lane, Record *record, size_t present_bytes)
{
    Block *hot = &lane->blocks[1];
    if (lane->first == lane->end || !assignment_at(lane, lane->first)->at_hand ||
        lane->first_block < lane->end_block || lane->holds > record->block_count ||
        block_at(lane, lane->end_block) == hot ||
        (record->blocks && present_bytes > lane_plan(lane)->read_bytes))
        return;
    lane->first_block = lane->end_block = round_up(lane->end_block, lane->block_count) + 1;
    if (!record->blocks)
        return;
    record->payload = memmove(hot->data - present_bytes, record->payload, present_bytes);
    blocks_release(record);
    block_hold(record, hot - 1);
}

void block_hold(Record *record, Block *block)
{
    if (record->block_count > 0 && block == record->blocks + record->block_count - 1)
        return;
    assert(record->block_count == 0 || block == record->blocks + record->block_count);
    if (record->block_count++ == 0)
        record->blocks = block;
    block->holds++;
    block->request.lane->holds++;
}

void blocks_release(Record *record)
{
    for (size_t i = 0; i < record->block_count; i++) {
        assert(record->blocks[i].holds > 0);
        record->blocks[i].holds--;
        record->blocks[i].request.lane->holds--;
    }
    record->blocks = NULL;
    record->block_count = 0;
}
