#include "python/python.h"

#include "base/array.h"
#include "cache/survey.h"
#include "console/console.h"
#include "host/host.h"
#include "measure/soundness.h"
#include "python/listener.h"
#include "store/store.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* The shares of a core that watching the processes may take. */
#define LOOK_BUDGET 0.01
#define WEIGH_BUDGET 0.003

/* A real loader's cache hits are told by the pages that it left, if this share of them stayed. */
#define KEPT_SHARE_LEAST 0.5

typedef struct {
    RunContext *run;
    Measurement *measurement;
    unsigned count;
    unsigned opened;
    Listener *listeners;
    double shared_origin_bytes;
    _Atomic double memory_bytes;
    _Atomic double peak_memory_bytes;

    /* Where this segment began. */
    double start_seconds;
    double resident_share;
} Python;

static bool workload_check(const Workload *workload, Error *error)
{
    const struct {
        bool asked;
        const char *flag;
    } refused[] = {
        {workload->read.cache == CACHE_DIRECT, "--cache direct"},
        {workload->read.cache_limit_bytes > 0, "--cache-limit"},
        {workload->run.checksum, "--checksum"},
        {workload->batch.workers == WORKERS_AUTO, "--workers auto"},
    };
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        if (refused[i].asked)
            return error_set(error, ERROR_USAGE,
                             "%s works only with feedbench's own loader, not with --using",
                             refused[i].flag);
    }
    return true;
}

static void *python_open(RunContext *run, Measurement *measurement, Error *error)
{
    const RunRequest *request = &run->request;
    const Workload *workload = &run->workload;
    if (!workload_check(workload, error) || !python_settings_check(request->loader, error))
        return NULL;
    if (!strchr(request->loader->using, ':') && !store_abilities(request->paths[0])->page_cache) {
        error_record(error, ERROR_USAGE, 0,
                     "--using %s reads only mounted files; for %s, give a loader of your own, as "
                     "FILE.py:FUNCTION",
                     request->loader->using, request->paths[0]);
        return NULL;
    }
    const AcceleratorSettings *accelerators = &workload->accelerators;
    unsigned count =
        accelerators->loaders == LOADERS_EACH ? (unsigned)MAX(accelerators->count, 1) : 1;
    Python *python = calloc(1, sizeof *python);
    Listener *listeners = calloc(count, sizeof *listeners);
    if (!python || !listeners) {
        free(python);
        free(listeners);
        error_no_memory(error);
        return NULL;
    }
    *python = (Python){run, measurement, count, .listeners = listeners};
    unsigned cpus = topology_usable_cpus(request->topology);
    unsigned workers =
        workload->batch.workers == WORKERS_CPUS ? cpus : (unsigned)workload->batch.workers;
    Json *host = host_describe(request->topology, NULL, 0);
    measurement->setup = (RunSetup){
        .loaders = count,
        .workers = count * MAX(workers / count, 1),
        .accelerators = (uint32_t)accelerators->count,
        .cpus = fmin(cpus, json_number(host, "cpu.quota")),
        .memory_bytes = host_memory_bytes(),
        .predicted_memory_bytes = NAN,
        .new_memory = {NAN, NAN, NAN},
    };
    json_free(host);
    if (measurement->setup.workers != workers)
        measurement_note(measurement, "Each loader has as many workers, so %u ran instead of %u.",
                         measurement->setup.workers, workers);
    LoaderRecord *record = &measurement->loader;
    snprintf(record->using, sizeof record->using, "%.*s", (int)sizeof record->using - 1,
             request->loader->using);
    memcpy(record->set, request->loader->set, sizeof record->set);
    run->share =
        (EpochShare){(double)request->dataset->total_bytes / MAX(request->ranks, 1), count};
    return python;
}

static LoaderPlace place_of(const Python *python, unsigned index)
{
    const RunRequest *request = &python->run->request;
    const Workload *workload = request->workload;
    unsigned number = request->rank * python->count + index;
    bool split = workload->accelerators.sharding == SHARDING_SPLIT;
    return (LoaderPlace){
        .workers = python->measurement->setup.workers / python->count,
        .rank = split ? number : 0,
        .world_size = split ? MAX(request->ranks, 1) * python->count : 1,
        .seed = workload->run.seed + (split ? 0 : number),
        .credits = (unsigned)workload->accelerators.count / python->count,
    };
}

