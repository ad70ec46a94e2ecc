#include "meter/watch.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/pause.h"
#include "base/watchdog.h"
#include "console/console.h"
#include "meter/progress.h"
#include "store/traffic.h"

#include <math.h>
#include <sys/resource.h>

#define TICK_NS PAUSE_POLL_NS
#define ABORT_GRACE_NS (500 * NS_PER_MS)

typedef struct {
    RunContext *run;
    const Loads *loads;
    Accelerators *accelerators;
    HostSampler *sampler;
    Measurement *measurement;
    Gauges *gauges;
    Snapshot origin; /* what the raw counters would have shown when the run's showed 0 */
    Snapshot host_origin;
    uint64_t start_ns;
    uint64_t cpu_origin_ns; /* of this thread */
    uint64_t ticks;
    bool stopped;
} Watch;

static double timeval_seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

static Snapshot raw_read(const Watch *watch, uint64_t now_ns)
{
    const RunContext *run = watch->run;
    Snapshot raw;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        CounterInfo info = counter_info(counter);
        raw.of[counter] = info.scope == OF_PROCESS ? run_gauge_total(run, counter, now_ns) : NAN;
        if (info.unit == IN_SECONDS)
            raw.of[counter] /= 1e9;
    }
    struct rusage usage = {0}; /* the process's, which has io_uring's kernel workers in it */
    getrusage(RUSAGE_SELF, &usage);
    raw.of[COUNTER_SECONDS] = clock_seconds(now_ns);
    raw.of[COUNTER_CPU_USER] = timeval_seconds(usage.ru_utime);
    raw.of[COUNTER_CPU_SYSTEM] = timeval_seconds(usage.ru_stime);
    raw.of[COUNTER_MAJOR_FAULTS] = (double)usage.ru_majflt;
    raw.of[LEVEL_RSS_BYTES] = NAN;
    raw.of[LEVEL_PEAK_RSS_BYTES] = host_peak_rss_bytes();
    raw.of[COUNTER_PAUSED] = clock_seconds(pause_total_ns());
    Traffic traffic = traffic_total();
    raw.of[COUNTER_OBJECT_REQUESTS] = (double)traffic.requests;
    raw.of[COUNTER_OBJECT_RETRIES] = (double)traffic.retries;
    raw.of[COUNTER_OBJECT_THROTTLED] = (double)traffic.throttled;
    raw.of[COUNTER_OBJECT_RETRIED_BYTES] = (double)traffic.retried_bytes;
    raw.of[COUNTER_OBJECT_CONNECTIONS] = (double)traffic.connections;
    raw.of[COUNTER_OBJECT_CPU] = clock_seconds(traffic.cpu_ns);
    if (run->cache_limit)
        raw.of[COUNTER_CPU_OTHER] += clock_seconds(cache_limit_cpu_ns(run->cache_limit));
    LOADS_FOR_EACH (load, watch->loads) {
        if (load->type->count)
            load->type->count(load->state, &raw);
    }
    accelerators_count(watch->accelerators, watch->start_ns, now_ns, &raw);
    return raw;
}

/* The run's counters now. Those of the host are unknown. Any thread may ask. */
static Snapshot snapshot_take(void *context)
{
    const Watch *watch = context;
    Snapshot raw = raw_read(watch, clock_now_ns());
    return snapshot_between(&watch->origin, &raw);
}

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

static Snapshot sample_take(Watch *watch)
{
    gauge_set(watch->gauges, COUNTER_CPU_OTHER, clock_thread_cpu_ns() - watch->cpu_origin_ns);
    Snapshot sample = snapshot_take(watch);
    Snapshot raw = host_read(watch);
    Snapshot host = snapshot_between(&watch->host_origin, &raw);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_info(counter).scope != OF_PROCESS)
            sample.of[counter] = host.of[counter];
    }
    if (isnan(sample.of[LEVEL_RSS_BYTES]))
        sample.of[LEVEL_RSS_BYTES] = host.of[LEVEL_RSS_BYTES];
    return sample;
}

static void loads_tick(const Watch *watch, const Snapshot *now)
{
    LOADS_FOR_EACH (load, watch->loads) {
        if (load->type->tick)
            load->type->tick(load->state, now);
    }
}

static void loads_stop(const Watch *watch)
{
    control_stop(&watch->run->control);
    LOADS_FOR_EACH (load, watch->loads) {
        if (load->type->stop)
            load->type->stop(load->state);
    }
}

