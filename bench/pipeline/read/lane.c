/* The storage's side of a lane: its requests, and its reads. */
#include "pipeline/read/lane_state.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pages.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

static size_t lane_memory_bytes(const Plan *plan)
{
    return plan->blocks * plan->read_bytes + STORE_ALIGNMENT;
}

/* What the offsets and sizes of reads are multiples of. */
static size_t lane_alignment(const Lane *lane)
{
    return lane_plan(lane)->open_flags & O_DIRECT ? STORE_ALIGNMENT : 1;
}

Lane *lane_create(Fetcher *fetcher, unsigned extent_capacity, unsigned number)
{
    const Plan *plan = fetcher->plan;
    assert(extent_capacity > 0 && plan->blocks > plan->queue_depth);
    Lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return NULL;
    *lane = (Lane){
        .fetcher = fetcher,
        .number = number,
        .assignments = calloc(extent_capacity, sizeof(Assignment)),
        .capacity = extent_capacity,
        .paths = calloc(extent_capacity, PATH_MAX),
        .memory = pages_map(lane_memory_bytes(plan)),
        .blocks = calloc(plan->blocks, sizeof(Block)),
        .block_count = plan->blocks,
    };
    if (!lane->assignments || !lane->paths || !lane->memory || !lane->blocks) {
        lane_destroy(lane);
        return NULL;
    }
    pages_touch(lane->memory, lane_memory_bytes(plan));
    for (size_t i = 0; i < extent_capacity; i++)
        lane->assignments[i].own =
            (OpenFile){.owner = &lane->assignments[i], .path = lane->paths + i * PATH_MAX};
    for (size_t i = 0; i < plan->blocks; i++)
        lane->blocks[i] = (Block){.request = {.lane = lane, .of_block = true},
                                  .data = lane->memory + i * plan->read_bytes};
    return lane;
}

void lane_destroy(Lane *lane)
{
    if (!lane)
        return;
    assert(lane->in_flight == 0);
    pages_unmap(lane->memory, lane_memory_bytes(lane_plan(lane)));
    free(lane->assignments);
    free(lane->paths);
    free(lane->blocks);
    free(lane);
}

void request_submit(Request *request)
{
    assert(!request_in_flight(request));
    Fetcher *fetcher = request->lane->fetcher;
    request->started_ns = clock_now_ns();
    request->lane->in_flight++;
    fetcher->in_flight++;
    store_queue_submit(fetcher->queue, &request->io);
}

/* Returns its latency. */
static uint64_t request_land(Request *request)
{
    assert(request_in_flight(request));
    uint64_t latency_ns = request->io.completed_ns - request->started_ns;
    request->started_ns = 0;
    request->lane->in_flight--;
    request->lane->fetcher->in_flight--;
    return latency_ns;
}

bool lane_has_room(const Lane *lane)
{
    return lane->end - lane->first < lane->capacity;
}

void lane_assign(Lane *lane, uint64_t extent_number, uint64_t epoch)
{
    assert(lane_has_room(lane));
    Assignment *assignment = assignment_at(lane, lane->end++);
    Extent extent = dataset_extent(lane->fetcher->run->request.dataset, extent_number);
    assignment->file = NULL;
    assignment->state = ASSIGNMENT_WAITING;
    assignment->at_hand = false;
    assignment->number = extent_number;
    assignment->extent = extent;
    assignment->epoch = epoch;
    assignment->requested = assignment->consumed =
        extent.offset + (extent.fault ? extent.bytes : 0);
    assignment->visit = (Visit){.shard = extent.shard, .epoch = (uint32_t)epoch};
    for (size_t i = 0; i < VISIT_MARKS; i++)
        assignment->visit.marks[i] = NAN;
}

static void block_read(Lane *lane, Block *block)
{
    block->request.io = (IoRequest){
        .kind = IO_READ,
        .file = &block->assignment->file->stored,
        .buffer = block->data + block->filled,
        .size = round_up(block->wanted, lane_alignment(lane)) - block->filled,
        .offset = block->offset + block->filled,
    };
    request_submit(&block->request);
}

