#include "pipeline/threads.h"

#include "base/array.h"
#include "base/clock.h"
#include "host/host.h"
#include "pipeline/accelerator.h"
#include "pipeline/checkpoint.h"
#include "pipeline/pages.h"
#include "pipeline/read/reader.h"
#include "pipeline/work/worker.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#define OWES(pending) (1U << (pending))

struct PipelineThreads {
    RunContext *run;
    Loader *loaders;
    Reader **readers;
    size_t reader_count;
    Worker **workers;
    Accelerator *accelerators;
    Barrier barrier;
    Checkpointer checkpointer;

    Gauges *gauges; /* the caller's, then one for each thread */
    size_t gauge_count;
    size_t gauges_given;
    pthread_t *handles;
    size_t thread_count;

    Snapshot origin; /* what the raw counters would have shown when the run's showed 0 */
    double fetched_origin_bytes;
    uint64_t caller_cpu_ns;
};

static Gauges *gauges_give(PipelineThreads *threads, size_t count)
{
    threads->gauges_given += count;
    return threads->gauges + threads->gauges_given - count;
}

static bool thread_start(PipelineThreads *threads, const char *name, void *(*body)(void *),
                         void *argument, unsigned owed, Error *error)
{
    Control *control = &threads->run->control;
    if (!argument)
        return error_no_memory(error);
    owed |= OWES(PENDING_READY) | OWES(PENDING_REPORT);
    for (Pending pending = 0; pending < PENDING_COUNT; pending++) {
        if (owed & OWES(pending))
            control_expect(control, pending);
    }
    int failure = pthread_create(&threads->handles[threads->thread_count], NULL, body, argument);
    if (failure)
        return error_system(error, failure, "cannot start thread %zu of %zu",
                            threads->thread_count + 1, threads->gauge_count - 1);
    pthread_setname_np(threads->handles[threads->thread_count++], name);
    return true;
}

static bool loader_start(PipelineThreads *threads, unsigned index, Error *error)
{
    RunContext *run = threads->run;
    Loader *loader = &threads->loaders[index];
    if (!loader_init(loader, run, index))
        return error_no_memory(error);
    loader->reader_gauges = gauges_give(threads, run->plan.readers);
    loader->worker_gauges = gauges_give(threads, loader->worker_count);
    for (unsigned i = 0; i < run->plan.readers; i++) {
        Reader *reader = threads->readers[threads->reader_count++] = reader_create(loader, i);
        if (!thread_start(threads, "reader", reader_main, reader, OWES(PENDING_IO), error))
            return false;
    }
    for (unsigned i = 0; i < loader->worker_count; i++) {
        Worker *worker = threads->workers[loader->first_worker + i] = worker_create(loader, i);
        if (!thread_start(threads, "worker", worker_main, worker, OWES(PENDING_WORK), error))
            return false;
    }
    return true;
}

static bool threads_spawn(PipelineThreads *threads, Error *error)
{
    RunContext *run = threads->run;
    const AcceleratorSettings *settings = &run->workload.accelerators;
    for (unsigned i = 0; i < run->plan.loaders; i++) {
        if (!loader_start(threads, i, error))
            return false;
    }
    barrier_init(&threads->barrier, (unsigned)settings->count);
    for (size_t i = 0; i < settings->count; i++) {
        Accelerator *accelerator = &threads->accelerators[i];
        accelerator->loader = &threads->loaders[i % run->plan.loaders];
        accelerator->barrier = settings->synchronize ? &threads->barrier : NULL;
        accelerator->gauges = gauges_give(threads, 1);
        if (!thread_start(threads, "accelerator", accelerator_main, accelerator, OWES(PENDING_WORK),
                          error))
            return false;
    }
    threads->checkpointer = (Checkpointer){run, gauges_give(threads, 1)};
    return run->workload.checkpoint.bytes == 0 ||
           thread_start(threads, "checkpoint", checkpoint_main, &threads->checkpointer,
                        OWES(PENDING_IO), error);
}

