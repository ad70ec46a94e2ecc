#include "pipeline/pipeline.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "console/console.h"
#include "pipeline/checkpoint.h"
#include "pipeline/prepare.h"
#include "pipeline/setup.h"
#include "pipeline/watch.h"
#include "pipeline/work/new_memory.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    RunContext *run;
    Measurement *measurement;
    HostSampler *sampler;
    bool hung; /* a thread still uses the run, which is therefore never freed */
} Pipeline;

/* Runs the run's epochs. Preparing for them is off the clock. */
static bool segment_run(Pipeline *pipeline, Error *error)
{
    RunContext *run = pipeline->run;
    const RunHooks *hooks = &run->request.hooks;
    PipelineThreads *threads = NULL;
    if ((!hooks->prepare || hooks->prepare(hooks->context, error)) &&
        prepare_caches(run, pipeline->measurement, error))
        threads = threads_create(run, error);
    bool started = threads && (!hooks->start || hooks->start(hooks->context, error));
    if (started) {
        if (run->first_epoch == 0)
            interrupt_defer();
        pipeline->hung = !watch_run(run, threads, pipeline->sampler, pipeline->measurement);
    }
    if (pipeline->hung) {
        threads_abandon(threads);
        return true;
    }
    if (threads)
        threads_destroy(threads);
    if (run->cache_limit)
        cache_limit_destroy(run->cache_limit);
    run->cache_limit = NULL;
    return started;
}

static bool time_is_up(const Pipeline *pipeline)
{
    uint64_t duration_ns = pipeline->run->workload.run.duration_ns;
    return duration_ns > 0 && measurement_end(pipeline->measurement)->of[COUNTER_SECONDS] >=
                                  clock_seconds(duration_ns);
}

/* Processes that share a run must agree on the time, or they would not agree on whether it is up.
 */
static bool clock_align(Pipeline *pipeline, Error *error)
{
    const RunHooks *hooks = &pipeline->run->request.hooks;
    Snapshot end = *measurement_end(pipeline->measurement);
    double own_seconds = end.of[COUNTER_SECONDS];
    if (hooks->pause && !hooks->pause(hooks->context, &end.of[COUNTER_SECONDS], error))
        return false;
    if (end.of[COUNTER_SECONDS] > own_seconds)
        timeline_add(&pipeline->measurement->timeline, &end);
    return true;
}

static bool segments_run(Pipeline *pipeline, Error *error)
{
    RunContext *run = pipeline->run;
    Measurement *measurement = pipeline->measurement;
    run->end_epoch = run->workload.read.evict_each_epoch ? 1 : run->plan.epochs;
    if (!segment_run(pipeline, error))
        return false;
    while (measurement->status == RUN_COMPLETE && run->end_epoch < run->plan.epochs &&
           (measurement->tally.images > 0 || run->request.ranks > 1)) {
        bool aligned = clock_align(pipeline, &measurement->error);
        if (aligned && time_is_up(pipeline))
            break;
        run->first_epoch = run->end_epoch++;
        if (!aligned || !segment_run(pipeline, &measurement->error))
            measurement->status =
                measurement->error.kind == ERROR_INTERRUPTED ? RUN_INTERRUPTED : RUN_FAILED;
    }
    interrupt_resume();
    return true;
}

bool pipeline_found_records(const Measurement *measurement, const Dataset *dataset, Error *error)
{
    if (!measurement->epochs[0].complete || measurement->tally.images > 0)
        return true;
    if (measurement->damage_count == 0) {
        char path[PATH_MAX];
        dataset_shard_path(dataset, 0, path);
        return error_set(error, ERROR_DATA, "%s%s no records", path,
                         dataset->shard_count > 1 ? " and the other shards hold" : " holds");
    }
    Text first = {0};
    damage_describe(&measurement->damage[0], dataset, &first);
    error_record(error, ERROR_DATA, 0, "every record was skipped; the first: %s",
                 text_string(&first));
    text_free(&first);
    return false;
}

