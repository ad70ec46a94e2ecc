/* A lane's files. A whole shard is opened for its one reading. A file of many extents stays open,
 * as a loader's does, for as many files as the limit on descriptors allows. */
#include "pipeline/read/lane_state.h"

#include "base/clock.h"

#include <assert.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

bool fetcher_prepare(Fetcher *fetcher, Error *error)
{
    const Plan *plan = fetcher->plan;
    fetcher->log.recorder = fetcher->run->recorder;
    if (plan->kept_files > 0) {
        fetcher->kept_files =
            calloc(fetcher->run->request.dataset->shard_count, sizeof(OpenFile *));
        if (!fetcher->kept_files)
            return error_no_memory(error);
    }
    fetcher->queue = store_queue_create(plan->engine, &plan->io, error);
    return fetcher->queue != NULL;
}

void fetcher_close_files(Fetcher *fetcher)
{
    assert(fetcher->in_flight == 0);
    for (uint32_t shard = 0; fetcher->kept_count > 0; shard++) {
        OpenFile *file = fetcher->kept_files[shard];
        if (!file)
            continue;
        store_close(&file->stored);
        free(file);
        fetcher->kept_files[shard] = NULL;
        fetcher->kept_count--;
    }
}

void fetcher_free(Fetcher *fetcher)
{
    free(fetcher->kept_files);
}

void lane_close_files(Lane *lane)
{
    for (unsigned i = 0; lane && i < lane->capacity; i++)
        store_close(&lane->assignments[i].own.stored);
}

static void file_open(Lane *lane, OpenFile *file, uint32_t shard)
{
    file->state = FILE_OPENING;
    file->open_failure = 0;
    file->stored = dataset_shard_file(lane->fetcher->run->request.dataset, shard, file->path);
    file->request = (Request){
        .io = {.kind = IO_OPEN, .file = &file->stored, .open_flags = lane_plan(lane)->open_flags},
        .lane = lane,
    };
    request_submit(&file->request);
}

/* NULL where no more can be kept. */
static OpenFile *file_keep(Lane *lane, uint32_t shard, const char *path)
{
    Fetcher *fetcher = lane->fetcher;
    size_t path_bytes = strlen(path) + 1;
    OpenFile *file = fetcher->kept_files && fetcher->kept_count < fetcher->plan->kept_files
                         ? calloc(1, sizeof *file + path_bytes)
                         : NULL;
    if (!file)
        return NULL;
    file->path = memcpy(file + 1, path, path_bytes);
    fetcher->kept_files[shard] = file;
    fetcher->kept_count++;
    return file;
}

bool assignment_open(Lane *lane, Assignment *assignment)
{
    const Fetcher *fetcher = lane->fetcher;
    uint32_t shard = assignment->extent.shard;
    assignment->file = fetcher->kept_files ? fetcher->kept_files[shard] : NULL;
    if (assignment->file)
        return true;
    OpenFile *own = &assignment->own;
    if (own->state != FILE_CLOSED)
        return false;
    dataset_shard_path(fetcher->run->request.dataset, shard, own->path);
    OpenFile *kept = file_keep(lane, shard, own->path);
    assignment->file = kept ? kept : own;
    file_open(lane, assignment->file, shard);
    return true;
}

/* The share of the extent's bytes that reading it will fetch. Where the kernel's accounting gives
 * that, it is not used. */
static double fetched_share(const Fetcher *fetcher, const Assignment *assignment, bool shared)
{
    const RunContext *run = fetcher->run;
    const Extent *extent = &assignment->extent;
    if (run->cache_method == CACHE_METHOD_MEMORY || extent->bytes == 0)
        return 0;
    if (run->cache_method != CACHE_METHOD_RESIDENCY)
        return 1;
    if (shared) /* what it lacks was charged to the loader that began it first */
        return 0;
    /* Of a file that began cold, what is cached came in with other extents, during this epoch. */
    if (run->request.dataset->indexed && run->began_cold && assignment->epoch == run->first_epoch &&
        fetcher->plan->order.split)
        return 1;
    return 1 - cache_resident_share(&assignment->file->stored, run->cache_probe_maps,
                                    extent->offset, extent->bytes);
}