static void block_begin(Lane *lane, Block *block, Assignment *assignment)
{
    Fetcher *fetcher = lane->fetcher;
    if (assignment->requested == assignment->extent.offset)
        assignment->visit.marks[0] = control_seconds(&fetcher->run->control, clock_now_ns());
    block->assignment = assignment;
    block->offset = assignment->requested - assignment->requested % lane_alignment(lane);
    block->wanted = MIN(plan_read_bytes(fetcher->plan, block->offset),
                        assignment_end(assignment) - block->offset);
    block->filled = 0;
    block->failure = 0;
    assignment->requested = block->offset + block->wanted;
    assignment->reads_in_flight++;
    lane->reads_in_flight++;
    if (++fetcher->reads_in_flight > fetcher->most_reads_in_flight)
        fetcher->most_reads_in_flight = fetcher->reads_in_flight;
    block_read(lane, block);
}

/* The bytes of the pages that the first BYTES of the extent lie in. */
static uint64_t paged_bytes(const Extent *extent, uint64_t bytes)
{
    return bytes ? round_up(extent->offset % PAGE_BYTES + bytes, PAGE_BYTES) : 0;
}

static void read_count(Fetcher *fetcher, const Block *block, uint64_t latency_ns, size_t brought)
{
    Assignment *assignment = block->assignment;
    const Extent *extent = &assignment->extent;
    Visit *visit = &assignment->visit;
    uint64_t end = block->offset + block->filled;
    uint64_t bytes = MIN(brought, end - MIN(extent->offset, end));
    gauge_add(fetcher->gauges, COUNTER_READS, 1);
    gauge_add(fetcher->gauges, COUNTER_READ_TIME, latency_ns);
    gauge_add(fetcher->gauges, COUNTER_BYTES, bytes);
    gauge_add(fetcher->gauges, GAUGE_PAGED_BYTES,
              paged_bytes(extent, visit->bytes + bytes) - paged_bytes(extent, visit->bytes));
    /* A direct read of a part of a file fetches the whole of the blocks at its ends. */
    bool widened = (fetcher->plan->open_flags & O_DIRECT) && fetcher->run->request.dataset->indexed;
    uint64_t fetched = widened ? (uint64_t)block->request.io.result : bytes;
    if (isnan(assignment->fetched_share))
        gauge_add(fetcher->gauges, GAUGE_UNPROBED_BYTES, bytes);
    else
        gauge_add(fetcher->gauges, COUNTER_FETCHED_BYTES,
                  (uint64_t)llround(assignment->fetched_share * (double)fetched));
    histogram_add(&fetcher->read_ns, latency_ns, 1);
    read_log_bytes(&fetcher->log, assignment->epoch, bytes);

    visit_count_read(visit, clock_seconds(latency_ns));
    visit->bytes += bytes;
    for (uint64_t mark = visit->bytes * (VISIT_MARKS - 1) / extent->bytes;
         isnan(visit->marks[mark]); mark--)
        visit->marks[mark] =
            control_seconds(&fetcher->run->control, block->request.io.completed_ns);
}

static void block_fail(Lane *lane, Block *block, int64_t result)
{
    /* O_DIRECT refuses to go on from an unaligned end of file. */
    bool ended = result == 0 || (result == -EINVAL && block->filled % PAGE_BYTES != 0);
    block->failure = ended ? FAILURE_SHRANK : (int)-result;
    block->assignment->requested = assignment_end(block->assignment);
    if (block->failure == ENODEV && lane_plan(lane)->engine == &io_engine_mmap) {
        Error error = {0};
        error_record(&error, ERROR_DATA, 0,
                     "%s: this filesystem refuses mmap, as FUSE does with direct_io; use --reading "
                     "blocking --engine threads to read it without",
                     block->assignment->file->path);
        run_fail(lane->fetcher->run, &error);
    }
}

