#include "meter/meter.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "console/console.h"
#include "meter/machine.h"
#include "meter/prepare.h"
#include "meter/watch.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* Returns when every thread has allocated its memory and waits for the clock. */
static bool threads_start(Meter *meter, Error *error)
{
    RunContext *run = meter->run;
    LOADS_FOR_EACH (load, &meter->loads) {
        if (!load->type->prepare(load->state, error))
            return false;
    }
    if (!accelerators_start(run, meter->loads.of, meter->measurement->setup.loaders,
                            &meter->accelerators, error))
        return false;
    while (!control_wait(&run->control, PENDING_READY, clock_now_ns() + NS_PER_SECOND, false))
        continue;
    return run->control.status == RUN_COMPLETE ||
           error_set(error, run->control.error.kind, "%s", run->control.error.message);
}

static void segment_release(Meter *meter)
{
    RunContext *run = meter->run;
    run_threads_join(run);
    free(meter->accelerators);
    meter->accelerators = NULL;
    assert(meter->loads.count <= LOADS_MOST);
    LOADS_FOR_EACH (load, &meter->loads) {
        if (load->type->release)
            load->type->release(load->state);
    }
    if (run->cache_limit)
        cache_limit_destroy(run->cache_limit);
    run->cache_limit = NULL;
}

/* Runs the run's epochs. Preparing for them is off the clock. */
static bool segment_run(Meter *meter, Error *error)
{
    RunContext *run = meter->run;
    const RunHooks *hooks = &run->request.hooks;
    control_init(&run->control);
    meter->gauges = run_gauges(run, 1, error);
    bool started = meter->gauges && (!hooks->prepare || hooks->prepare(hooks->context, error)) &&
                   prepare_caches(run, meter->loads.of, meter->measurement, error) &&
                   threads_start(meter, error) &&
                   (!hooks->start || hooks->start(hooks->context, error));
    if (started) {
        if (run->first_epoch == 0)
            interrupt_defer();
        meter->hung = !watch_run(meter);
    }
    if (meter->hung)
        run_threads_abandon(run);
    else
        segment_release(meter);
    return started;
}

static bool time_is_up(const Meter *meter)
{
    uint64_t duration_ns = meter->run->workload.run.duration_ns;
    return duration_ns > 0 &&
           measurement_end(meter->measurement)->of[COUNTER_SECONDS] >= clock_seconds(duration_ns);
}

/* Processes that share a run must agree on the time, or they would not agree on whether it is up.
 */
static bool clock_align(Meter *meter, Error *error)
{
    const RunHooks *hooks = &meter->run->request.hooks;
    Snapshot end = *measurement_end(meter->measurement);
    double own_seconds = end.of[COUNTER_SECONDS];
    if (hooks->pause && !hooks->pause(hooks->context, &end.of[COUNTER_SECONDS], error))
        return false;
    if (end.of[COUNTER_SECONDS] > own_seconds)
        timeline_add(&meter->measurement->timeline, &end);
    return true;
}

static bool segments_run(Meter *meter, Error *error)
{
    RunContext *run = meter->run;
    Measurement *measurement = meter->measurement;
    uint64_t epochs = request_epochs(&run->request);
    run->end_epoch = run->workload.read.evict_each_epoch ? 1 : epochs;
    if (!segment_run(meter, error))
        return false;
    while (measurement->status == RUN_COMPLETE && run->end_epoch < epochs &&
           (measurement->empty_epoch == 0 || run->request.ranks > 1)) {
        bool aligned = clock_align(meter, &measurement->error);
        if (aligned && time_is_up(meter))
            break;
        run->first_epoch = run->end_epoch++;
        if (!aligned || !segment_run(meter, &measurement->error))
            measurement->status =
                measurement->error.kind == ERROR_INTERRUPTED ? RUN_INTERRUPTED : RUN_FAILED;
    }
    interrupt_resume();
    return true;
}

/* One process of several may be dealt only empty shards, so their sum is judged by its epochs. */
static uint64_t first_empty_epoch(const Measurement *measurement)
{
    for (size_t i = 0; i < MIN(measurement->epochs_begun, EPOCH_CAPACITY); i++) {
        if (measurement->epochs[i].complete && measurement->epochs[i].tally.images == 0)
            return i + 1;
    }
    return measurement->empty_epoch > EPOCH_CAPACITY ? measurement->empty_epoch : 0;
}

