#include "pipeline/setup.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "meter/machine.h"
#include "store/probe.h"

#include <math.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* NFS opens a file without a round trip while it holds a delegation, as it may for the few that
 * were looked into. */
enum { PROBED_FILES = 6 };

/* Below this, the pages at a sample's two ends add more than 5% to it. */
#define SMALL_SAMPLE_BYTES (80 * KIB)

typedef struct {
    const Dataset *dataset;
    bool direct;
    bool queued;
    char first_path[PATH_MAX];
    uint64_t block_bytes;
    MountHabits habits;
} Mounts;

static void mounts_probe(void *context)
{
    Mounts *mounts = context;
    const Dataset *dataset = mounts->dataset;
    StoreStatus status;
    if (store_abilities(mounts->first_path)->page_cache &&
        store_stat(mounts->first_path, &status) == 0)
        mounts->block_bytes = status.block_bytes;
    size_t devices = dataset_device_count(dataset);
    size_t spread = MIN(PROBED_FILES, dataset->shard_count);
    for (size_t i = 0; mounts->queued && i < (devices > 1 ? devices : spread); i++) {
        char path[PATH_MAX];
        dataset_shard_path(dataset,
                           devices > 1
                               ? dataset_device_shard(dataset, i)
                               : (uint32_t)((2 * i + 1) * dataset->shard_count / spread / 2),
                           path);
        if (store_abilities(path)->page_cache &&
            probe_file(path, O_RDONLY | (mounts->direct ? O_DIRECT : 0), &mounts->habits) &&
            devices == 1)
            return;
    }
}

/* The trials of a study read the same files in the same way, so the last answer is kept. */
static const Mounts *mounts_know(const RunRequest *request, Error *error)
{
    static Mounts known;
    static bool complete;
    Mounts asked = {.dataset = request->dataset,
                    .direct = request->workload->read.cache == CACHE_DIRECT,
                    .queued = !plan_is_blocking(request)};
    dataset_shard_path(request->dataset, 0, asked.first_path);
    if (!complete || known.direct != asked.direct || known.queued != asked.queued ||
        strcmp(known.first_path, asked.first_path) != 0) {
        known = asked;
        complete = watchdog_run(mounts_probe, &known);
    }
    if (!complete && watchdog_check(error))
        interrupt_check(error);
    return complete ? &known : NULL;
}

static bool uring_works(IoSettings settings, Error *refusal)
{
    void *trial = io_engine_uring.create(&settings, refusal);
    if (trial)
        io_engine_uring.destroy(trial);
    return trial != NULL;
}

static bool engine_refuse(const Error *refusal, Error *error)
{
    return error_set(error, ERROR_DATA, "%s; use --engine threads", refusal->message);
}

bool setup_check_engine(EngineChoice choice, Error *error)
{
    Error refusal = {0};
    return choice != ENGINE_URING || uring_works((IoSettings){.capacity = 1}, &refusal) ||
           engine_refuse(&refusal, error);
}

static MappingAdvice advice_choose(const RunRequest *request)
{
    static const MappingAdvice advice[] = {
        [MADVISE_AUTO] = MAPPING_NORMAL,        [MADVISE_NORMAL] = MAPPING_NORMAL,
        [MADVISE_RANDOM] = MAPPING_RANDOM,      [MADVISE_SEQUENTIAL] = MAPPING_SEQUENTIAL,
        [MADVISE_WILLNEED] = MAPPING_WILL_NEED,
    };
    Madvise choice = request->workload->read.madvise;
    return choice == MADVISE_AUTO && format_get(request->dataset->container.kind)->mapped
               ? MAPPING_RANDOM
               : advice[choice];
}

static bool engine_choose(const RunRequest *request, const char *path, Plan *plan,
                          Measurement *measurement, Error *error)
{
    EngineChoice choice = request->workload->read.engine;
    if (plan_is_mapped(request)) {
        plan->engine = &io_engine_mmap;
        plan->io.advice = advice_choose(request);
        return store_abilities(path)->mapping ||
               error_set(error, ERROR_USAGE,
                         "%s: an object cannot be mapped into memory; leave out --engine mmap",
                         path);
    }
    plan->engine = choice == ENGINE_THREADS ? &io_engine_threads : &io_engine_pread;
    if (choice == ENGINE_THREADS || (choice == ENGINE_AUTO && plan->blocking))
        return true;
    plan->engine = store_engine(path);
    if (plan->engine)
        return choice == ENGINE_AUTO ||
               error_set(error, ERROR_USAGE, "%s: io_uring cannot read objects; leave out --engine",
                         path);
    plan->engine = &io_engine_threads;
    Error refusal = {0};
    if (uring_works(plan->io, &refusal)) {
        plan->engine = &io_engine_uring;
        return true;
    }
    if (choice == ENGINE_URING)
        return engine_refuse(&refusal, error);
    snprintf(measurement->setup.engine_reason, NOTE_BYTES, "%.*s", NOTE_BYTES - 1, refusal.message);
    measurement_note(measurement, "The threads engine ran, because %s.", refusal.message);
    return true;
}

