#include "pipeline/pipeline.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "host/host.h"
#include "pipeline/caching.h"
#include "pipeline/read/reader.h"
#include "pipeline/setup.h"
#include "pipeline/work/new_memory.h"
#include "pipeline/work/scaler.h"
#include "pipeline/work/worker.h"

#include <math.h>
#include <stdlib.h>

#define SCALE_SECONDS 0.5

typedef struct {
    RunContext *run;
    Plan plan;
    NewMemoryCosts new_memory; /* before the run */

    /* Of one segment. */
    Loader *loaders;
    Reader **readers;
    size_t reader_count;
    Worker **workers;
    double fetched_origin_bytes;

    Snapshot scaled_at;
    double queued_sum;
    unsigned queued_samples;
} Pipeline;

static void *pipeline_open(RunContext *run, Measurement *measurement, Error *error)
{
    Pipeline *pipeline = calloc(1, sizeof *pipeline);
    if (!pipeline || !setup_make(&run->request, &pipeline->plan, measurement, error) ||
        !caching_plan(run, &measurement->setup.reading, error)) {
        error_no_memory(error);
        free(pipeline);
        return NULL;
    }
    pipeline->run = run;
    const Plan *plan = &pipeline->plan;
    const Dataset *dataset = run->request.dataset;
    for (unsigned i = 0; i < plan->loaders; i++) {
        uint64_t extents = order_count(&plan->order, plan->first_loader + i);
        run->share.reporters += extents > 0 ? plan_loader_readers(plan, i) : 0;
        run->share.bytes +=
            (double)dataset->total_bytes * (double)extents / (double)dataset->extent_count;
    }
    return pipeline;
}

static bool pipeline_warm_limited(void *load, CacheState *state, Error *error)
{
    const Pipeline *pipeline = load;
    return caching_warm_limited(pipeline->run, &pipeline->plan, state, error);
}

static bool loader_start(Pipeline *pipeline, unsigned index, Gauges *gauges, Error *error)
{
    RunContext *run = pipeline->run;
    const Plan *plan = &pipeline->plan;
    Loader *loader = &pipeline->loaders[index];
    if (!loader_init(loader, run, plan, index))
        return error_no_memory(error);
    loader->reader_gauges = gauges + pipeline->reader_count + loader->first_worker;
    loader->worker_gauges = loader->reader_gauges + loader->reader_count;
    Reader **readers = pipeline->readers + pipeline->reader_count;
    for (unsigned i = 0; i < loader->reader_count; i++) {
        readers[i] = reader_create(loader, i);
        if (!readers[i])
            return error_no_memory(error);
        pipeline->reader_count++;
        if (!plan->workers_read &&
            !run_thread_start(run, "reader", reader_main, readers[i], OWES(PENDING_IO), error))
            return false;
    }
    unsigned owed = OWES(PENDING_WORK) | (plan->workers_read ? OWES(PENDING_IO) : 0);
    for (unsigned i = 0; i < loader->worker_count; i++) {
        Worker *worker = pipeline->workers[loader->first_worker + i] =
            worker_create(loader, i, plan->workers_read ? readers[i] : NULL);
        if (!run_thread_start(run, "worker", worker_main, worker, owed, error))
            return false;
    }
    return true;
}

static bool pipeline_prepare(void *load, Error *error)
{
    Pipeline *pipeline = load;
    RunContext *run = pipeline->run;
    const Plan *plan = &pipeline->plan;
    if (run->first_epoch == 0 && run->workload.run.until == UNTIL_DECODE) {
        pipeline->new_memory = new_memory_measure();
        host_peak_rss_reset();
    }
    size_t readers = (size_t)plan->loaders * plan->readers;
    pipeline->loaders = calloc(plan->loaders, sizeof(Loader));
    pipeline->readers = calloc(readers, sizeof(Reader *));
    pipeline->workers = calloc(plan->workers, sizeof(Worker *));
    Gauges *gauges = run_gauges(run, readers + plan->workers, error);
    if (!pipeline->loaders || !pipeline->readers || !pipeline->workers || !gauges)
        return error_no_memory(error);
    for (unsigned i = 0; i < plan->loaders; i++) {
        if (!loader_start(pipeline, i, gauges, error))
            return false;
    }
    pipeline->fetched_origin_bytes = host_fetched_bytes();
    return true;
}

