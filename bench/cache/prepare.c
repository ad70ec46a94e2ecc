/* Putting a dataset out of the page cache or into it, and checking that it worked. */
#include "cache/cache.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/watchdog.h"
#include "cache/pages.h"
#include "cache/sample.h"
#include "cache/survey.h"
#include "console/console.h"
#include "host/host.h"

#include <math.h>
#include <stdatomic.h>
#include <stdio.h>

/* The threads mostly wait for opens and reads, so their number does not follow the CPUs. */
enum { THREAD_LIMIT = 32, TASKS_MOST = 4096 };

#define TOLERATED_SHARE 0.01
#define SETTLE_NS (250 * NS_PER_MS)
#define QUIET_NS (500 * NS_PER_MS)

/* Acts on an open file, and says as pages_resident does what is cached afterwards. */
typedef bool FileAction(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes);

typedef struct {
    Selection selection;
    Survey survey;
    unsigned threads;
    uint64_t start_ns;
} Preparation;

typedef struct {
    const Preparation *job;
    const char *title;
    FileAction *action;
    size_t count;
    _Atomic uint64_t opened_bytes;
    _Atomic uint64_t resident_bytes;
    atomic_bool refused; /* the kernel would not show some file's pages */
} CachePass;

static void job_begin(Preparation *job, const Dataset *dataset, const uint32_t *shards,
                      size_t count)
{
    job->start_ns = clock_now_ns();
    job->selection = (Selection){dataset, shards, shards ? count : dataset->shard_count, 0};
    for (size_t i = 0; i < job->selection.count; i++)
        job->selection.bytes += dataset_shard_bytes(dataset, selection_shard(&job->selection, i));
    uint64_t descriptors = host_open_files_available() / 2;
    job->threads = (unsigned)MAX(MIN(descriptors, (uint64_t)THREAD_LIMIT), 1);
    survey_take(dataset, NULL, &job->survey);
}

/* Neighbours in a large dataset go to one thread, which finds their folder in its core's cache. */
static size_t files_per_task(const CachePass *pass)
{
    return 1 + pass->count / TASKS_MOST;
}

static bool pass_visit(void *context, size_t task, unsigned thread, Error *error)
{
    CachePass *pass = context;
    const Selection *selection = &pass->job->selection;
    size_t first = task * files_per_task(pass);
    if (thread == 0 && clock_now_ns() - pass->job->start_ns > QUIET_NS)
        console_progress("%s: %s of %s files", pass->title, units_count((double)first).text,
                         units_count((double)pass->count).text);
    uint64_t opened_bytes = 0;
    uint64_t all_resident_bytes = 0;
    for (size_t i = first; i < MIN(first + files_per_task(pass), pass->count); i++) {
        if (!interrupt_check(error) || !watchdog_check(error))
            return false;
        uint32_t shard = selection_shard(selection, i);
        char path[PATH_MAX];
        StoreFile file = pages_open(selection->dataset, shard, path);
        if (!file.is_open)
            continue;
        uint64_t file_bytes = dataset_shard_bytes(selection->dataset, shard);
        uint64_t resident_bytes = 0;
        if (!pass->action(&file, file_bytes, &resident_bytes))
            pass->refused = true;
        store_close(&file);
        opened_bytes += file_bytes;
        all_resident_bytes += resident_bytes;
    }
    pass->opened_bytes += opened_bytes;
    pass->resident_bytes += all_resident_bytes;
    return interrupt_check(error);
}

static bool pass_run(CachePass *pass, Error *error)
{
    bool done = parallel_for(divide_up(pass->count, files_per_task(pass)), pass->job->threads,
                             pass_visit, pass, error);
    console_progress_clear();
    return done;
}

/* Acts on every file, and finds the share of the bytes that is then cached. */
static bool job_measure(const Preparation *job, const char *title, FileAction *action,
                        double *share, Error *error)
{
    CachePass pass = {.job = job, .title = title, .action = action, .count = job->selection.count};
    *share = NAN;
    if (!pass_run(&pass, error))
        return false;
    if (job->survey.hidden_cache)
        return true;
    if (pass.refused)
        return !survey_allows(&job->survey, CACHE_METHOD_ACCOUNTING) ||
               sample_resident_share(&job->selection, job->threads, share, error);
    if (pass.opened_bytes > 0)
        *share = (double)pass.resident_bytes / (double)pass.opened_bytes;
    return true;
}

static void note_unchecked(const Preparation *job, const char *what, CacheState *state)
{
    snprintf(state->note, sizeof state->note, "%s could not be checked: %.200s.", what,
             job->survey.methods == 0
                 ? job->survey.obstacle
                 : "the files cannot be opened, or the kernel shows their pages only to the owner");
}

static bool file_sync_and_evict(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes)
{
    store_sync(file);
    return pages_evict(file, file_bytes, resident_bytes);
}