/* We do not see its opens, so the kernel's count serves wherever it is right at all. */
static void cache_method_choose(const Python *python)
{
    CacheMeter *meter = &python->measurement->meter;
    if (meter->method != CACHE_METHOD_RESIDENCY && meter->method != CACHE_METHOD_ACCOUNTING)
        return;
    Survey survey;
    survey_take(python->run->request.dataset, &(ReadSettings){.cache = CACHE_KEEP}, &survey);
    *meter = survey_allows(&survey, CACHE_METHOD_ACCOUNTING)
                 ? (CacheMeter){.method = CACHE_METHOD_ACCOUNTING,
                                .reason = "the kernel's count of the bytes that the loader fetched"}
                 : (CacheMeter){.method = CACHE_METHOD_RESIDENCY,
                                .reason = "the pages that the loader added to the page cache"};
    python->run->cache_method = meter->method;
}

static void start_record(const Python *python, const Listener *listener)
{
    Measurement *measurement = python->measurement;
    LoaderRecord *record = &measurement->loader;
    const PythonMessage *ready = &listener->ready;
    record->import_seconds = fmax(record->import_seconds, ready->import_seconds);
    record->setup_seconds = fmax(record->setup_seconds, ready->setup_seconds);
    memcpy(record->python, ready->version, sizeof record->python);
    memcpy(record->keywords, ready->keywords, sizeof record->keywords);
    if (strcmp(ready->framework, "-") != 0)
        memcpy(record->framework, ready->framework, sizeof record->framework);
    if (listener->place.world_size > 1 && !listener_takes(listener, ",rank,"))
        measurement_note(measurement,
                         "The loader's function takes no `rank`, so each of the %u loaders read "
                         "the same data, and they may have shared its cached pages.",
                         listener->place.world_size);
}

/* Before the cache is prepared, since the function may list and read the dataset. */
static bool python_launch(void *load, Error *error)
{
    Python *python = load;
    RunContext *run = python->run;
    if (run->request.label)
        console_progress("%s  starting the loader", run->request.label);
    cache_method_choose(python);
    python->shared_origin_bytes = shared_memory_used_bytes();
    while (python->opened < python->count) {
        Listener *listener = &python->listeners[python->opened];
        LoaderPlace place = place_of(python, python->opened++);
        listener->look_budget = LOOK_BUDGET / python->count;
        if (!listener_open(listener, run, &place, error))
            return false;
    }
    for (unsigned i = 0; i < python->count; i++) {
        if (!listener_await_ready(&python->listeners[i], error))
            return false;
        start_record(python, &python->listeners[i]);
    }
    return true;
}

static bool python_prepare(void *load, Error *error)
{
    Python *python = load;
    if (python->run->first_epoch > 0)
        python->start_seconds = measurement_end(python->measurement)->of[COUNTER_SECONDS];
    if (python->run->cache_method == CACHE_METHOD_RESIDENCY &&
        !cache_measure(python->run->request.dataset, &python->resident_share, error))
        return false;
    for (unsigned i = 0; i < python->count; i++) {
        if (!listener_start(&python->listeners[i], error))
            return false;
    }
    return true;
}

static double fetched_bytes(CacheMethod method, const TreeUsage *usage)
{
    switch (method) {
    case CACHE_METHOD_ACCOUNTING:
        return usage->of[TREE_FETCHED_BYTES];
    case CACHE_METHOD_DIRECT:
        return tree_bytes(usage);
    case CACHE_METHOD_MEMORY:
        return 0;
    default:
        return NAN;
    }
}

static void usage_add(Snapshot *raw, const TreeUsage *usage, CacheMethod method)
{
    const double *of = usage->of;
    double unknown = usage->states_are_known ? 0 : NAN;
    raw->of[COUNTER_CPU_USER] += of[TREE_USER_SECONDS];
    raw->of[COUNTER_CPU_SYSTEM] += of[TREE_SYSTEM_SECONDS];
    raw->of[COUNTER_MAJOR_FAULTS] += of[TREE_MAJOR_FAULTS];
    raw->of[COUNTER_READS] += of[TREE_READS];
    raw->of[COUNTER_BYTES] += tree_bytes(usage);
    raw->of[COUNTER_FETCHED_BYTES] += fetched_bytes(method, usage);
    raw->of[COUNTER_WORKER_BUSY] += of[TREE_WORKER_BUSY];
    raw->of[COUNTER_WORKER_STORAGE] += of[TREE_WORKER_STORAGE] + unknown;
    raw->of[COUNTER_WORKER_ASLEEP] += of[TREE_WORKER_ASLEEP] + unknown;
    raw->of[COUNTER_WORKER_BLOCKED] += of[TREE_WORKER_BLOCKED] + unknown;
    raw->of[COUNTER_MAIN_BUSY] += of[TREE_MAIN_BUSY];
}