/* Each process has checked its own need against all that the host has. */
static bool neighbours_fit(unsigned ranks, const Plan *plan, Error *error)
{
    double available_bytes = host_memory_available_bytes();
    /* A cgroup's limit may be this rank's alone, so only the machine's is sure to be shared. */
    double machine_bytes = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if (host_memory_bytes() < machine_bytes)
        available_bytes = machine_bytes;
    if (ranks <= 1 || !(ranks * plan->memory_bytes > available_bytes))
        return true;
    return error_set(error, ERROR_USAGE,
                     "the %u ranks on this host need about %s of memory each, and %s is "
                     "available; start fewer on each host, or lower --shuffle-buffer or "
                     "--batch-size",
                     ranks, units_bytes(plan->memory_bytes).text,
                     units_bytes(available_bytes).text);
}

static ReadingSetup reading_describe(const RunRequest *request, const Plan *plan,
                                     const MountHabits *habits)
{
    const Dataset *dataset = request->dataset;
    bool scattered = dataset->indexed && dataset->access == ACCESS_RANDOM;
    bool reads_around = plan_is_mapped(request) && advice_choose(request) != MAPPING_RANDOM &&
                        advice_choose(request) != MAPPING_WILL_NEED;
    return (ReadingSetup){
        .known = true,
        .blocking = plan->blocking,
        .opens_wait = habits->opens_wait,
        .reads_wait = habits->reads_wait,
        .needs_order = habits->needs_order,
        .disordered =
            habits->needs_order && plan->queue_depth > 1 && dataset->access == ACCESS_STREAM,
        .sample_tokens = dataset->format.token_bytes ? (double)dataset->format.sequence_length : 0,
        .scattered_bytes = scattered ? (double)dataset->total_bytes : 0,
        .overfetching =
            scattered && (reads_around || dataset->mean_record_bytes < SMALL_SAMPLE_BYTES),
    };
}

/* What only files can do is refused, so that no result claims it of objects. */
static bool store_suits(const RunRequest *request, Error *error)
{
    const Dataset *dataset = request->dataset;
    const ReadSettings *read = &request->workload->read;
    char path[PATH_MAX];
    const Store *first = dataset_shard_file(dataset, 0, path).store;
    for (size_t i = 0; i < dataset_device_count(dataset); i++)
        if (dataset_shard_file(dataset, dataset_device_shard(dataset, i), path).store != first)
            return error_set(error, ERROR_USAGE,
                             "a dataset is either files or objects; measure "
                             "each, and `feedbench compare` the results");
    const StoreAbilities *abilities = store_abilities(path);
    const char *flag = read->cache == CACHE_DIRECT && !abilities->direct
                           ? "--cache direct (O_DIRECT)"
                       : abilities->page_cache       ? NULL
                       : read->cache == CACHE_WARM   ? "--cache warm"
                       : read->cache_limit_bytes > 0 ? "--cache-limit"
                                                     : NULL;
    return !flag ||
           error_set(error, ERROR_USAGE,
                     "%s cannot apply to objects, which never pass through the page cache", flag);
}

bool setup_make(const RunRequest *request, Plan *plan, Measurement *measurement, Error *error)
{
    const Workload *workload = request->workload;
    const Mounts *mounts = store_suits(request, error) ? mounts_know(request, error) : NULL;
    if (!mounts)
        return false;
    bool disorder_hurts = mounts->habits.needs_order && workload->read.queue_depth > 1 &&
                          request->dataset->access == ACCESS_STREAM;
    Allowance allowance = {topology_usable_cpus(request->topology),
                           host_memory_available_bytes(),
                           host_open_files_available(),
                           mounts->block_bytes,
                           disorder_hurts && workload->read.engine == ENGINE_AUTO,
                           mounts->habits.opens_wait || mounts->habits.reads_wait ||
                               !store_abilities(mounts->first_path)->page_cache};
    if (!plan_run(request, &allowance, plan, measurement, error) ||
        !neighbours_fit(request->host_ranks, plan, error))
        return false;
    if (allowance.needs_order)
        measurement_note(measurement,
                         "This mount streams each file, and a read out of order holds it up. So "
                         "one read was in flight in each file, whatever --queue-depth says; "
                         "--interleave reads more files at once.");
    if (plan->blocking && workload->batch.workers == WORKERS_AUTO)
        measurement_note(
            measurement,
            "With blocking reads, feedbench's workers cannot come and go, so --workers auto ran "
            "%u. `feedbench sweep` finds how many are needed.",
            plan->workers);
    plan->io.remote = mounts->habits.opens_wait;
    plan->io.reads_wait = mounts->habits.reads_wait;
    Json *host = machine_describe(request->topology, request->dataset);
    unsigned lanes = plan->blocking ? plan->workers : plan->loaders * plan->interleave;
    measurement->setup = (RunSetup){
        .reading = reading_describe(request, plan, &mounts->habits),
        .loaders = plan->loaders,
        .readers = plan->blocking ? 0 : plan->loaders * plan->readers,
        .workers = plan->workers,
        .accelerators = (uint32_t)workload->accelerators.count,
        .interleave = lanes,
        .open_ahead = plan->loaders * plan->open_ahead,
        .queue_depth = (uint64_t)lanes * plan->queue_depth,
        .cpus = fmin(allowance.usable_cpus, json_number(host, "cpu.quota")),
        .memory_bytes = host_memory_bytes(),
        .predicted_memory_bytes = round(plan->memory_bytes),
        .new_memory = {NAN, NAN, NAN},
    };
    json_free(host);
    if (!engine_choose(request, mounts->first_path, plan, measurement, error))
        return false;
    snprintf(measurement->setup.engine, sizeof measurement->setup.engine, "%s", plan->engine->name);
    return true;
}
