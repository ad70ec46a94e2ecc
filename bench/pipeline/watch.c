#include "pipeline/watch.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "console/console.h"
#include "pipeline/progress.h"
#include "pipeline/work/scaler.h"

#include <inttypes.h>
#include <math.h>

#define TICK_NS (100 * NS_PER_MS)
#define STALL_WARNING_NS (5 * NS_PER_SECOND)
#define STALL_REMINDER_NS (15 * NS_PER_SECOND)
#define ABORT_GRACE_NS (500 * NS_PER_MS)
#define SCALE_SECONDS 0.5

typedef struct {
    RunContext *run;
    PipelineThreads *threads;
    HostSampler *sampler;
    Measurement *measurement;
    Snapshot host_origin;
    uint64_t ticks;
    uint64_t warning_due_ns;
    bool stopped;

    Snapshot scaled_at;
    double queued_sum;
    unsigned queued_samples;
} Watch;

static Snapshot host_read(const Watch *watch)
{
    HostCounters host;
    host_sampler_read(watch->sampler, &host);
    return (Snapshot){.of = {
                          [COUNTER_HOST_CPU_BUSY] = host.cpu_busy_seconds,
                          [COUNTER_HOST_CPU_TOTAL] = host.cpu_total_seconds,
                          [COUNTER_HOST_CPU_STEAL] = host.cpu_steal_seconds,
                          [COUNTER_THROTTLED_TIME] = host.throttled_seconds,
                          [COUNTER_THROTTLED_PERIODS] = host.throttled_periods,
                          [COUNTER_QUOTA_PERIODS] = host.quota_periods,
                          [COUNTER_SWAPPED_BYTES] = host.swapped_bytes,
                          [COUNTER_DEVICE_READS] = host.device_reads,
                          [COUNTER_DEVICE_BYTES] = host.device_read_bytes,
                          [COUNTER_DEVICE_READ_TIME] = host.device_read_seconds,
                          [COUNTER_DEVICE_BUSY_TIME] = host.device_busy_seconds,
                          [COUNTER_NFS_READS] = host.nfs_reads,
                          [COUNTER_NFS_BYTES] = host.nfs_read_bytes,
                          [COUNTER_NFS_ROUND_TRIP_TIME] = host.nfs_round_trip_seconds,
                          [COUNTER_NFS_QUEUE_TIME] = host.nfs_queue_seconds,
                          [COUNTER_NFS_RETRANSMISSIONS] = host.nfs_retransmissions,
                          [LEVEL_PAGE_CACHE_BYTES] = host.page_cache_bytes,
                          [LEVEL_AVAILABLE_BYTES] = host.available_bytes,
                          [LEVEL_RSS_BYTES] = host.rss_bytes,
                      }};
}

static Snapshot sample_take(const Watch *watch)
{
    threads_charge_caller(watch->threads);
    Snapshot sample = threads_snapshot(watch->threads);
    Snapshot raw = host_read(watch);
    Snapshot host = snapshot_between(&watch->host_origin, &raw);
    for (Counter counter = COUNTER_FIRST_OF_HOST; counter <= LEVEL_RSS_BYTES; counter++)
        sample.of[counter] = host.of[counter];
    return sample;
}

static void request_describe(const Watch *watch, const PendingRequest *request, uint64_t age_ns,
                             Error *error)
{
    char path[PATH_MAX];
    dataset_shard_path(watch->run->request.dataset, request->shard, path);
    error_record(error, ERROR_DATA, 0, "%s: ", path);
    if (request->kind == IO_READ)
        error_append(error, "the read at byte %" PRIu64, request->offset);
    else
        error_append(error, "%s", request->kind == IO_OPEN ? "opening it" : "closing it");
    error_append(error, " has not returned for %s", units_seconds(clock_seconds(age_ns)).text);
}

static void stall_check(Watch *watch)
{
    uint64_t timeout_ns = watch->run->workload.run.stall_timeout_ns;
    PendingRequest oldest = threads_oldest_request(watch->threads);
    uint64_t now_ns = clock_now_ns();
    uint64_t age_ns = now_ns - MIN(oldest.started_ns, now_ns);
    Error stall = {0};
    if (timeout_ns > 0 && age_ns >= timeout_ns) {
        request_describe(watch, &oldest, age_ns, &stall);
        error_append(&stall, ", so the run was ended as stalled (--stall-timeout)");
        control_abort(&watch->run->control, RUN_STALLED, &stall);
    } else if (age_ns >= MIN(STALL_WARNING_NS, timeout_ns ? timeout_ns / 2 : UINT64_MAX) &&
               now_ns >= watch->warning_due_ns) {
        request_describe(watch, &oldest, age_ns, &stall);
        console_warn("storage is stalled: %s", stall.message);
        watch->warning_due_ns = now_ns + STALL_REMINDER_NS;
    }
}

static void alarms_check(Watch *watch)
{
    Control *control = &watch->run->control;
    const RunHooks *hooks = &watch->run->request.hooks;
    Error error = {0};
    if (!interrupt_check(&error) || (hooks->tick && !hooks->tick(hooks->context, &error)))
        control_abort(control, error.kind == ERROR_INTERRUPTED ? RUN_INTERRUPTED : RUN_FAILED,
                      &error);
    if (control->status == RUN_COMPLETE)
        stall_check(watch);
}