static bool is_at_hand(const Fetcher *fetcher, const Assignment *assignment)
{
    const Plan *plan = fetcher->plan;
    const Extent *extent = &assignment->extent;
    return plan->workers_read && !plan->blocking && !(plan->open_flags & O_DIRECT) &&
           !fetcher->run->cache_limit && extent->bytes > 2 * plan->read_bytes &&
           cache_resident_share(&assignment->file->stored, false, extent->offset, extent->bytes) >=
               1;
}

void assignment_begin(Lane *lane, Assignment *assignment)
{
    assert(assignment->state == ASSIGNMENT_WAITING && assignment->file->state == FILE_OPEN);
    RunContext *run = lane->fetcher->run;
    assignment->state = ASSIGNMENT_BEGUN;
    bool shared = read_log_begin(&lane->fetcher->log, assignment->number, assignment->extent.bytes,
                                 assignment->epoch);
    if (run->cache_limit)
        cache_limit_opened(run->cache_limit, (uint32_t)assignment->number,
                           &assignment->file->stored);
    assignment->fetched_share = fetched_share(lane->fetcher, assignment, shared);
    assignment->at_hand = is_at_hand(lane->fetcher, assignment);
}

static void file_close(OpenFile *file)
{
    file->request.io = (IoRequest){.kind = IO_CLOSE, .file = &file->stored};
    request_submit(&file->request);
}

void assignment_finish_if_read(Lane *lane, Assignment *assignment)
{
    if (assignment->state != ASSIGNMENT_BEGUN ||
        assignment->requested < assignment_end(assignment) || assignment->reads_in_flight > 0)
        return;
    RunContext *run = lane->fetcher->run;
    OpenFile *file = assignment->file;
    assignment->state = ASSIGNMENT_FINISHED;
    read_log_visit(&lane->fetcher->log, assignment->number, &assignment->visit);
    if (run->cache_limit)
        cache_limit_closed(run->cache_limit, (uint32_t)assignment->number, &file->stored);
    if (!file->owner)
        return;
    file->state = FILE_CLOSING;
    if (!lane_plan(lane)->loader_reads.find_end) {
        file_close(file);
        return;
    }
    /* Without a page cache, this read of nothing is a round trip like any other. */
    file->request.io = (IoRequest){.kind = IO_READ,
                                   .file = &file->stored,
                                   .buffer = lane_spare_page(lane),
                                   .size = STORE_ALIGNMENT,
                                   .offset = assignment_end(assignment)};
    request_submit(&file->request);
}

/* These are no fault of one file, so skipping it would not help. */
static void open_failure_check(const Fetcher *fetcher, const OpenFile *file)
{
    Error error = {0};
    if (file->open_failure == EINVAL && (fetcher->plan->open_flags & O_DIRECT))
        error_record(&error, ERROR_DATA, 0,
                     "%s: this filesystem refuses O_DIRECT; use --cache cold", file->path);
    if (file->open_failure == EMFILE || file->open_failure == ENFILE)
        error_record(&error, ERROR_DATA, 0,
                     "%s: too many files are open; raise ulimit -n or lower --open-ahead",
                     file->path);
    if (error.kind != ERROR_NONE)
        run_fail(fetcher->run, &error);
}

static void open_complete(OpenFile *file, uint64_t latency_ns)
{
    Lane *lane = file->request.lane;
    Fetcher *fetcher = lane->fetcher;
    if (file->request.io.result < 0) {
        file->state = FILE_CLOSED;
        file->open_failure = (int)-file->request.io.result;
        open_failure_check(fetcher, file);
        return;
    }
    file->state = FILE_OPEN;
    histogram_add(&fetcher->open_ns, latency_ns, 1);
    gauge_add(fetcher->gauges, COUNTER_OPENS, 1);
    if (!file->owner)
        return;
    file->owner->visit.open_seconds = clock_seconds(latency_ns);
    assignment_begin(lane, file->owner);
    assignment_finish_if_read(lane, file->owner);
}

void file_complete(OpenFile *file, uint64_t latency_ns)
{
    if (file->request.io.kind == IO_OPEN)
        open_complete(file, latency_ns);
    else if (file->request.io.kind == IO_READ)
        file_close(file);
    else
        file->state = FILE_CLOSED;
}