static void measurement_finish(const RunContext *run, Measurement *measurement)
{
    const Snapshot *end = measurement_end(measurement);
    const Plan *plan = &run->plan;
    measurement->drain_seconds = fmin(measurement->drain_seconds, end->of[COUNTER_SECONDS]);
    if (measurement->status == RUN_COMPLETE && run->request.ranks <= 1 &&
        !pipeline_found_records(measurement, run->request.dataset, &measurement->error))
        measurement->status = RUN_FAILED;
    if (measurement->tally.images == 0 && end->of[LEVEL_SHUFFLED_RECORDS] > 0)
        measurement_note(measurement,
                         "The run ended while the shuffle buffer was still filling, so no image "
                         "was delivered. Run for longer, or lower --shuffle-buffer.");
    if (end->of[COUNTER_SHORT_READS] > 0)
        measurement_note(
            measurement,
            "%s short reads returned less than was asked for; the rest was read again.",
            units_count(end->of[COUNTER_SHORT_READS]).text);
    if (measurement->epochs_begun > EPOCH_CAPACITY)
        measurement_note(measurement, "Only the first %d epochs are listed one by one.",
                         EPOCH_CAPACITY);
    if (run->workload.checkpoint.bytes > 0 && measurement->checkpoints.count == 0)
        measurement_note(measurement,
                         "The run ended before a checkpoint was complete. Run for longer, "
                         "or lower --checkpoint-interval.");
    if (run->cache_method != CACHE_METHOD_UNKNOWN && isnan(end->of[COUNTER_FETCHED_BYTES]))
        measurement->meter = (CacheMeter){
            CACHE_METHOD_UNKNOWN, "the kernel would not say how much of some files was cached"};
    /* A shared host's speed wanders, so it is taken at both ends of the run. */
    if (run->workload.run.until == UNTIL_DECODE)
        measurement->setup.new_memory =
            new_memory_mean(measurement->setup.new_memory, new_memory_measure(), 0.5);
    if (!measurement->epochs[1].complete)
        measurement->reuse_projected =
            order_project_reuse(&plan->order, plan->first_loader, plan->loaders,
                                run->request.dataset, &measurement->reuse, &(Error){0});
}

static bool pipeline_open(Pipeline *pipeline, const RunRequest *request, Error *error)
{
    RunContext *run = pipeline->run = calloc(1, sizeof *run);
    pipeline->measurement = calloc(1, sizeof *pipeline->measurement);
    if (!run || !pipeline->measurement)
        return error_no_memory(error);
    run->request = *request;
    run->workload = *request->workload;
    if (request->site)
        run->site = *request->site;
    run->request.workload = &run->workload;
    run->request.site = &run->site;
    pipeline->measurement->first_batch_seconds = NAN;
    pipeline->measurement->drain_seconds = NAN;
    return checkpoint_check(&run->workload.checkpoint, run->site.checkpoint_folder, error) &&
           setup_make(&run->request, &run->plan, pipeline->measurement, error);
}

static bool instruments_create(Pipeline *pipeline, Error *error)
{
    RunContext *run = pipeline->run;
    const Plan *plan = &run->plan;
    const Dataset *dataset = run->request.dataset;
    cache_meter_choose(dataset, run->workload.read.cache == CACHE_DIRECT,
                       &pipeline->measurement->meter);
    run->cache_method = pipeline->measurement->meter.method;
    if (run->workload.read.cache_limit_bytes > 0 &&
        (run->cache_method == CACHE_METHOD_MEMORY || run->cache_method == CACHE_METHOD_UNKNOWN))
        measurement_note(pipeline->measurement, "--cache-limit may have no effect here: %s.",
                         pipeline->measurement->meter.reason);
    unsigned readers = 0;
    for (unsigned i = 0; i < plan->loaders; i++)
        readers += order_count(&plan->order, plan->first_loader + i) > 0 ? plan->readers : 0;
    if (run->workload.run.until == UNTIL_DECODE)
        pipeline->measurement->setup.new_memory = new_memory_measure();
    host_peak_rss_reset();
    run->recorder = recorder_create(pipeline->measurement, dataset, readers, error);
    pipeline->sampler = run->recorder ? setup_sampler(dataset, error) : NULL;
    return pipeline->sampler != NULL;
}

static void pipeline_close(Pipeline *pipeline)
{
    if (pipeline->sampler)
        host_sampler_destroy(pipeline->sampler);
    if (pipeline->run && !pipeline->hung) {
        recorder_destroy(pipeline->run->recorder);
        free(pipeline->run);
    }
    free(pipeline->measurement);
}

bool pipeline_check(const RunRequest *request, Error *error)
{
    Pipeline pipeline = {0};
    bool possible = pipeline_open(&pipeline, request, error);
    pipeline_close(&pipeline);
    return possible;
}

Measurement *pipeline_run(const RunRequest *request, Error *error)
{
    Pipeline pipeline = {0};
    Measurement *measurement = NULL;
    if (pipeline_open(&pipeline, request, error) && instruments_create(&pipeline, error) &&
        segments_run(&pipeline, error)) {
        measurement_finish(pipeline.run, pipeline.measurement);
        measurement = pipeline.measurement;
        pipeline.measurement = NULL;
    }
    console_progress_clear();
    pipeline_close(&pipeline);
    return measurement;
}