static void workers_scale(Watch *watch, const Snapshot *now)
{
    const RunContext *run = watch->run;
    watch->queued_sum += now->of[LEVEL_QUEUED_PARCELS];
    watch->queued_samples++;
    Snapshot span = snapshot_between(&watch->scaled_at, now);
    /* Accelerators ask for work in bursts, so a fair look takes a few steps. */
    double seconds = fmax(SCALE_SECONDS, 3 * clock_seconds(run->workload.accelerators.step_ns));
    bool ramping = isnan(threads_first_batch_seconds(watch->threads));
    if (!ramping && span.of[COUNTER_SECONDS] < seconds)
        return;
    if (!ramping)
        threads_set_workers(watch->threads,
                            scaler_decide(&span, watch->queued_sum / watch->queued_samples,
                                          (unsigned)now->of[LEVEL_ACTIVE_WORKERS],
                                          run->plan.workers));
    watch->scaled_at = *now;
    watch->queued_sum = 0;
    watch->queued_samples = 0;
}

static void tick_take(Watch *watch)
{
    const RunContext *run = watch->run;
    Timeline *timeline = &watch->measurement->timeline;
    bool sampled = ++watch->ticks % (UINT64_C(1) << timeline->halvings) == 0;
    Snapshot now = sampled ? sample_take(watch) : threads_snapshot(watch->threads);
    if (run->request.label)
        progress_show(run, timeline, &now, watch->measurement->setup.cpus);
    if (sampled)
        timeline_add(timeline, &now);
    if (run->workload.batch.workers == WORKERS_AUTO)
        workers_scale(watch, &now);
}

static void threads_halt(Watch *watch)
{
    recorder_reading_ends(watch->run->recorder,
                          control_seconds(&watch->run->control, clock_now_ns()));
    watch->stopped = true;
    threads_stop(watch->threads);
}

/* Until the work is done or the run is aborted. */
static void work_watch(Watch *watch)
{
    RunContext *run = watch->run;
    Control *control = &run->control;
    uint64_t duration_ns = run->workload.run.duration_ns;
    uint64_t limit_ns = duration_ns ? control->zero_ns + duration_ns : UINT64_MAX;
    uint64_t tick_ns = clock_now_ns() + TICK_NS;
    while (!control_wait(control, PENDING_WORK, watch->stopped ? tick_ns : MIN(tick_ns, limit_ns),
                         true) &&
           control->status == RUN_COMPLETE) {
        uint64_t now_ns = clock_now_ns();
        bool fruitless = run->request.ranks <= 1 && recorder_found_nothing(run->recorder);
        if (!watch->stopped && (now_ns >= limit_ns || fruitless)) {
            threads_halt(watch);
        } else if (now_ns >= tick_ns) {
            tick_ns = MAX(tick_ns, now_ns - TICK_NS / 2) + TICK_NS;
            tick_take(watch);
            alarms_check(watch);
        }
    }
    if (control->status != RUN_COMPLETE)
        threads_halt(watch);
}

/* As long as it takes while the run is sound, and only briefly once it is aborted. */
static bool pending_await(Watch *watch, Pending what)
{
    Control *control = &watch->run->control;
    while (control->status == RUN_COMPLETE) {
        if (control_wait(control, what, clock_now_ns() + TICK_NS, true))
            return true;
        alarms_check(watch);
    }
    return control_wait(control, what, clock_now_ns() + ABORT_GRACE_NS, false);
}

/* The last interval would give wild rates if it were very short, so it takes in the one before. */
static void timeline_end(Timeline *timeline, const Snapshot *end)
{
    double last_seconds = timeline->samples[timeline->count - 1].of[COUNTER_SECONDS];
    if (timeline->count > 1 && end->of[COUNTER_SECONDS] - last_seconds < clock_seconds(TICK_NS / 2))
        timeline->count--;
    timeline_add(timeline, end);
}

bool watch_run(RunContext *run, PipelineThreads *threads, HostSampler *sampler,
               Measurement *measurement)
{
    Watch watch = {.run = run, .threads = threads, .sampler = sampler, .measurement = measurement};
    Timeline *timeline = &measurement->timeline;
    Snapshot host = host_read(&watch);
    if (timeline->count == 0) {
        Snapshot zero = snapshot_between(&host, &host);
        timeline_add(timeline, &zero);
    }
    watch.host_origin = snapshot_between(measurement_end(measurement), &host);
    watch.scaled_at = *measurement_end(measurement);
    threads_start(threads, measurement_end(measurement));

    work_watch(&watch);
    bool sound = pending_await(&watch, PENDING_WORK);
    Snapshot end = sample_take(&watch);
    timeline_end(timeline, &end);
    console_progress_clear();

    threads_stop(threads);
    sound = pending_await(&watch, PENDING_REPORT) && sound;
    recorder_close(run->recorder, &end);
    threads_report(threads, measurement);
    if (run->first_epoch == 0)
        measurement->first_batch_seconds = threads_first_batch_seconds(threads);
    sound = pending_await(&watch, PENDING_IO) && sound;
    if (!sound)
        measurement_note(measurement, "Some requests never returned. The kernel may keep this "
                                      "process until the storage answers them.");
    measurement->status = run->control.status;
    if (measurement->status != RUN_COMPLETE)
        measurement->error = run->control.error;
    return sound;
}
