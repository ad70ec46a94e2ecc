/* The storage's side of a lane: opening, reading and closing. */
#include "pipeline/read/lane_state.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pages.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static bool lane_is_direct(const Lane *lane)
{
    return lane->fetcher->run->workload.read.cache == CACHE_DIRECT;
}

Lane *lane_create(Fetcher *fetcher, unsigned shard_capacity, unsigned number)
{
    const Plan *plan = fetcher->plan;
    Lane *lane = calloc(1, sizeof *lane);
    if (!lane)
        return NULL;
    *lane = (Lane){
        .fetcher = fetcher,
        .number = number,
        .files = calloc(shard_capacity, sizeof(ShardFile)),
        .memory = pages_map(plan->blocks * plan->read_bytes),
        .blocks = calloc(plan->blocks, sizeof(Block)),
        .block_count = plan->blocks,
    };
    if (!lane->files || !lane->memory || !lane->blocks) {
        lane_destroy(lane);
        return NULL;
    }
    pages_touch(lane->memory, plan->blocks * plan->read_bytes);
    lane->file_capacity = shard_capacity;
    for (unsigned i = 0; i < shard_capacity; i++) {
        lane->files[i].request.lane = lane;
        lane->files[i].descriptor = -1;
    }
    for (unsigned i = 0; i < plan->blocks; i++) {
        lane->blocks[i].request.lane = lane;
        lane->blocks[i].data = lane->memory + i * plan->read_bytes;
    }
    return lane;
}

void lane_destroy(Lane *lane)
{
    if (!lane)
        return;
    for (unsigned i = 0; i < lane->file_capacity; i++) {
        if (lane->files[i].descriptor >= 0)
            close(lane->files[i].descriptor);
    }
    pages_unmap(lane->memory, lane->block_count * lane_plan(lane)->read_bytes);
    free(lane->files);
    free(lane->blocks);
    free(lane);
}

static void request_submit(Request *request, const ShardFile *file)
{
    Fetcher *fetcher = request->lane->fetcher;
    atomic_store_explicit(&request->kind, request->io.kind, memory_order_relaxed);
    atomic_store_explicit(&request->shard, file->visit.shard, memory_order_relaxed);
    atomic_store_explicit(&request->offset, request->io.offset, memory_order_relaxed);
    atomic_store_explicit(&request->started_ns, clock_now_ns(), memory_order_release);
    request->lane->in_flight++;
    fetcher->in_flight++;
    fetcher->plan->engine->submit(fetcher->engine, &request->io);
}

/* Returns its latency. */
static uint64_t request_land(Request *request)
{
    uint64_t started_ns = atomic_load_explicit(&request->started_ns, memory_order_relaxed);
    atomic_store_explicit(&request->started_ns, 0, memory_order_relaxed);
    request->lane->in_flight--;
    request->lane->fetcher->in_flight--;
    return request->io.completed_ns - started_ns;
}

bool lane_has_room(const Lane *lane)
{
    return lane->end_file - lane->first_file < lane->file_capacity;
}

void lane_assign(Lane *lane, uint32_t shard, uint64_t epoch)
{
    const Dataset *dataset = lane->fetcher->run->request.dataset;
    ShardFile *file = file_at(lane, lane->end_file++);
    file->state = FILE_ASSIGNED;
    file->open_failure = 0;
    file->epoch = epoch;
    file->bytes = dataset_shard_bytes(dataset, shard);
    file->requested_bytes = 0;
    file->consumed_bytes = 0;
    file->visit = (Visit){.shard = shard, .epoch = (uint32_t)epoch};
    for (size_t i = 0; i < VISIT_MARKS; i++)
        file->visit.marks[i] = NAN;
    dataset_shard_path(dataset, shard, file->path);
}

static void file_open(Lane *lane, ShardFile *file)
{
    file->state = FILE_OPENING;
    file->request.io = (IoRequest){
        .kind = IO_OPEN,
        .path = file->path,
        .open_flags = O_RDONLY | O_CLOEXEC | (lane_is_direct(lane) ? O_DIRECT : 0),
    };
    request_submit(&file->request, file);
}

void lane_close_if_read(Lane *lane, ShardFile *file)
{
    if (file->state != FILE_READING || file->requested_bytes < file->bytes || file->reads_in_flight)
        return;
    RunContext *run = lane->fetcher->run;
    recorder_visit(run->recorder, &file->visit);
    if (run->cache_limit)
        cache_limit_closed(run->cache_limit, file->visit.shard, file->descriptor);
    file->state = FILE_DONE;
    file->request.io = (IoRequest){.kind = IO_CLOSE, .descriptor = file->descriptor};
    file->descriptor = -1;
    request_submit(&file->request, file);
}