/* Where cachestat can be believed, a file that is not cached costs that one call. */
static bool file_evict_if_cached(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes)
{
    bool known = pages_count(file, file_bytes, resident_bytes);
    if (known && *resident_bytes > 0) {
        pages_drop(file, 0, 0);
        known = pages_count(file, file_bytes, resident_bytes);
    }
    return (known && *resident_bytes == 0) || pages_evict(file, file_bytes, resident_bytes);
}

static void note_eviction(const Preparation *job, CacheState *state)
{
    if (*job->survey.in_memory)
        snprintf(state->note, sizeof state->note,
                 "Files on %s live in memory and cannot be evicted. To measure storage, put the "
                 "dataset on it.",
                 job->survey.in_memory);
    else if (isnan(state->resident_share))
        note_unchecked(job, "Eviction", state);
    else if (state->resident_share > TOLERATED_SHARE)
        snprintf(state->note, sizeof state->note,
                 "%s of the dataset is still cached after eviction. Another process may be reading "
                 "or mapping it; stop that, or try --cache direct.",
                 units_percent(state->resident_share).text);
}

/* Pages stay that were still being read or written, or are dirty where only fdatasync reaches
 * them. So it tries again after a pause, for as long as that helps. */
static bool job_evict(const Preparation *job, double *share, Error *error)
{
    static const char title[] = "Evicting the dataset from the page cache";
    bool countable = job->survey.methods != 0 && !job->survey.needs_mapping;
    if (!job_measure(job, title, countable ? file_evict_if_cached : pages_evict, share, error))
        return false;
    for (double before = INFINITY; *share > TOLERATED_SHARE && *share < 0.9 * before;) {
        before = *share;
        clock_sleep_until(clock_now_ns() + SETTLE_NS);
        if (!job_measure(job, title, file_sync_and_evict, share, error))
            return false;
    }
    return true;
}

bool cache_evict(const Dataset *dataset, CacheState *state, Error *error)
{
    *state = (CacheState){.resident_share = 1};
    Preparation job;
    job_begin(&job, dataset, NULL, 0);
    if (job.survey.objects) {
        state->resident_share = 0;
        return true;
    }
    bool done = survey_allows(&job.survey, CACHE_METHOD_MEMORY) ||
                job_evict(&job, &state->resident_share, error);
    if (done)
        note_eviction(&job, state);
    state->seconds = clock_seconds(clock_now_ns() - job.start_ns);
    return done;
}

static bool file_load(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes)
{
    bool known = pages_resident(file, file_bytes, resident_bytes);
    if (!known || *resident_bytes < file_bytes)
        pages_read(file, 0, file_bytes);
    return known;
}

/* Reading on, once memory is full, would only push out what was read before. */
static size_t files_that_fit(const Selection *selection, double room_bytes)
{
    size_t count = 0;
    for (double bytes = 0; count < selection->count && !(bytes > room_bytes); count++)
        bytes += (double)dataset_shard_bytes(selection->dataset, selection_shard(selection, count));
    return count;
}

static void note_loading(const Preparation *job, double room_bytes, CacheState *state)
{
    double bytes = (double)job->selection.bytes;
    if (state->resident_share >= 1 - TOLERATED_SHARE || bytes == 0)
        return;
    if (bytes > room_bytes)
        snprintf(state->note, sizeof state->note,
                 "The dataset does not fit in memory: it has %s, and %s is available for the page "
                 "cache. Only a part of it is warm.",
                 units_bytes(bytes).text, units_bytes(room_bytes).text);
    else if (isnan(state->resident_share))
        note_unchecked(job, "Loading", state);
    else
        snprintf(state->note, sizeof state->note,
                 "%s of the dataset stayed cached after loading. Memory is short, or the "
                 "filesystem keeps no pages between opens, as FUSE without keep_cache.",
                 units_percent(state->resident_share).text);
}

bool cache_measure(const Dataset *dataset, double *share, Error *error)
{
    Preparation job;
    job_begin(&job, dataset, NULL, 0);
    return job_measure(&job, "Checking the page cache", pages_resident, share, error);
}

bool cache_load(const Dataset *dataset, const uint32_t *shards, size_t count, CacheState *state,
                Error *error)
{
    *state = (CacheState){.resident_share = 1};
    Preparation job;
    job_begin(&job, dataset, shards, count);
    double room_bytes = host_memory_available_bytes();
    CachePass pass = {.job = &job,
                      .title = "Loading the dataset into the page cache",
                      .action = file_load,
                      .count = files_that_fit(&job.selection, room_bytes)};
    bool done =
        survey_allows(&job.survey, CACHE_METHOD_MEMORY) ||
        (pass_run(&pass, error) && job_measure(&job, "Checking the page cache", pages_resident,
                                               &state->resident_share, error));
    if (done)
        note_loading(&job, room_bytes, state);
    state->seconds = clock_seconds(clock_now_ns() - job.start_ns);
    return done;
}
