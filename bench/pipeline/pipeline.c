#include "pipeline/pipeline.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "console/console.h"
#include "pipeline/checkpoint.h"
#include "pipeline/new_memory.h"
#include "pipeline/prepare.h"
#include "pipeline/setup.h"
#include "pipeline/watch.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Stage *stage;
    Measurement *measurement;
    HostSampler *sampler;
    bool hung; /* a thread still uses the stage, which is therefore never freed */
} Run;

/* Runs the stage's epochs. Preparing for them is off the clock. */
static bool segment_run(Run *run, Error *error)
{
    Stage *stage = run->stage;
    const RunHooks *hooks = &stage->request.hooks;
    Crew *crew = NULL;
    if ((!hooks->prepare || hooks->prepare(hooks->context, error)) &&
        prepare_caches(stage, run->measurement, error))
        crew = crew_create(stage, error);
    bool started = crew && (!hooks->start || hooks->start(hooks->context, error));
    if (started) {
        if (stage->first_epoch == 0)
            interrupt_defer();
        run->hung = !watch_run(stage, crew, run->sampler, run->measurement);
    }
    if (run->hung) {
        crew_abandon(crew);
        return true;
    }
    if (crew)
        crew_destroy(crew);
    if (stage->cache_limit)
        cache_limit_destroy(stage->cache_limit);
    stage->cache_limit = NULL;
    return started;
}

static bool time_is_up(const Run *run)
{
    uint64_t duration_ns = run->stage->workload.run.duration_ns;
    return duration_ns > 0 &&
           measurement_end(run->measurement)->of[COUNTER_SECONDS] >= clock_seconds(duration_ns);
}

/* Processes that share a run must agree on the time, or they would not agree on whether it is up.
 */
static bool clock_align(Run *run, Error *error)
{
    const RunHooks *hooks = &run->stage->request.hooks;
    Snapshot end = *measurement_end(run->measurement);
    double own_seconds = end.of[COUNTER_SECONDS];
    if (hooks->pause && !hooks->pause(hooks->context, &end.of[COUNTER_SECONDS], error))
        return false;
    if (end.of[COUNTER_SECONDS] > own_seconds)
        timeline_add(&run->measurement->timeline, &end);
    return true;
}

static bool segments_run(Run *run, Error *error)
{
    Stage *stage = run->stage;
    Measurement *measurement = run->measurement;
    stage->end_epoch = stage->workload.read.evict_each_epoch ? 1 : stage->plan.epochs;
    if (!segment_run(run, error))
        return false;
    while (measurement->status == RUN_COMPLETE && stage->end_epoch < stage->plan.epochs &&
           (measurement->tally.images > 0 || stage->request.ranks > 1)) {
        bool aligned = clock_align(run, &measurement->error);
        if (aligned && time_is_up(run))
            break;
        stage->first_epoch = stage->end_epoch++;
        if (!aligned || !segment_run(run, &measurement->error))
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

static void measurement_finish(const Stage *stage, Measurement *measurement)
{
    const Snapshot *end = measurement_end(measurement);
    const Plan *plan = &stage->plan;
    measurement->drain_seconds = fmin(measurement->drain_seconds, end->of[COUNTER_SECONDS]);
    if (measurement->status == RUN_COMPLETE && stage->request.ranks <= 1 &&
        !pipeline_found_records(measurement, stage->request.dataset, &measurement->error))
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
    if (stage->workload.checkpoint.bytes > 0 && measurement->checkpoints.count == 0)
        measurement_note(measurement,
                         "The run ended before a checkpoint was complete. Run for longer, "
                         "or lower --checkpoint-interval.");
    if (stage->cache_method != CACHE_METHOD_UNKNOWN && isnan(end->of[COUNTER_FETCHED_BYTES]))
        measurement->meter = (CacheMeter){
            CACHE_METHOD_UNKNOWN, "the kernel would not say how much of some files was cached"};
    /* A shared host's speed wanders, so it is taken at both ends of the run. */
    if (stage->workload.run.until == UNTIL_DECODE)
        measurement->setup.new_memory =
            new_memory_mean(measurement->setup.new_memory, new_memory_measure(), 0.5);
    if (!measurement->epochs[1].complete)
        measurement->reuse_projected =
            order_project_reuse(&plan->order, plan->first_loader, plan->loaders,
                                stage->request.dataset, &measurement->reuse, &(Error){0});
}

static bool run_open(Run *run, const RunRequest *request, Error *error)
{
    Stage *stage = run->stage = calloc(1, sizeof *stage);
    run->measurement = calloc(1, sizeof *run->measurement);
    if (!stage || !run->measurement)
        return error_no_memory(error);
    stage->request = *request;
    stage->workload = *request->workload;
    if (request->site)
        stage->site = *request->site;
    stage->request.workload = &stage->workload;
    stage->request.site = &stage->site;
    run->measurement->first_batch_seconds = NAN;
    run->measurement->drain_seconds = NAN;
    return checkpoint_check(&stage->workload.checkpoint, stage->site.checkpoint_folder, error) &&
           setup_make(&stage->request, &stage->plan, run->measurement, error);
}

static bool instruments_create(Run *run, Error *error)
{
    Stage *stage = run->stage;
    const Plan *plan = &stage->plan;
    const Dataset *dataset = stage->request.dataset;
    cache_meter_choose(dataset, stage->workload.read.cache == CACHE_DIRECT,
                       &run->measurement->meter);
    stage->cache_method = run->measurement->meter.method;
    if (stage->workload.read.cache_limit_bytes > 0 &&
        (stage->cache_method == CACHE_METHOD_MEMORY || stage->cache_method == CACHE_METHOD_UNKNOWN))
        measurement_note(run->measurement, "--cache-limit may have no effect here: %s.",
                         run->measurement->meter.reason);
    unsigned readers = 0;
    for (unsigned i = 0; i < plan->loaders; i++)
        readers += order_count(&plan->order, plan->first_loader + i) > 0 ? plan->readers : 0;
    if (stage->workload.run.until == UNTIL_DECODE)
        run->measurement->setup.new_memory = new_memory_measure();
    host_peak_rss_reset();
    stage->journal = journal_create(run->measurement, dataset, readers, error);
    run->sampler = stage->journal ? setup_sampler(dataset, error) : NULL;
    return run->sampler != NULL;
}

static void run_close(Run *run)
{
    if (run->sampler)
        host_sampler_destroy(run->sampler);
    if (run->stage && !run->hung) {
        journal_destroy(run->stage->journal);
        free(run->stage);
    }
    free(run->measurement);
}

bool pipeline_check(const RunRequest *request, Error *error)
{
    Run run = {0};
    bool possible = run_open(&run, request, error);
    run_close(&run);
    return possible;
}

Measurement *pipeline_run(const RunRequest *request, Error *error)
{
    Run run = {0};
    Measurement *measurement = NULL;
    if (run_open(&run, request, error) && instruments_create(&run, error) &&
        segments_run(&run, error)) {
        measurement_finish(run.stage, run.measurement);
        measurement = run.measurement;
        run.measurement = NULL;
    }
    console_progress_clear();
    run_close(&run);
    return measurement;
}