PipelineThreads *threads_create(RunContext *run, Error *error)
{
    const Plan *plan = &run->plan;
    size_t readers = (size_t)plan->loaders * plan->readers;
    size_t accelerators = run->workload.accelerators.count;
    size_t count = readers + plan->workers + accelerators + 1;
    PipelineThreads *threads = calloc(1, sizeof *threads);
    if (!threads) {
        error_no_memory(error);
        return NULL;
    }
    *threads = (PipelineThreads){
        .run = run,
        .loaders = calloc(plan->loaders, sizeof(Loader)),
        .readers = calloc(readers, sizeof(Reader *)),
        .workers = calloc(plan->workers, sizeof(Worker *)),
        .accelerators = calloc(accelerators + 1, sizeof(Accelerator)),
        .gauges = pages_map((count + 1) * sizeof(Gauges)),
        .gauge_count = count + 1,
        .gauges_given = 1,
        .handles = calloc(count, sizeof(pthread_t)),
    };
    control_init(&run->control);
    bool allocated = threads->loaders && threads->readers && threads->workers &&
                     threads->accelerators && threads->gauges && threads->handles;
    if (allocated ? threads_spawn(threads, error) : error_no_memory(error)) {
        while (!control_wait(&run->control, PENDING_READY, clock_now_ns() + NS_PER_SECOND, false))
            continue;
        if (run->control.status == RUN_COMPLETE)
            return threads;
        *error = run->control.error;
    }
    threads_destroy(threads);
    return NULL;
}

void threads_destroy(PipelineThreads *threads)
{
    const Plan *plan = &threads->run->plan;
    control_dismiss(&threads->run->control);
    for (size_t i = 0; i < threads->thread_count; i++)
        pthread_join(threads->handles[i], NULL);
    for (size_t i = 0; i < threads->reader_count; i++)
        reader_destroy(threads->readers[i]);
    for (size_t i = 0; threads->workers && i < plan->workers; i++)
        worker_destroy(threads->workers[i]);
    for (size_t i = 0; threads->loaders && i < plan->loaders; i++)
        loader_free(&threads->loaders[i]);
    pages_unmap(threads->gauges, threads->gauge_count * sizeof(Gauges));
    free(threads->loaders);
    free(threads->readers);
    free(threads->workers);
    free(threads->accelerators);
    free(threads->handles);
    free(threads);
}

void threads_abandon(PipelineThreads *threads)
{
    for (size_t i = 0; i < threads->thread_count; i++)
        pthread_detach(threads->handles[i]);
}

static bool counts_nanoseconds(Counter counter)
{
    return counter == COUNTER_READ_TIME ||
           (counter >= COUNTER_CPU_USER && counter <= COUNTER_STALL_READER &&
            counter != COUNTER_STALLS);
}

static double gauge_total(const PipelineThreads *threads, unsigned gauge, uint64_t now_ns)
{
    return (double)gauge_sum(threads->gauges, threads->gauge_count, gauge, now_ns);
}

static double fetched_bytes_read(const PipelineThreads *threads, const Snapshot *raw)
{
    const RunContext *run = threads->run;
    if (run->cache_method == CACHE_METHOD_UNKNOWN ||
        gauge_total(threads, GAUGE_UNPROBED_BYTES, 0) > 0)
        return NAN;
    if (run->cache_method != CACHE_METHOD_ACCOUNTING)
        return raw->of[COUNTER_FETCHED_BYTES];
    /* A disk is read in whole pages, which would hide hits on small files. */
    double paged_bytes = gauge_total(threads, GAUGE_PAGED_BYTES, 0);
    double useful = paged_bytes > 0 && !run->plan.remote ? raw->of[COUNTER_BYTES] / paged_bytes : 1;
    return (host_fetched_bytes() - threads->fetched_origin_bytes) * useful;
}

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static Snapshot raw_read(const PipelineThreads *threads, uint64_t now_ns)
{
    const RunContext *run = threads->run;
    Snapshot raw;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        bool of_host = counter >= COUNTER_FIRST_OF_HOST && counter <= LEVEL_RSS_BYTES;
        raw.of[counter] = of_host ? NAN : gauge_total(threads, counter, now_ns);
        if (counts_nanoseconds(counter))
            raw.of[counter] /= 1e9;
    }
    for (Loader *loader = threads->loaders; loader < threads->loaders + run->plan.loaders;
         loader++) {
        uint64_t taken = loader->batches.taken;
        uint64_t completed = loader->batches.completed;
        raw.of[COUNTER_BATCHES] += (double)completed;
        raw.of[LEVEL_READY_BATCHES] += (double)(completed - taken);
        raw.of[LEVEL_QUEUED_PARCELS] += loader->queue.length;
        raw.of[LEVEL_ACTIVE_WORKERS] += loader->queue.active_workers;
    }
    raw.of[LEVEL_READERS] = (double)threads->reader_count;
    raw.of[LEVEL_ACCELERATORS] = (double)run->workload.accelerators.count;
    struct rusage usage = {0}; /* the process's, which has io_uring's kernel workers in it */
    getrusage(RUSAGE_SELF, &usage);
    raw.of[COUNTER_SECONDS] = clock_seconds(now_ns);
    raw.of[COUNTER_CPU_USER] = timeval_seconds(usage.ru_utime);
    raw.of[COUNTER_CPU_SYSTEM] = timeval_seconds(usage.ru_stime);
    raw.of[COUNTER_MAJOR_FAULTS] = (double)usage.ru_majflt;
    raw.of[COUNTER_FETCHED_BYTES] = fetched_bytes_read(threads, &raw);
    raw.of[LEVEL_PEAK_RSS_BYTES] = host_peak_rss_bytes();
    if (run->cache_limit)
        raw.of[COUNTER_CPU_OTHER] += clock_seconds(cache_limit_cpu_ns(run->cache_limit));
    return raw;
}

