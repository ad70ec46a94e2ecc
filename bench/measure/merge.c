#include "measure/merge.h"

#include "base/array.h"
#include "base/random.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define STEP_SECONDS 0.1

typedef struct {
    Shared shared;
    bool from_is_longer; /* it then watched what they share for all of the time */
} Overlap;

static double seconds_of(const Measurement *measurement)
{
    return measurement_end(measurement)->of[COUNTER_SECONDS];
}

/* Unlike fmax, it keeps an unknown value unknown. */
static double greater(double one, double other)
{
    return isnan(one) || one > other ? one : other;
}

static bool is_shared(Counter counter, Shared shared)
{
    CounterScope scope = counter_info(counter).scope;
    return scope == OF_MOUNT ? shared == SHARED_HOST_AND_MOUNT
                             : scope == OF_HOST && shared != SHARED_NOTHING;
}

static void snapshot_merge(Snapshot *into, const Snapshot *from, Overlap overlap)
{
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        double *value = &into->of[counter];
        if (is_shared(counter, overlap.shared))
            *value = overlap.from_is_longer ? from->of[counter] : *value;
        else if (counter_info(counter).elapsed)
            *value = greater(*value, from->of[counter]);
        else
            *value += from->of[counter];
    }
}

/* Every merge samples at multiples of the same step, so only a process's own timeline is ever
 * interpolated, and only once. */
static bool timeline_merge(Timeline *into, const Timeline *from, double seconds, Overlap overlap)
{
    Timeline *sum = malloc(sizeof *sum);
    if (!sum)
        return false;
    sum->count = 0;
    sum->halvings = MAX(into->halvings, from->halvings);
    while (seconds / ldexp(STEP_SECONDS, (int)sum->halvings) > TIMELINE_CAPACITY - 1)
        sum->halvings++;
    double step = ldexp(STEP_SECONDS, (int)sum->halvings);
    size_t intervals = (size_t)fmax(round(seconds / step), 1);
    for (size_t i = 0; i <= intervals; i++) {
        double at = i < intervals ? (double)i * step : seconds;
        Snapshot sample = timeline_at(into, at);
        Snapshot other = timeline_at(from, at);
        snapshot_merge(&sample, &other, overlap);
        timeline_add(sum, &sample);
    }
    memcpy(into, sum, offsetof(Timeline, samples) + sum->count * sizeof(Snapshot));
    free(sum);
    return true;
}

/* A process that was dealt no shard takes no part in epochs, ramp-up or drain. */
static bool has_read(const Measurement *measurement)
{
    return measurement_end(measurement)->of[COUNTER_OPENS] > 0 || measurement->tally.images > 0;
}

static EpochRecord epoch_of(const Measurement *measurement, size_t epoch)
{
    if (epoch < measurement->epochs_begun && has_read(measurement))
        return measurement->epochs[epoch];
    return (EpochRecord){.end = *measurement_end(measurement), .complete = !has_read(measurement)};
}

static void epochs_merge(Measurement *into, const Measurement *from, Overlap overlap)
{
    uint64_t begun =
        MAX(has_read(into) ? into->epochs_begun : 0, has_read(from) ? from->epochs_begun : 0);
    for (size_t i = 0; i < MIN(begun, EPOCH_CAPACITY); i++) {
        EpochRecord sum = epoch_of(into, i);
        EpochRecord other = epoch_of(from, i);
        double seconds = fmax(has_read(into) ? sum.end.of[COUNTER_SECONDS] : 0,
                              has_read(from) ? other.end.of[COUNTER_SECONDS] : 0);
        tally_add(&sum.tally, &other.tally);
        sum.bytes += other.bytes;
        sum.fetched_bytes += other.fetched_bytes;
        sum.complete = sum.complete && other.complete;
        snapshot_merge(&sum.end, &other.end, overlap);
        sum.end.of[COUNTER_SECONDS] = seconds;
        into->epochs[i] = sum;
    }
    into->epochs_begun = begun;
}

/* The job is steady from when the last process is under way until the first runs out. */
static void steady_bounds_merge(Measurement *into, const Measurement *from)
{
    into->warm_seconds = fmax(into->warm_seconds, from->warm_seconds);
    if (!has_read(into)) {
        into->first_batch_seconds = from->first_batch_seconds;
        into->drain_seconds = from->drain_seconds;
    } else if (has_read(from)) {
        into->first_batch_seconds = greater(into->first_batch_seconds, from->first_batch_seconds);
        into->drain_seconds = fmin(into->drain_seconds, from->drain_seconds);
    }
}

/* Keeps one in STRIDE. Which one varies, or logs of one length would all give the same moments. */
static size_t visits_thin(Visit *kept, const VisitLog *log, uint64_t stride, uint64_t seed)
{
    Random random = {seed};
    size_t count = 0;
    for (size_t first = 0; first < log->kept_count; first += stride) {
        size_t chosen = first + random_below(&random, stride);
        if (chosen < log->kept_count)
            kept[count++] = log->kept[chosen];
    }
    return count;
}

