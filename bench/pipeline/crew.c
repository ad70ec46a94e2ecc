#include "pipeline/crew.h"

#include "base/array.h"
#include "base/clock.h"
#include "host/host.h"
#include "pipeline/accelerator.h"
#include "pipeline/checkpoint.h"
#include "pipeline/pages.h"
#include "pipeline/reader.h"
#include "pipeline/worker.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>

#define OWES(pending) (1U << (pending))

struct Crew {
    Stage *stage;
    Loader *loaders;
    Reader **readers;
    size_t reader_count;
    Worker **workers;
    Accelerator *accelerators;
    Meeting meeting;
    Checkpointer checkpointer;

    Gauges *gauges; /* the caller's, then one for each thread */
    size_t gauge_count;
    size_t gauges_given;
    pthread_t *threads;
    size_t thread_count;

    Snapshot origin; /* what the raw counters would have shown when the run's showed 0 */
    double fetched_origin_bytes;
    uint64_t caller_cpu_ns;
};

static Gauges *gauges_give(Crew *crew, size_t count)
{
    crew->gauges_given += count;
    return crew->gauges + crew->gauges_given - count;
}

static bool thread_start(Crew *crew, const char *name, void *(*body)(void *), void *argument,
                         unsigned owed, Error *error)
{
    Control *control = &crew->stage->control;
    if (!argument)
        return error_no_memory(error);
    owed |= OWES(PENDING_READY) | OWES(PENDING_REPORT);
    for (Pending pending = 0; pending < PENDING_COUNT; pending++) {
        if (owed & OWES(pending))
            control_expect(control, pending);
    }
    int failure = pthread_create(&crew->threads[crew->thread_count], NULL, body, argument);
    if (failure)
        return error_system(error, failure, "cannot start thread %zu of %zu",
                            crew->thread_count + 1, crew->gauge_count - 1);
    pthread_setname_np(crew->threads[crew->thread_count++], name);
    return true;
}

static bool loader_start(Crew *crew, unsigned index, Error *error)
{
    Stage *stage = crew->stage;
    Loader *loader = &crew->loaders[index];
    if (!loader_init(loader, stage, index))
        return error_no_memory(error);
    loader->reader_gauges = gauges_give(crew, stage->plan.readers);
    loader->worker_gauges = gauges_give(crew, loader->worker_count);
    for (unsigned i = 0; i < stage->plan.readers; i++) {
        Reader *reader = crew->readers[crew->reader_count++] = reader_create(loader, i);
        if (!thread_start(crew, "reader", reader_main, reader, OWES(PENDING_IO), error))
            return false;
    }
    for (unsigned i = 0; i < loader->worker_count; i++) {
        Worker *worker = crew->workers[loader->first_worker + i] = worker_create(loader, i);
        if (!thread_start(crew, "worker", worker_main, worker, OWES(PENDING_WORK), error))
            return false;
    }
    return true;
}

static bool threads_start(Crew *crew, Error *error)
{
    Stage *stage = crew->stage;
    const AcceleratorSettings *settings = &stage->workload.accelerators;
    for (unsigned i = 0; i < stage->plan.loaders; i++) {
        if (!loader_start(crew, i, error))
            return false;
    }
    meeting_init(&crew->meeting, (unsigned)settings->count);
    for (size_t i = 0; i < settings->count; i++) {
        Accelerator *accelerator = &crew->accelerators[i];
        accelerator->loader = &crew->loaders[i % stage->plan.loaders];
        accelerator->meeting = settings->synchronize ? &crew->meeting : NULL;
        accelerator->gauges = gauges_give(crew, 1);
        if (!thread_start(crew, "accelerator", accelerator_main, accelerator, OWES(PENDING_WORK),
                          error))
            return false;
    }
    crew->checkpointer = (Checkpointer){stage, gauges_give(crew, 1)};
    return stage->workload.checkpoint.bytes == 0 ||
           thread_start(crew, "checkpoint", checkpoint_main, &crew->checkpointer, OWES(PENDING_IO),
                        error);
}