static void alarms_check(Watch *watch)
{
    Control *control = &watch->run->control;
    const RunHooks *hooks = &watch->run->request.hooks;
    Error error = {0};
    /* A stall comes first, since this rank also hears the alarm that it raises. */
    if (!watchdog_check(&error))
        control_abort(control, RUN_STALLED, &error);
    else if (!interrupt_check(&error) || (hooks->tick && !hooks->tick(hooks->context, &error)))
        control_abort(control, error.kind == ERROR_INTERRUPTED ? RUN_INTERRUPTED : RUN_FAILED,
                      &error);
}

static void tick_take(Watch *watch)
{
    const RunContext *run = watch->run;
    Timeline *timeline = &watch->measurement->timeline;
    bool sampled = ++watch->ticks % (UINT64_C(1) << timeline->halvings) == 0;
    Snapshot now = sampled ? sample_take(watch) : snapshot_take(watch);
    if (run->request.label)
        progress_show(run, timeline, &now, watch->measurement->setup.cpus);
    if (sampled)
        timeline_add(timeline, &now);
    loads_tick(watch, &now);
}

static void loads_halt(Watch *watch)
{
    recorder_reading_ends(watch->run->recorder,
                          control_seconds(&watch->run->control, clock_now_ns()));
    watch->stopped = true;
    loads_stop(watch);
}

static bool load_lingers(const Watch *watch)
{
    const Load *load = watch->loads->of;
    return watch->run->request.open_ended && load->type->lingers &&
           load->type->lingers(load->state);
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
        if (now_ns >= limit_ns && !watch->stopped && load_lingers(watch))
            limit_ns = now_ns + TICK_NS;
        bool fruitless = run->request.ranks <= 1 && recorder_found_nothing(run->recorder);
        if (!watch->stopped && (now_ns >= limit_ns || fruitless)) {
            loads_halt(watch);
        } else if (now_ns >= tick_ns) {
            tick_ns = MAX(tick_ns, now_ns - TICK_NS / 2) + TICK_NS;
            tick_take(watch);
            alarms_check(watch);
        }
    }
    if (control->status != RUN_COMPLETE)
        loads_halt(watch);
}

/* As long as it takes while the run is sound, and only briefly once it is aborted. */
static bool pending_await(Watch *watch, Pending what)
{
    Control *control = &watch->run->control;
    while (control->status == RUN_COMPLETE) {
        if (control_wait(control, what, clock_now_ns() + TICK_NS, true))
            return true;
        alarms_check(watch);
        loads_tick(watch, NULL);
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

/* The clock goes on from where the timeline ends. */
static void clock_start(Watch *watch)
{
    Timeline *timeline = &watch->measurement->timeline;
    Snapshot host = host_read(watch);
    if (timeline->count == 0) {
        Snapshot zero = snapshot_between(&host, &host);
        zero.of[LEVEL_ACCELERATORS] = watch->measurement->setup.accelerators;
        timeline_add(timeline, &zero);
    }
    const Snapshot *so_far = measurement_end(watch->measurement);
    watch->host_origin = snapshot_between(so_far, &host);
    traffic_take_first_bytes(NULL);
    recorder_open(watch->run->recorder, snapshot_take, watch);
    watch->cpu_origin_ns = clock_thread_cpu_ns();
    uint64_t now_ns = watch->start_ns = clock_now_ns();
    Snapshot raw = raw_read(watch, now_ns);
    watch->origin = snapshot_between(so_far, &raw);
    control_start(&watch->run->control, now_ns - (uint64_t)(so_far->of[COUNTER_SECONDS] * 1e9));
}

bool watch_run(const Meter *meter)
{
    RunContext *run = meter->run;
    Measurement *measurement = meter->measurement;
    Watch watch = {run,         &meter->loads,          meter->accelerators, meter->sampler,
                   measurement, .gauges = meter->gauges};
    clock_start(&watch);
    work_watch(&watch);
    bool sound = pending_await(&watch, PENDING_WORK);
    Snapshot end = sample_take(&watch);
    timeline_end(&measurement->timeline, &end);
    console_progress_clear();

    loads_stop(&watch);
    sound = pending_await(&watch, PENDING_REPORT) && sound;
    recorder_close(run->recorder, &end);
    traffic_take_first_bytes(&measurement->latency_ns[LATENCY_FIRST_BYTE]);
    accelerators_report(watch.accelerators, &measurement->steps);
    LOADS_FOR_EACH (load, watch.loads) {
        if (load->type->report)
            load->type->report(load->state, measurement);
    }
    sound = pending_await(&watch, PENDING_IO) && sound;
    if (!sound)
        measurement_note(measurement, "Some requests never returned. The kernel may keep this "
                                      "process until the storage answers them.");
    measurement->status = run->control.status;
    if (measurement->status != RUN_COMPLETE)
        measurement->error = run->control.error;
    return sound;
}