static void visits_merge(VisitLog *into, const VisitLog *from)
{
    unsigned halvings = MAX(into->halvings, from->halvings);
    while (divide_up(into->kept_count, UINT64_C(1) << (halvings - into->halvings)) +
               divide_up(from->kept_count, UINT64_C(1) << (halvings - from->halvings)) >
           VISIT_CAPACITY)
        halvings++;
    into->seen += from->seen;
    size_t count =
        visits_thin(into->kept, into, UINT64_C(1) << (halvings - into->halvings), into->seen);
    count += visits_thin(into->kept + count, from, UINT64_C(1) << (halvings - from->halvings),
                         into->seen);
    into->kept_count = count;
    into->halvings = halvings;
    for (size_t i = 0; i < from->slow_count; i++)
        visit_log_rank(into, &from->slow[i]);
}

static void steps_merge(Steps *into, const Steps *from)
{
    into->count += from->count;
    into->images += from->images;
    into->least = MIN(into->least, from->least);
    into->most = MAX(into->most, from->most);
}

static void setup_merge(RunSetup *into, const RunSetup *from, Shared shared)
{
    if (strcmp(into->engine, from->engine) != 0)
        strcpy(into->engine, "mixed");
    if (!into->engine_reason[0])
        memcpy(into->engine_reason, from->engine_reason, sizeof into->engine_reason);
    if (into->workers == 0)
        into->new_memory = from->new_memory;
    else if (from->workers > 0)
        into->new_memory = new_memory_mean(into->new_memory, from->new_memory,
                                           (double)from->workers / (into->workers + from->workers));
    if (!into->reading.known || from->reading.disordered)
        into->reading = from->reading;
    into->loaders += from->loaders;
    into->readers += from->readers;
    into->workers += from->workers;
    into->accelerators += from->accelerators;
    into->interleave += from->interleave;
    into->open_ahead += from->open_ahead;
    into->queue_depth += from->queue_depth;
    into->cpus += from->cpus;
    into->memory_bytes += shared == SHARED_NOTHING ? from->memory_bytes : 0;
    into->predicted_memory_bytes += from->predicted_memory_bytes;
}

static void cache_merge(Measurement *into, const Measurement *from)
{
    if (from->meter.method == CACHE_METHOD_UNKNOWN)
        into->meter = from->meter;
    CacheState *state = &into->cache_state;
    state->resident_share = greater(state->resident_share, from->cache_state.resident_share);
    state->seconds = greater(state->seconds, from->cache_state.seconds);
    if (from->reuse.counted_bytes > 0)
        into->reuse_projected = into->reuse_projected || from->reuse_projected;
    into->reuse.counted_bytes += from->reuse.counted_bytes;
    for (size_t i = 0; i < REUSE_POINTS; i++)
        into->reuse.hit_bytes[i] += from->reuse.hit_bytes[i];
}

/* Processes write theirs at the same moments, so the time is not a sum. */
static void checkpoints_merge(CheckpointRecord *into, const CheckpointRecord *from, Overlap overlap)
{
    into->count += from->count;
    into->bytes += from->bytes;
    into->seconds = greater(into->seconds, from->seconds);
    snapshot_merge(&into->during, &from->during, overlap);
}

static void remarks_merge(Measurement *into, const Measurement *from)
{
    if (from->status > into->status) {
        into->status = from->status;
        into->error = from->error;
    }
    for (size_t i = 0; i < from->note_count; i++)
        measurement_note(into, "%s", from->notes[i]);
    for (size_t i = 0; i < from->damage_count; i++)
        measurement_add_damage(into, &from->damage[i]);
}

bool measurement_merge(Measurement *into, const Measurement *from, Shared shared)
{
    if (into->timeline.count == 0) {
        *into = *from;
        return true;
    }
    Overlap overlap = {shared, seconds_of(from) > seconds_of(into)};
    /* These two look at the timeline and the tally as they were. */
    epochs_merge(into, from, overlap);
    steady_bounds_merge(into, from);

    remarks_merge(into, from);
    loader_record_merge(&into->loader, &from->loader);
    setup_merge(&into->setup, &from->setup, shared);
    tally_add(&into->tally, &from->tally);
    steps_merge(&into->steps, &from->steps);
    into->empty_epoch = MAX(into->empty_epoch, from->empty_epoch);
    for (size_t i = 0; i < LATENCY_COUNT; i++)
        histogram_merge(&into->latency_ns[i], &from->latency_ns[i]);
    into->most_reads_in_flight += from->most_reads_in_flight;
    visits_merge(&into->visits, &from->visits);
    cache_merge(into, from);
    checkpoints_merge(&into->checkpoints, &from->checkpoints, overlap);
    return timeline_merge(&into->timeline, &from->timeline,
                          fmax(seconds_of(into), seconds_of(from)), overlap);
}
