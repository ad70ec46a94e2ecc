#include "measure/snapshot.h"

#include <assert.h>
#include <math.h>

#define ROUNDING_SHARE 0.001

static const CounterInfo counters[COUNTER_COUNT] = {
    [COUNTER_SECONDS] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, true},
    [COUNTER_PAUSED] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, true},
    [COUNTER_RECORDS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_IMAGES] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_DELIVERED_IMAGES] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_BATCHES] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_FETCHED_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_OPENS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_READS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_SHORT_READS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_READ_TIME] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ENCODED_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_IMAGE_PIXELS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_IMAGE_SAMPLES] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_WINDOW_PIXELS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_LARGE_PIXELS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_UNUSUAL_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_CPU_USER] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CPU_SYSTEM] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CPU_PARSE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CPU_DECODE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CPU_RESIZE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CPU_OTHER] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_READER_BUSY] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_READER_STORAGE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_READER_BLOCKED] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_BUSY] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_STARVED] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_STORAGE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_READER] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_BLOCKED] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_WORKER_ASLEEP] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_MAIN_BUSY] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_COMPUTE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_WAIT] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_MEET] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_CHECKPOINT] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_STARTUP] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_ACCELERATOR_STOPPED] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_STALLS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_STALL_CPU] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_STALL_STORAGE] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_STALL_READER] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_CHECKPOINT_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_MAJOR_FAULTS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_OBJECT_REQUESTS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_OBJECT_RETRIES] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_OBJECT_THROTTLED] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_OBJECT_RETRIED_BYTES] = {KIND_TOTAL, IN_BYTES, OF_PROCESS, false},
    [COUNTER_OBJECT_CONNECTIONS] = {KIND_TOTAL, IN_NUMBER, OF_PROCESS, false},
    [COUNTER_OBJECT_CPU] = {KIND_TOTAL, IN_SECONDS, OF_PROCESS, false},
    [COUNTER_HOST_CPU_BUSY] = {KIND_TOTAL, IN_SECONDS, OF_HOST, false},
    [COUNTER_HOST_CPU_TOTAL] = {KIND_TOTAL, IN_SECONDS, OF_HOST, false},
    [COUNTER_HOST_CPU_STEAL] = {KIND_TOTAL, IN_SECONDS, OF_HOST, false},
    [COUNTER_THROTTLED_TIME] = {KIND_TOTAL, IN_SECONDS, OF_HOST, false},
    [COUNTER_THROTTLED_PERIODS] = {KIND_TOTAL, IN_NUMBER, OF_HOST, false},
    [COUNTER_QUOTA_PERIODS] = {KIND_TOTAL, IN_NUMBER, OF_HOST, false},
    [COUNTER_SWAPPED_BYTES] = {KIND_TOTAL, IN_BYTES, OF_HOST, false},
    [COUNTER_DEVICE_READS] = {KIND_TOTAL, IN_NUMBER, OF_MOUNT, false},
    [COUNTER_DEVICE_BYTES] = {KIND_TOTAL, IN_BYTES, OF_MOUNT, false},
    [COUNTER_DEVICE_READ_TIME] = {KIND_TOTAL, IN_SECONDS, OF_MOUNT, false},
    [COUNTER_DEVICE_BUSY_TIME] = {KIND_TOTAL, IN_SECONDS, OF_MOUNT, true},
    [COUNTER_NFS_READS] = {KIND_TOTAL, IN_NUMBER, OF_MOUNT, false},
    [COUNTER_NFS_BYTES] = {KIND_TOTAL, IN_BYTES, OF_MOUNT, false},
    [COUNTER_NFS_ROUND_TRIP_TIME] = {KIND_TOTAL, IN_SECONDS, OF_MOUNT, false},
    [COUNTER_NFS_QUEUE_TIME] = {KIND_TOTAL, IN_SECONDS, OF_MOUNT, false},
    [COUNTER_NFS_RETRANSMISSIONS] = {KIND_TOTAL, IN_NUMBER, OF_MOUNT, false},
    [LEVEL_PAGE_CACHE_BYTES] = {KIND_LEVEL, IN_BYTES, OF_HOST, false},
    [LEVEL_AVAILABLE_BYTES] = {KIND_LEVEL, IN_BYTES, OF_HOST, false},
    [LEVEL_RSS_BYTES] = {KIND_LEVEL, IN_BYTES, OF_PROCESS, false},
    [LEVEL_PEAK_RSS_BYTES] = {KIND_LEVEL, IN_BYTES, OF_PROCESS, false},
    [LEVEL_READERS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_ACTIVE_WORKERS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_MAIN_PROCESSES] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_ACCELERATORS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_QUEUED_PARCELS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_PARCELS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_SHUFFLED_RECORDS] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_SHUFFLE_CAPACITY] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
    [LEVEL_READY_BATCHES] = {KIND_LEVEL, IN_NUMBER, OF_PROCESS, false},
};