static void python_count(void *load, Snapshot *raw)
{
    Python *python = load;
    raw->of[COUNTER_CPU_OTHER] = snapshot_cpu_seconds(raw);
    raw->of[COUNTER_CPU_USER] = raw->of[COUNTER_CPU_SYSTEM] = raw->of[COUNTER_MAJOR_FAULTS] = 0;
    raw->of[COUNTER_OPENS] = raw->of[COUNTER_READ_TIME] = raw->of[COUNTER_SHORT_READS] = NAN;
    for (Listener *listener = python->listeners; listener < python->listeners + python->count;
         listener++) {
        pthread_mutex_lock(&listener->mutex);
        TreeUsage usage = listener_usage(listener);
        raw->of[COUNTER_IMAGES] += listener->turns.latest.samples;
        raw->of[COUNTER_BATCHES] += (double)listener->batches;
        raw->of[LEVEL_READY_BATCHES] += (double)(listener->batches - listener->taken);
        raw->of[LEVEL_ACTIVE_WORKERS] += listener->most_workers;
        pthread_mutex_unlock(&listener->mutex);
        usage_add(raw, &usage, python->run->cache_method);
    }
    raw->of[LEVEL_MAIN_PROCESSES] = python->count;
    raw->of[LEVEL_RSS_BYTES] = python->memory_bytes;
    raw->of[LEVEL_PEAK_RSS_BYTES] = python->peak_memory_bytes;

    /* Stalls are shorter than our looks, so they are shared out as the workers' time is. */
    double working = raw->of[COUNTER_WORKER_BUSY] + raw->of[COUNTER_WORKER_STORAGE] +
                     raw->of[COUNTER_WORKER_ASLEEP];
    double stalled = working > 0 ? raw->of[COUNTER_ACCELERATOR_WAIT] / working : 0;
    raw->of[COUNTER_STALL_CPU] = stalled * raw->of[COUNTER_WORKER_BUSY];
    raw->of[COUNTER_STALL_STORAGE] = stalled * raw->of[COUNTER_WORKER_STORAGE];
}

/* A batch that waits in /dev/shm is mapped by no process, and is memory all the same. */
static void memory_weigh(Python *python, double budget)
{
    double bytes = 0;
    double mapped_bytes = 0;
    for (Listener *listener = python->listeners; listener < python->listeners + python->count;
         listener++) {
        pthread_mutex_lock(&listener->mutex);
        TreeMemory memory = tree_weigh(listener->tree, budget < 1 ? budget / python->count : 1);
        pthread_mutex_unlock(&listener->mutex);
        bytes += memory.bytes;
        mapped_bytes += memory.shared_bytes;
    }
    LoaderRecord *record = &python->measurement->loader;
    double shared_bytes = fmax(shared_memory_used_bytes() - python->shared_origin_bytes, 0);
    record->shared_memory_bytes = fmax(record->shared_memory_bytes, shared_bytes);
    bytes += fmax(shared_bytes / MAX(python->run->request.host_ranks, 1) - mapped_bytes, 0);
    python->memory_bytes = bytes;
    python->peak_memory_bytes = fmax(python->peak_memory_bytes, bytes);
}

static void python_tick(void *load, const Snapshot *now)
{
    if (now)
        memory_weigh(load, WEIGH_BUDGET);
}

static bool python_lingers(void *load)
{
    Python *python = load;
    bool few = false;
    for (unsigned i = 0; i < python->count; i++) {
        Listener *listener = &python->listeners[i];
        pthread_mutex_lock(&listener->mutex);
        few |= listener->turns.count <= SOUND_TURNS_LEAST && !listener->finished;
        pthread_mutex_unlock(&listener->mutex);
    }
    return few;
}

static bool python_take(void *load, unsigned loader, TakenBatch *batch)
{
    return listener_take(&((Python *)load)->listeners[loader], batch);
}