/* The share of the file's bytes that reading it will fetch. Where the kernel's accounting gives
 * that, it is not used. */
static double file_fetched_share(const RunContext *run, const ShardFile *file, bool shared)
{
    uint64_t resident_bytes;
    if (run->cache_method == CACHE_METHOD_MEMORY || file->bytes == 0)
        return 0;
    if (run->cache_method != CACHE_METHOD_RESIDENCY)
        return 1;
    if (shared) /* what it lacks was charged to the loader that opened it first */
        return 0;
    if (!cache_resident_bytes(file->descriptor, file->bytes, &resident_bytes))
        return NAN;
    return 1 - (double)resident_bytes / (double)file->bytes;
}

/* These are no fault of one file, so skipping it would not help. */
static void open_failure_check(Lane *lane, const ShardFile *file)
{
    Error error = {0};
    if (file->open_failure == EINVAL && lane_is_direct(lane))
        error_record(&error, ERROR_DATA, 0,
                     "%s: this filesystem refuses O_DIRECT; use --cache cold", file->path);
    if (file->open_failure == EMFILE || file->open_failure == ENFILE)
        error_record(&error, ERROR_DATA, 0,
                     "%s: too many files are open; raise ulimit -n or lower --open-ahead",
                     file->path);
    if (error.kind != ERROR_NONE)
        run_fail(lane->fetcher->run, &error);
}

static void open_complete(Lane *lane, ShardFile *file, uint64_t latency_ns)
{
    Fetcher *fetcher = lane->fetcher;
    RunContext *run = fetcher->run;
    if (file->request.io.result < 0) {
        file->state = FILE_DONE;
        file->open_failure = (int)-file->request.io.result;
        file->requested_bytes = file->bytes;
        open_failure_check(lane, file);
        return;
    }
    file->state = FILE_READING;
    file->descriptor = (int)file->request.io.result;
    file->visit.open_seconds = clock_seconds(latency_ns);
    histogram_add(&fetcher->open_ns, latency_ns, 1);
    gauge_add(fetcher->gauges, COUNTER_OPENS, 1);
    bool shared = recorder_shard_opened(run->recorder, file->visit.shard, file->epoch);
    if (run->cache_limit)
        cache_limit_opened(run->cache_limit, file->visit.shard, file->descriptor);
    file->fetched_share = file_fetched_share(run, file, shared);
    lane_close_if_read(lane, file);
}

static void block_read(Lane *lane, Block *block)
{
    size_t size = lane_is_direct(lane) ? round_up(block->wanted, PAGE_BYTES) : block->wanted;
    block->request.io = (IoRequest){
        .kind = IO_READ,
        .descriptor = block->file->descriptor,
        .buffer = block->data + block->filled,
        .size = size - block->filled,
        .offset = block->offset + block->filled,
    };
    request_submit(&block->request, block->file);
}

static void block_begin(Lane *lane, Block *block, ShardFile *file)
{
    Fetcher *fetcher = lane->fetcher;
    if (file->requested_bytes == 0)
        file->visit.marks[0] = control_seconds(&fetcher->run->control, clock_now_ns());
    block->file = file;
    block->offset = file->requested_bytes;
    block->wanted = MIN(lane_plan(lane)->read_bytes, file->bytes - block->offset);
    block->filled = 0;
    block->failure = 0;
    file->requested_bytes += block->wanted;
    file->reads_in_flight++;
    lane->reads_in_flight++;
    if (++fetcher->reads_in_flight > fetcher->most_reads_in_flight)
        fetcher->most_reads_in_flight = fetcher->reads_in_flight;
    block_read(lane, block);
}

static void read_count(Fetcher *fetcher, Block *block, size_t bytes, uint64_t latency_ns)
{
    ShardFile *file = block->file;
    Visit *visit = &file->visit;
    gauge_add(fetcher->gauges, COUNTER_READS, 1);
    gauge_add(fetcher->gauges, COUNTER_READ_TIME, latency_ns);
    gauge_add(fetcher->gauges, COUNTER_BYTES, bytes);
    gauge_add(fetcher->gauges, GAUGE_PAGED_BYTES,
              round_up(visit->bytes + bytes, PAGE_BYTES) - round_up(visit->bytes, PAGE_BYTES));
    if (isnan(file->fetched_share))
        gauge_add(fetcher->gauges, GAUGE_UNPROBED_BYTES, bytes);
    else
        gauge_add(fetcher->gauges, COUNTER_FETCHED_BYTES,
                  (uint64_t)llround(file->fetched_share * (double)bytes));
    histogram_add(&fetcher->read_ns, latency_ns, 1);
    recorder_bytes_read(fetcher->run->recorder, file->epoch, bytes);

    visit_count_read(visit, clock_seconds(latency_ns));
    visit->bytes += bytes;
    for (uint64_t mark = visit->bytes * (VISIT_MARKS - 1) / file->bytes; isnan(visit->marks[mark]);
         mark--)
        visit->marks[mark] =
            control_seconds(&fetcher->run->control, block->request.io.completed_ns);
}