static void read_complete(Lane *lane, Block *block, uint64_t latency_ns)
{
    Fetcher *fetcher = lane->fetcher;
    Assignment *assignment = block->assignment;
    int64_t result = block->request.io.result;
    if (result > 0) {
        size_t bytes = MIN((size_t)result, block->wanted - block->filled);
        block->filled += bytes;
        read_count(fetcher, block, latency_ns, bytes);
        if (block->filled < block->wanted) {
            gauge_add(fetcher->gauges, COUNTER_SHORT_READS, 1);
            block_read(lane, block);
            return;
        }
    } else if (result == -EINTR) {
        block_read(lane, block);
        return;
    } else {
        block_fail(lane, block, result);
    }
    assignment->reads_in_flight--;
    lane->reads_in_flight--;
    fetcher->reads_in_flight--;
    if (fetcher->run->cache_limit)
        cache_limit_advanced(fetcher->run->cache_limit, (uint32_t)assignment->number,
                             &assignment->file->stored, assignment->consumed);
    assignment_finish_if_read(lane, assignment);
}

unsigned lane_complete(IoRequest *io)
{
    Request *request = (Request *)io;
    uint64_t now_ns = io->completed_ns;
    uint64_t latency_ns = request_land(request);
    if (request->of_block)
        read_complete(request->lane, (Block *)request, latency_ns);
    else
        file_complete((OpenFile *)request, latency_ns);
    read_log_send_if_due(&request->lane->fetcher->log, now_ns);
    return request->lane->number;
}

void lane_discard(IoRequest *io)
{
    request_land((Request *)io);
}

/* A request that is already slower than the mean counts with its age, which is a lower bound:
 * leaving it out would hide the very read that held the run up. Returns that age, or 0. */
static double unfinished_count(const Request *request, IoKind kind, Histogram *latency_ns)
{
    if (!request_in_flight(request) || request->io.kind != kind)
        return 0;
    uint64_t age_ns = clock_now_ns() - request->started_ns;
    if ((double)age_ns < histogram_mean(latency_ns))
        return 0;
    histogram_add(latency_ns, age_ns, 1);
    return clock_seconds(age_ns);
}

void lane_report(Lane *lane)
{
    for (Block *block = lane->blocks; block < lane->blocks + lane->block_count; block++) {
        double seconds = unfinished_count(&block->request, IO_READ, &lane->fetcher->read_ns);
        if (seconds > 0)
            visit_count_read(&block->assignment->visit, seconds);
    }
    for (uint64_t number = lane->first; number < lane->end; number++) {
        const Assignment *assignment = assignment_at(lane, number);
        unfinished_count(&assignment->own.request, IO_OPEN, &lane->fetcher->open_ns);
        if (assignment->state == ASSIGNMENT_BEGUN && assignment->visit.reads > 0)
            read_log_visit(&lane->fetcher->log, assignment->number, &assignment->visit);
    }
}

bool lane_pump(Lane *lane)
{
    while (lane->next_to_open < lane->end &&
           assignment_open(lane, assignment_at(lane, lane->next_to_open)))
        lane->next_to_open++;

    while (lane->next_to_read < lane->next_to_open) {
        Assignment *assignment = assignment_at(lane, lane->next_to_read);
        if (assignment->file->state == FILE_OPENING)
            break;
        if (assignment->requested == assignment_end(assignment) || assignment->file->open_failure) {
            lane->next_to_read++;
            continue;
        }
        if (lane->reads_in_flight == lane_plan(lane)->queue_depth ||
            lane->end_block - lane->first_block >= (assignment->at_hand ? 1 : lane->block_count))
            break;
        if (block_at(lane, lane->end_block)->holds > 0)
            return true;
        if (assignment->state == ASSIGNMENT_WAITING)
            assignment_begin(lane, assignment);
        block_begin(lane, block_at(lane, lane->end_block++), assignment);
    }
    return false;
}

bool lane_awaits_storage(const Lane *lane)
{
    return lane->in_flight > 0 || (lane->first < lane->next_to_open &&
                                   assignment_at(lane, lane->first)->file->state == FILE_OPENING);
}