Crew *crew_create(Stage *stage, Error *error)
{
    const Plan *plan = &stage->plan;
    size_t readers = (size_t)plan->loaders * plan->readers;
    size_t accelerators = stage->workload.accelerators.count;
    size_t threads = readers + plan->workers + accelerators + 1;
    Crew *crew = calloc(1, sizeof *crew);
    if (!crew) {
        error_no_memory(error);
        return NULL;
    }
    *crew = (Crew){
        .stage = stage,
        .loaders = calloc(plan->loaders, sizeof(Loader)),
        .readers = calloc(readers, sizeof(Reader *)),
        .workers = calloc(plan->workers, sizeof(Worker *)),
        .accelerators = calloc(accelerators + 1, sizeof(Accelerator)),
        .gauges = pages_map((threads + 1) * sizeof(Gauges)),
        .gauge_count = threads + 1,
        .gauges_given = 1,
        .threads = calloc(threads, sizeof(pthread_t)),
    };
    control_init(&stage->control);
    bool allocated = crew->loaders && crew->readers && crew->workers && crew->accelerators &&
                     crew->gauges && crew->threads;
    if (allocated ? threads_start(crew, error) : error_no_memory(error)) {
        while (!control_wait(&stage->control, PENDING_READY, clock_now_ns() + NS_PER_SECOND, false))
            continue;
        if (stage->control.status == RUN_COMPLETE)
            return crew;
        *error = stage->control.error;
    }
    crew_destroy(crew);
    return NULL;
}

void crew_destroy(Crew *crew)
{
    const Plan *plan = &crew->stage->plan;
    control_dismiss(&crew->stage->control);
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_join(crew->threads[i], NULL);
    for (size_t i = 0; i < crew->reader_count; i++)
        reader_destroy(crew->readers[i]);
    for (size_t i = 0; crew->workers && i < plan->workers; i++)
        worker_destroy(crew->workers[i]);
    for (size_t i = 0; crew->loaders && i < plan->loaders; i++)
        loader_free(&crew->loaders[i]);
    pages_unmap(crew->gauges, crew->gauge_count * sizeof(Gauges));
    free(crew->loaders);
    free(crew->readers);
    free(crew->workers);
    free(crew->accelerators);
    free(crew->threads);
    free(crew);
}

void crew_abandon(Crew *crew)
{
    for (size_t i = 0; i < crew->thread_count; i++)
        pthread_detach(crew->threads[i]);
}

static bool counts_nanoseconds(Counter counter)
{
    return counter == COUNTER_READ_TIME ||
           (counter >= COUNTER_CPU_USER && counter <= COUNTER_STALL_READER &&
            counter != COUNTER_STALLS);
}

static double gauge_total(const Crew *crew, unsigned gauge, uint64_t now_ns)
{
    return (double)gauge_sum(crew->gauges, crew->gauge_count, gauge, now_ns);
}

static double fetched_bytes_read(const Crew *crew, const Snapshot *raw)
{
    const Stage *stage = crew->stage;
    if (stage->cache_method == CACHE_METHOD_UNKNOWN ||
        gauge_total(crew, GAUGE_UNPROBED_BYTES, 0) > 0)
        return NAN;
    if (stage->cache_method != CACHE_METHOD_ACCOUNTING)
        return raw->of[COUNTER_FETCHED_BYTES];
    /* A disk is read in whole pages, which would hide hits on small files. */
    double paged_bytes = gauge_total(crew, GAUGE_PAGED_BYTES, 0);
    double useful =
        paged_bytes > 0 && !stage->plan.remote ? raw->of[COUNTER_BYTES] / paged_bytes : 1;
    return (host_fetched_bytes() - crew->fetched_origin_bytes) * useful;
}

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static Snapshot raw_read(const Crew *crew, uint64_t now_ns)
{
    const Stage *stage = crew->stage;
    Snapshot raw;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        bool of_host = counter >= COUNTER_FIRST_OF_HOST && counter <= LEVEL_RSS_BYTES;
        raw.of[counter] = of_host ? NAN : gauge_total(crew, counter, now_ns);
        if (counts_nanoseconds(counter))
            raw.of[counter] /= 1e9;
    }
    for (Loader *loader = crew->loaders; loader < crew->loaders + stage->plan.loaders; loader++) {
        uint64_t taken = loader->batches.taken;
        uint64_t completed = loader->batches.completed;
        raw.of[COUNTER_BATCHES] += (double)completed;
        raw.of[LEVEL_READY_BATCHES] += (double)(completed - taken);
        raw.of[LEVEL_QUEUED_PARCELS] += loader->queue.length;
        raw.of[LEVEL_ACTIVE_WORKERS] += loader->queue.active_workers;
    }
    raw.of[LEVEL_READERS] = (double)crew->reader_count;
    raw.of[LEVEL_ACCELERATORS] = (double)stage->workload.accelerators.count;
    struct rusage usage = {0}; /* the process's, which has io_uring's kernel workers in it */
    getrusage(RUSAGE_SELF, &usage);
    raw.of[COUNTER_SECONDS] = clock_seconds(now_ns);
    raw.of[COUNTER_CPU_USER] = timeval_seconds(usage.ru_utime);
    raw.of[COUNTER_CPU_SYSTEM] = timeval_seconds(usage.ru_stime);
    raw.of[COUNTER_MAJOR_FAULTS] = (double)usage.ru_majflt;
    raw.of[COUNTER_FETCHED_BYTES] = fetched_bytes_read(crew, &raw);
    raw.of[LEVEL_PEAK_RSS_BYTES] = host_peak_rss_bytes();
    if (stage->cache_limit)
        raw.of[COUNTER_CPU_OTHER] += clock_seconds(cache_limit_cpu_ns(stage->cache_limit));
    return raw;
}

