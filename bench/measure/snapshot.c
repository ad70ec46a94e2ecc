#include "measure/snapshot.h"

#include <math.h>

Snapshot snapshot_between(const Snapshot *start, const Snapshot *end)
{
    Snapshot span = *end;
    for (size_t i = 0; i < LEVEL_FIRST; i++)
        span.of[i] -= start->of[i];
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
    double compute = span->of[COUNTER_ACCELERATOR_COMPUTE];
    double all = compute + span->of[COUNTER_ACCELERATOR_WAIT] + span->of[COUNTER_ACCELERATOR_MEET];
    return all > 0 ? share_clamp(compute / all) : NAN;
}

double snapshot_utilization(const Snapshot *span)
{
    double busy_share = snapshot_busy_share(span);
    if (!(span->of[LEVEL_SHUFFLE_CAPACITY] > 0))
        return busy_share;
    double reading = span->of[COUNTER_READER_BUSY] + span->of[COUNTER_READER_STORAGE];
    double supply_seconds = reading / span->of[LEVEL_READERS] / span->of[COUNTER_RECORDS];
    double demand_seconds = snapshot_ratio(span, COUNTER_ACCELERATOR_COMPUTE, COUNTER_IMAGES) /
                            span->of[LEVEL_ACCELERATORS];
    double sustained = demand_seconds / supply_seconds;
    return span->of[COUNTER_RECORDS] > 0 && sustained < busy_share ? sustained : busy_share;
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