/* What the loader added to the cache was fetched, and is taken to have been read first. */
static void fetched_settle(const Python *python, Measurement *measurement)
{
    const RunContext *run = python->run;
    Timeline *timeline = &measurement->timeline;
    double all_bytes = (double)run->request.dataset->total_bytes;
    double share = NAN;
    if (run->control.status == RUN_COMPLETE)
        cache_measure(run->request.dataset, &share, &(Error){0});
    Snapshot *sample = timeline->samples + timeline->count - 1;
    while (sample > timeline->samples && sample->of[COUNTER_SECONDS] > python->start_seconds)
        sample--;
    const Snapshot start = *sample;
    double read_bytes = measurement_end(measurement)->of[COUNTER_BYTES] - start.of[COUNTER_BYTES];
    double added = (share - python->resident_share) * all_bytes;
    bool told = share * all_bytes >= KEPT_SHARE_LEAST * fmin(read_bytes, all_bytes) &&
                all_bytes < measurement->setup.memory_bytes && run->request.host_ranks <= 1;
    if (!told || isnan(added)) {
        measurement->meter =
            (CacheMeter){.method = CACHE_METHOD_UNKNOWN,
                         .reason = "this filesystem does not count what a real loader fetches"};
        return;
    }
    added = fmax(added, 0);
    double before = sample > timeline->samples ? start.of[COUNTER_FETCHED_BYTES] : 0;
    for (; sample < timeline->samples + timeline->count; sample++)
        sample->of[COUNTER_FETCHED_BYTES] =
            before + fmin(sample->of[COUNTER_BYTES] - start.of[COUNTER_BYTES], added);
    for (size_t i = run->first_epoch; i < MIN(measurement->epochs_begun, EPOCH_CAPACITY); i++) {
        EpochRecord *epoch = &measurement->epochs[i];
        epoch->fetched_bytes = fmin(epoch->bytes, added);
        added -= epoch->fetched_bytes;
    }
}

static void python_report(void *load, Measurement *measurement)
{
    Python *python = load;
    memory_weigh(python, 1);
    Timeline *timeline = &measurement->timeline;
    timeline->samples[timeline->count - 1].of[LEVEL_PEAK_RSS_BYTES] = python->peak_memory_bytes;
    if (python->run->cache_method == CACHE_METHOD_RESIDENCY)
        fetched_settle(python, measurement);
}

static void listener_record(const Listener *listener, bool first, Measurement *measurement)
{
    LoaderRecord *record = &measurement->loader;
    const Turns *turns = &listener->turns;
    record->turns = first ? turns->count : MIN(record->turns, turns->count);
    record->batch_size = MAX(record->batch_size, listener->largest_batch);
    record->batch_bytes = MAX(record->batch_bytes, listener->batch_bytes);
    record->processes += listener->most_workers;
    record->processes_started += listener->last_usage.started;
    record->import_bytes += listener->import_bytes * (double)listener->last_usage.started;
    /* Free-running workers would have needed a turn for those batches anyway. */
    double turn_seconds = listener->place.credits ? 0 : fmax(listener->shortest_turn_seconds, 0);
    double pause = listener->gaps
                       ? fmax(listener->gap_seconds / (double)listener->gaps - turn_seconds, 0)
                       : NAN;
    record->epoch_pause_seconds = first ? pause : fmax(record->epoch_pause_seconds, pause);
    measurement->first_batch_seconds =
        fmax(measurement->first_batch_seconds, listener->first_batch_seconds);
    measurement->warm_seconds = fmax(measurement->warm_seconds, turns->ends[0].seconds);
    measurement->drain_seconds = fmin(measurement->drain_seconds, turns->last.seconds);
}

static void python_finish(void *load, Measurement *measurement)
{
    const Python *python = load;
    const Listener *end = python->listeners + python->count;
    for (const Listener *listener = python->listeners; listener < end; listener++)
        listener_record(listener, listener == python->listeners, measurement);
    measurement->loader.shared_memory_size_bytes = shared_memory_size_bytes();
    const Dataset *dataset = python->run->request.dataset;
    if (dataset->container.compression == COMPRESSION_NONE)
        measurement->loader.sample_bytes = (double)dataset->mean_record_bytes;
    Timeline *timeline = &measurement->timeline;
    for (size_t i = 0; i < timeline->count && measurement->setup.accelerators == 0; i++) {
        Snapshot *sample = &timeline->samples[i];
        sample->of[COUNTER_DELIVERED_IMAGES] = 0;
        for (const Listener *listener = python->listeners; listener < end; listener++)
            sample->of[COUNTER_DELIVERED_IMAGES] +=
                turns_samples_at(&listener->turns, sample->of[COUNTER_SECONDS]);
    }
}

static void python_close(void *load)
{
    Python *python = load;
    for (unsigned i = 0; i < python->opened; i++)
        listener_close(&python->listeners[i]);
    free(python->listeners);
    free(python);
}

const LoadType python_load = {
    .open = python_open,
    .launch = python_launch,
    .prepare = python_prepare,
    .count = python_count,
    .tick = python_tick,
    .lingers = python_lingers,
    .take = python_take,
    .report = python_report,
    .finish = python_finish,
    .close = python_close,
};