static void read_complete(Lane *lane, Block *block, uint64_t latency_ns)
{
    Fetcher *fetcher = lane->fetcher;
    ShardFile *file = block->file;
    int64_t result = block->request.io.result;
    if (result > 0) {
        size_t bytes = MIN((size_t)result, block->wanted - block->filled);
        block->filled += bytes;
        read_count(fetcher, block, bytes, latency_ns);
        if (block->filled < block->wanted) {
            gauge_add(fetcher->gauges, COUNTER_SHORT_READS, 1);
            block_read(lane, block);
            return;
        }
    } else if (result == -EINTR) {
        block_read(lane, block);
        return;
    } else {
        /* O_DIRECT refuses to go on from an unaligned end of file. */
        bool ended = result == 0 || (result == -EINVAL && block->filled % PAGE_BYTES != 0);
        block->failure = ended ? FAILURE_SHRANK : (int)-result;
        file->requested_bytes = file->bytes;
    }
    file->reads_in_flight--;
    lane->reads_in_flight--;
    fetcher->reads_in_flight--;
    if (fetcher->run->cache_limit)
        cache_limit_advanced(fetcher->run->cache_limit, file->visit.shard, file->descriptor,
                             file->consumed_bytes);
    lane_close_if_read(lane, file);
}

unsigned lane_complete(IoRequest *io)
{
    Request *request = (Request *)io;
    uint64_t latency_ns = request_land(request);
    if (io->kind == IO_OPEN)
        open_complete(request->lane, (ShardFile *)request, latency_ns);
    else if (io->kind == IO_READ)
        read_complete(request->lane, (Block *)request, latency_ns);
    return request->lane->number;
}

void lane_discard(IoRequest *io)
{
    request_land((Request *)io);
    if (io->kind == IO_OPEN && io->result >= 0)
        ((ShardFile *)io)->descriptor = (int)io->result;
}

/* A request that is already slower than the mean counts with its age, which is a lower bound:
 * leaving it out would hide the very read that held the run up. Returns that age, or 0. */
static double unfinished_count(const Request *request, IoKind kind, Histogram *latency_ns)
{
    if (!request_in_flight(request) || request->kind != kind)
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
            visit_count_read(&block->file->visit, seconds);
    }
    for (uint64_t number = lane->first_file; number < lane->end_file; number++) {
        const ShardFile *file = file_at(lane, number);
        unfinished_count(&file->request, IO_OPEN, &lane->fetcher->open_ns);
        if (file->state == FILE_READING && file->visit.reads > 0)
            recorder_visit(lane->fetcher->run->recorder, &file->visit);
    }
}

bool lane_pump(Lane *lane)
{
    while (lane->file_to_open < lane->end_file &&
           !request_in_flight(&file_at(lane, lane->file_to_open)->request))
        file_open(lane, file_at(lane, lane->file_to_open++));

    while (lane->file_to_read < lane->file_to_open) {
        ShardFile *file = file_at(lane, lane->file_to_read);
        if (file->state == FILE_OPENING)
            break;
        if (file->requested_bytes == file->bytes) {
            lane->file_to_read++;
            continue;
        }
        if (lane->reads_in_flight == lane_plan(lane)->queue_depth ||
            lane->end_block - lane->first_block == lane->block_count)
            break;
        if (block_at(lane, lane->end_block)->holds > 0)
            return true;
        block_begin(lane, block_at(lane, lane->end_block++), file);
    }
    return false;
}

bool lane_awaits_storage(const Lane *lane)
{
    return lane->in_flight > 0;
}

static void request_compare(const Request *request, PendingRequest *oldest)
{
    uint64_t started_ns = request->started_ns;
    if (started_ns != 0 && started_ns < oldest->started_ns)
        *oldest = (PendingRequest){started_ns, request->kind, request->shard, request->offset};
}

void lane_find_oldest(const Lane *lane, PendingRequest *oldest)
{
    for (unsigned i = 0; i < lane->file_capacity; i++)
        request_compare(&lane->files[i].request, oldest);
    for (unsigned i = 0; i < lane->block_count; i++)
        request_compare(&lane->blocks[i].request, oldest);
}