static void pipeline_release(void *load)
{
    Pipeline *pipeline = load;
    const Plan *plan = &pipeline->plan;
    while (pipeline->reader_count > 0)
        reader_destroy(pipeline->readers[--pipeline->reader_count]);
    for (size_t i = 0; pipeline->workers && i < plan->workers; i++)
        worker_destroy(pipeline->workers[i]);
    for (size_t i = 0; pipeline->loaders && i < plan->loaders; i++)
        loader_free(&pipeline->loaders[i]);
    free(pipeline->loaders);
    free(pipeline->readers);
    free(pipeline->workers);
    pipeline->loaders = NULL;
    pipeline->readers = NULL;
    pipeline->workers = NULL;
}

static double fetched_bytes_read(const Pipeline *pipeline, const Snapshot *raw)
{
    const RunContext *run = pipeline->run;
    if (run->cache_method == CACHE_METHOD_UNKNOWN ||
        run_gauge_total(run, GAUGE_UNPROBED_BYTES, 0) > 0)
        return NAN;
    if (run->cache_method != CACHE_METHOD_ACCOUNTING)
        return raw->of[COUNTER_FETCHED_BYTES];
    /* A disk is read in whole pages, which would hide hits on small files. For samples in a
     * random order, that excess is the very thing to be shown. */
    double paged_bytes = run_gauge_total(run, GAUGE_PAGED_BYTES, 0);
    bool scattered = run->request.dataset->indexed && pipeline->plan.order.of_samples;
    double useful = paged_bytes > 0 && !pipeline->plan.io.remote && !scattered
                        ? raw->of[COUNTER_BYTES] / paged_bytes
                        : 1;
    return (host_fetched_bytes() - pipeline->fetched_origin_bytes) * useful;
}

static void pipeline_count(void *load, Snapshot *raw)
{
    const Pipeline *pipeline = load;
    for (unsigned i = 0; i < pipeline->plan.loaders; i++) {
        const Loader *loader = &pipeline->loaders[i];
        uint64_t taken = loader->batches.taken;
        uint64_t completed = loader->batches.completed;
        raw->of[COUNTER_BATCHES] += (double)completed;
        raw->of[LEVEL_READY_BATCHES] += (double)(completed - taken);
        raw->of[LEVEL_QUEUED_PARCELS] += loader->queue.length;
        raw->of[LEVEL_ACTIVE_WORKERS] += loader->queue.active_workers;
    }
    raw->of[LEVEL_READERS] = (double)pipeline->reader_count;
    raw->of[COUNTER_FETCHED_BYTES] = fetched_bytes_read(pipeline, raw);
}

/* When every loader had completed a batch, or NAN. */
static double first_batch_seconds(const Pipeline *pipeline)
{
    uint64_t latest_ns = 0;
    for (unsigned i = 0; i < pipeline->plan.loaders; i++) {
        uint64_t ready_ns = pipeline->loaders[i].batches.first_ready_ns;
        if (ready_ns == 0 && pipeline->loaders[i].sequence.count > 0)
            return NAN;
        latest_ns = MAX(latest_ns, ready_ns);
    }
    return latest_ns ? control_seconds(&pipeline->run->control, latest_ns) : NAN;
}

static void workers_set(Pipeline *pipeline, unsigned count)
{
    unsigned loaders = pipeline->plan.loaders;
    for (unsigned i = 0; i < loaders; i++)
        parcel_queue_set_workers(&pipeline->loaders[i].queue,
                                 (unsigned)MAX(plan_share(count, loaders, i), 1));
}

static void workers_scale(Pipeline *pipeline, const Snapshot *now)
{
    pipeline->queued_sum += now->of[LEVEL_QUEUED_PARCELS];
    pipeline->queued_samples++;
    Snapshot span = snapshot_between(&pipeline->scaled_at, now);
    /* Accelerators ask for work in bursts, so a fair look takes a few steps. */
    double seconds =
        fmax(SCALE_SECONDS, 3 * clock_seconds(pipeline->run->workload.accelerators.step_ns));
    bool ramping = isnan(first_batch_seconds(pipeline));
    if (!ramping && span.of[COUNTER_SECONDS] < seconds)
        return;
    if (!ramping)
        workers_set(pipeline,
                    scaler_decide(&span, pipeline->queued_sum / pipeline->queued_samples,
                                  (unsigned)now->of[LEVEL_ACTIVE_WORKERS], pipeline->plan.workers));
    pipeline->scaled_at = *now;
    pipeline->queued_sum = 0;
    pipeline->queued_samples = 0;
}