bool meter_found_records(const Measurement *measurement, const Dataset *dataset, Error *error)
{
    uint64_t empty = first_empty_epoch(measurement);
    if (empty == 0)
        return true;
    if (measurement->tally.images > 0)
        return error_set(error, ERROR_DATA,
                         "epoch %" PRIu64 " delivered nothing, as every file or record in it was "
                         "skipped; was the dataset removed or changed during the run?",
                         empty);
    if (measurement->damage_count == 0) {
        char path[PATH_MAX];
        dataset_shard_path(dataset, 0, path);
        return error_set(error, ERROR_DATA, "%s%s no records", path,
                         dataset->shard_count > 1 ? " and the other files hold" : " holds");
    }
    Text first = {0};
    damage_describe(&measurement->damage[0], dataset, &first);
    error_record(error, ERROR_DATA, 0, "every record was skipped; the first: %s",
                 text_string(&first));
    text_free(&first);
    return false;
}

static void measurement_finish(const Meter *meter)
{
    const RunContext *run = meter->run;
    Measurement *measurement = meter->measurement;
    const Snapshot *end = measurement_end(measurement);
    measurement->drain_seconds = fmin(measurement->drain_seconds, end->of[COUNTER_SECONDS]);
    if (measurement->status == RUN_COMPLETE && run->request.ranks <= 1 &&
        !meter_found_records(measurement, run->request.dataset, &measurement->error))
        measurement->status = RUN_FAILED;
    if (measurement->epochs_begun > EPOCH_CAPACITY)
        measurement_note(measurement, "Only the first %d epochs are listed one by one.",
                         EPOCH_CAPACITY);
    LOADS_FOR_EACH (load, &meter->loads) {
        if (load->type->finish)
            load->type->finish(load->state, measurement);
    }
}

static bool meter_open(Meter *meter, const RunRequest *request, const LoadType *const *types,
                       Error *error)
{
    RunContext *run = meter->run = calloc(1, sizeof *run);
    meter->measurement = calloc(1, sizeof *meter->measurement);
    if (!run || !meter->measurement)
        return error_no_memory(error);
    run->request = *request;
    run->workload = *request->workload;
    if (request->site)
        run->site = *request->site;
    run->request.workload = &run->workload;
    run->request.site = &run->site;
    meter->measurement->first_batch_seconds = NAN;
    meter->measurement->drain_seconds = NAN;
    assert(types[0] && types[0]->take);
    for (; *types; types++) {
        assert(meter->loads.count < LOADS_MOST);
        void *state = (*types)->open(run, meter->measurement, error);
        if (!state)
            return false;
        meter->loads.of[meter->loads.count++] = (Load){*types, state};
    }
    return true;
}

static bool instruments_create(Meter *meter, Error *error)
{
    RunContext *run = meter->run;
    Measurement *measurement = meter->measurement;
    const Dataset *dataset = run->request.dataset;
    cache_meter_choose(dataset, &run->workload.read, &measurement->meter);
    run->cache_probe_maps = measurement->meter.maps;
    run->cache_method = measurement->meter.method;
    if (run->workload.read.cache_limit_bytes > 0 &&
        (run->cache_method == CACHE_METHOD_MEMORY || run->cache_method == CACHE_METHOD_UNKNOWN))
        measurement_note(measurement, "--cache-limit may have no effect here: %s.",
                         measurement->meter.reason);
    host_peak_rss_reset();
    run->recorder = recorder_create(measurement, dataset, run->share.reporters, error);
    meter->sampler = run->recorder ? machine_sampler(dataset, error) : NULL;
    return meter->sampler != NULL;
}

static bool loads_launch(const Meter *meter, Error *error)
{
    LOADS_FOR_EACH (load, &meter->loads) {
        if (load->type->launch && !load->type->launch(load->state, error))
            return false;
    }
    return true;
}

static void meter_close(Meter *meter)
{
    if (meter->sampler)
        host_sampler_destroy(meter->sampler);
    if (meter->run && !meter->hung) {
        LOADS_FOR_EACH (load, &meter->loads)
            load->type->close(load->state);
        recorder_destroy(meter->run->recorder);
        free(meter->run);
    }
    if (meter->hung)
        watchdog_abandon_threads();
    free(meter->measurement);
}

bool meter_check(const RunRequest *request, const LoadType *const *types, Error *error)
{
    Meter meter = {0};
    bool possible = meter_open(&meter, request, types, error);
    meter_close(&meter);
    return possible;
}

Measurement *meter_run(const RunRequest *request, const LoadType *const *types, Error *error)
{
    Meter meter = {0};
    Measurement *measurement = NULL;
    if (meter_open(&meter, request, types, error) && instruments_create(&meter, error) &&
        loads_launch(&meter, error) && segments_run(&meter, error)) {
        measurement_finish(&meter);
        measurement = meter.measurement;
        meter.measurement = NULL;
    }
    console_progress_clear();
    meter_close(&meter);
    return measurement;
}