CounterInfo counter_info(Counter counter)
{
    assert(counter < COUNTER_COUNT && counters[counter].kind);
    return counters[counter];
}

Snapshot snapshot_between(const Snapshot *start, const Snapshot *end)
{
    Snapshot span = *end;
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_info(counter).kind == KIND_TOTAL)
            span.of[counter] -= start->of[counter];
    }
    return span;
}

double snapshot_ratio(const Snapshot *span, Counter above, Counter below)
{
    return span->of[below] > 0 ? span->of[above] / span->of[below] : NAN;
}

double snapshot_cpu_seconds(const Snapshot *span)
{
    return span->of[COUNTER_CPU_USER] + span->of[COUNTER_CPU_SYSTEM];
}

/* Unlike fmin and fmax, it keeps an unknown value unknown. */
static double share_clamp(double share)
{
    return isnan(share) ? NAN : fmin(fmax(share, 0), 1);
}

double snapshot_hit_ratio(const Snapshot *span)
{
    /* Read-ahead and metadata can make more bytes fetched than delivered. */
    return share_clamp(1 - snapshot_ratio(span, COUNTER_FETCHED_BYTES, COUNTER_BYTES));
}

double snapshot_busy_share(const Snapshot *span)
{
    double all = span->of[LEVEL_ACCELERATORS] * span->of[COUNTER_SECONDS];
    double wanted =
        all - span->of[COUNTER_ACCELERATOR_STARTUP] - span->of[COUNTER_ACCELERATOR_STOPPED];
    return wanted > ROUNDING_SHARE * all
               ? share_clamp(span->of[COUNTER_ACCELERATOR_COMPUTE] / wanted)
               : NAN;
}

static double share_sustained(const Snapshot *span, double busy_share)
{
    if (!(span->of[LEVEL_SHUFFLE_CAPACITY] > 0))
        return busy_share;
    double reading = span->of[COUNTER_READER_BUSY] + span->of[COUNTER_READER_STORAGE];
    double supply_seconds = reading / span->of[LEVEL_READERS] / span->of[COUNTER_RECORDS];
    double demand_seconds =
        snapshot_ratio(span, COUNTER_ACCELERATOR_COMPUTE, COUNTER_DELIVERED_IMAGES) /
        span->of[LEVEL_ACCELERATORS];
    double sustained = demand_seconds / supply_seconds;
    return span->of[COUNTER_RECORDS] > 0 && sustained < busy_share ? sustained : busy_share;
}

double snapshot_utilization(const Snapshot *span)
{
    return share_sustained(span, snapshot_busy_share(span));
}

double snapshot_fed_share(const Snapshot *span)
{
    double compute = span->of[COUNTER_ACCELERATOR_COMPUTE];
    double all = compute + span->of[COUNTER_ACCELERATOR_WAIT] + span->of[COUNTER_ACCELERATOR_MEET];
    return share_sustained(span, all > 0 ? share_clamp(compute / all) : NAN);
}

void timeline_add(Timeline *timeline, const Snapshot *sample)
{
    if (timeline->count == TIMELINE_CAPACITY) {
        timeline->count /= 2;
        timeline->halvings++;
        for (size_t i = 1; i < timeline->count; i++)
            timeline->samples[i] = timeline->samples[2 * i];
    }
    timeline->samples[timeline->count++] = *sample;
}

Snapshot timeline_at(const Timeline *timeline, double seconds)
{
    assert(timeline->count > 0);
    size_t low = 0;
    size_t high = timeline->count - 1;
    if (seconds <= timeline->samples[low].of[COUNTER_SECONDS])
        return timeline->samples[low];
    if (seconds >= timeline->samples[high].of[COUNTER_SECONDS])
        return timeline->samples[high];
    while (high - low > 1) {
        size_t middle = (low + high) / 2;
        if (timeline->samples[middle].of[COUNTER_SECONDS] <= seconds)
            low = middle;
        else
            high = middle;
    }
    Snapshot at = timeline->samples[low];
    const Snapshot *after = &timeline->samples[high];
    double part =
        (seconds - at.of[COUNTER_SECONDS]) / (after->of[COUNTER_SECONDS] - at.of[COUNTER_SECONDS]);
    for (size_t i = 0; i < COUNTER_COUNT; i++)
        at.of[i] += part * (after->of[i] - at.of[i]);
    return at;
}