static void pipeline_tick(void *load, const Snapshot *now)
{
    Pipeline *pipeline = load;
    if (now && pipeline->run->workload.batch.workers == WORKERS_AUTO && !pipeline->plan.blocking)
        workers_scale(pipeline, now);
}

static bool pipeline_take(void *load, unsigned loader, TakenBatch *taken)
{
    Pipeline *pipeline = load;
    Batch batch;
    if (!batches_take(&pipeline->loaders[loader].batches, &batch))
        return false;
    *taken = (TakenBatch){batch.claimed, batch.partial, batch.ready_ns};
    return true;
}

static LoaderStates pipeline_states(void *load, unsigned index, uint64_t now_ns)
{
    const Loader *loader = &((const Pipeline *)load)->loaders[index];
    return (LoaderStates){loader_workers_busy(loader, now_ns),
                          loader_readers_on_storage(loader, now_ns)};
}

static void pipeline_stop(void *load)
{
    Pipeline *pipeline = load;
    for (unsigned i = 0; i < pipeline->plan.loaders; i++)
        loader_stop(&pipeline->loaders[i]);
}

static void pipeline_report(void *load, Measurement *measurement)
{
    Pipeline *pipeline = load;
    uint64_t reads = 0;
    for (size_t i = 0; i < pipeline->reader_count; i++)
        reads += reader_most_reads_in_flight(pipeline->readers[i]);
    measurement->most_reads_in_flight = MAX(measurement->most_reads_in_flight, reads);
    for (unsigned i = 0; i < pipeline->plan.loaders && !pipeline->plan.batches.consumed; i++) {
        Batches *batches = &pipeline->loaders[i].batches;
        pthread_mutex_lock(&batches->mutex);
        histogram_merge(&measurement->latency_ns[LATENCY_BATCH], &batches->gaps_ns);
        pthread_mutex_unlock(&batches->mutex);
    }
    if (pipeline->run->first_epoch == 0)
        measurement->first_batch_seconds = first_batch_seconds(pipeline);
    pipeline->scaled_at = *measurement_end(measurement);
}

static void pipeline_finish(void *load, Measurement *measurement)
{
    const Pipeline *pipeline = load;
    const RunContext *run = pipeline->run;
    const Snapshot *end = measurement_end(measurement);
    if (measurement->tally.images == 0 && end->of[LEVEL_SHUFFLED_RECORDS] > 0)
        measurement_note(measurement,
                         "The run ended while the shuffle buffer was still filling, so no sample "
                         "was delivered. Run for longer, or lower --shuffle-buffer.");
    if (end->of[COUNTER_SHORT_READS] > 0)
        measurement_note(
            measurement,
            "%s short reads returned less than was asked for; the rest was read again.",
            units_count(end->of[COUNTER_SHORT_READS]).text);
    if (run->cache_method != CACHE_METHOD_UNKNOWN && isnan(end->of[COUNTER_FETCHED_BYTES]))
        measurement->meter =
            (CacheMeter){.method = CACHE_METHOD_UNKNOWN,
                         .reason = "the kernel would not say how much of some files was cached"};
    /* A shared host's speed wanders, so it is taken at both ends of the run. */
    if (run->workload.run.until == UNTIL_DECODE)
        measurement->setup.new_memory =
            new_memory_mean(pipeline->new_memory, new_memory_measure(), 0.5);
    const Dataset *dataset = run->request.dataset;
    if (run->workload.run.until == UNTIL_FETCH && dataset->record_count == 0)
        measurement_note(measurement, "--until fetch finds no records, so their number is the "
                                      "bytes over the mean record's size.");
    caching_finish(run, &pipeline->plan, measurement);
}

const LoadType pipeline_load = {
    .open = pipeline_open,
    .warm_limited = pipeline_warm_limited,
    .prepare = pipeline_prepare,
    .count = pipeline_count,
    .tick = pipeline_tick,
    .take = pipeline_take,
    .states = pipeline_states,
    .stop = pipeline_stop,
    .report = pipeline_report,
    .release = pipeline_release,
    .finish = pipeline_finish,
    .close = free,
};