Snapshot crew_snapshot(Crew *crew)
{
    Snapshot raw = raw_read(crew, clock_now_ns());
    return snapshot_between(&crew->origin, &raw);
}

static Snapshot snapshot_source(void *crew)
{
    return crew_snapshot(crew);
}

void crew_start(Crew *crew, const Snapshot *so_far)
{
    journal_open(crew->stage->journal, snapshot_source, crew);
    crew->fetched_origin_bytes = host_fetched_bytes();
    crew->caller_cpu_ns = clock_thread_cpu_ns();
    uint64_t now_ns = clock_now_ns();
    Snapshot raw = raw_read(crew, now_ns);
    crew->origin = snapshot_between(so_far, &raw);
    control_start(&crew->stage->control, now_ns - (uint64_t)(so_far->of[COUNTER_SECONDS] * 1e9));
}

void crew_charge_caller(Crew *crew)
{
    gauge_set(crew->gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - crew->caller_cpu_ns);
}

void crew_stop(Crew *crew)
{
    control_stop(&crew->stage->control);
    for (unsigned i = 0; i < crew->stage->plan.loaders; i++)
        loader_stop(&crew->loaders[i]);
}

Flight crew_oldest_request(const Crew *crew)
{
    Flight oldest = {.started_ns = UINT64_MAX};
    for (size_t i = 0; i < crew->reader_count; i++)
        reader_find_oldest(crew->readers[i], &oldest);
    return oldest;
}

double crew_first_batch_seconds(const Crew *crew)
{
    uint64_t latest_ns = 0;
    for (Loader *loader = crew->loaders; loader < crew->loaders + crew->stage->plan.loaders;
         loader++) {
        uint64_t ready_ns = loader->batches.first_ready_ns;
        if (ready_ns == 0 && loader->shard_count > 0)
            return NAN;
        latest_ns = MAX(latest_ns, ready_ns);
    }
    return latest_ns ? control_seconds(&crew->stage->control, latest_ns) : NAN;
}

void crew_set_workers(Crew *crew, unsigned count)
{
    unsigned loaders = crew->stage->plan.loaders;
    for (unsigned i = 0; i < loaders; i++)
        parcel_queue_set_workers(&crew->loaders[i].queue,
                                 (unsigned)MAX(plan_share(count, loaders, i), 1));
}

void crew_report(Crew *crew, Measurement *measurement)
{
    uint64_t reads = 0;
    for (size_t i = 0; i < crew->reader_count; i++)
        reads += reader_most_reads_in_flight(crew->readers[i]);
    measurement->most_reads_in_flight = MAX(measurement->most_reads_in_flight, reads);
    for (unsigned i = 0; i < crew->stage->plan.loaders && !crew->stage->plan.batches.consumed;
         i++) {
        Batches *batches = &crew->loaders[i].batches;
        pthread_mutex_lock(&batches->mutex);
        histogram_merge(&measurement->latency_ns[LATENCY_BATCH], &batches->gaps_ns);
        pthread_mutex_unlock(&batches->mutex);
    }
}