Snapshot threads_snapshot(PipelineThreads *threads)
{
    Snapshot raw = raw_read(threads, clock_now_ns());
    return snapshot_between(&threads->origin, &raw);
}

static Snapshot snapshot_source(void *threads)
{
    return threads_snapshot(threads);
}

void threads_start(PipelineThreads *threads, const Snapshot *so_far)
{
    recorder_open(threads->run->recorder, snapshot_source, threads);
    threads->fetched_origin_bytes = host_fetched_bytes();
    threads->caller_cpu_ns = clock_thread_cpu_ns();
    uint64_t now_ns = clock_now_ns();
    Snapshot raw = raw_read(threads, now_ns);
    threads->origin = snapshot_between(so_far, &raw);
    control_start(&threads->run->control, now_ns - (uint64_t)(so_far->of[COUNTER_SECONDS] * 1e9));
}

void threads_charge_caller(PipelineThreads *threads)
{
    gauge_set(threads->gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - threads->caller_cpu_ns);
}

void threads_stop(PipelineThreads *threads)
{
    control_stop(&threads->run->control);
    for (unsigned i = 0; i < threads->run->plan.loaders; i++)
        loader_stop(&threads->loaders[i]);
}

PendingRequest threads_oldest_request(const PipelineThreads *threads)
{
    PendingRequest oldest = {.started_ns = UINT64_MAX};
    for (size_t i = 0; i < threads->reader_count; i++)
        reader_find_oldest(threads->readers[i], &oldest);
    return oldest;
}

double threads_first_batch_seconds(const PipelineThreads *threads)
{
    uint64_t latest_ns = 0;
    for (Loader *loader = threads->loaders; loader < threads->loaders + threads->run->plan.loaders;
         loader++) {
        uint64_t ready_ns = loader->batches.first_ready_ns;
        if (ready_ns == 0 && loader->shard_count > 0)
            return NAN;
        latest_ns = MAX(latest_ns, ready_ns);
    }
    return latest_ns ? control_seconds(&threads->run->control, latest_ns) : NAN;
}

void threads_set_workers(PipelineThreads *threads, unsigned count)
{
    unsigned loaders = threads->run->plan.loaders;
    for (unsigned i = 0; i < loaders; i++)
        parcel_queue_set_workers(&threads->loaders[i].queue,
                                 (unsigned)MAX(plan_share(count, loaders, i), 1));
}

void threads_report(PipelineThreads *threads, Measurement *measurement)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < threads->reader_count; i++)
        reads += reader_most_reads_in_flight(threads->readers[i]);
    measurement->most_reads_in_flight = MAX(measurement->most_reads_in_flight, reads);
    for (unsigned i = 0; i < threads->run->plan.loaders && !threads->run->plan.batches.consumed;
         i++) {
        Batches *batches = &threads->loaders[i].batches;
        pthread_mutex_lock(&batches->mutex);
        histogram_merge(&measurement->latency_ns[LATENCY_BATCH], &batches->gaps_ns);
        pthread_mutex_unlock(&batches->mutex);
    }
}
