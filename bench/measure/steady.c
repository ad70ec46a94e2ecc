#include "measure/steady.h"

#include <math.h>

enum { PARTS = 3, SAMPLES_LEAST = PARTS + 1, PART_SAMPLES_LEAST = 4, TRIM_TENTHS_MOST = 5 };

#define SETTLED_TOLERANCE 0.05
#define IDLE_SHARE 0.01

typedef struct {
    const Snapshot *samples;
    size_t count;
} SampleRange;

/* The least-squares slope of a total. Paced work comes in bursts, and the difference of the two
 * ends would be off by up to a whole burst. */
static double window_rate(SampleRange window, Counter counter)
{
    double mean_seconds = 0;
    for (size_t i = 0; i < window.count; i++)
        mean_seconds += window.samples[i].of[COUNTER_SECONDS] / (double)window.count;
    double products = 0;
    double squares = 0;
    for (size_t i = 0; i < window.count; i++) {
        double seconds = window.samples[i].of[COUNTER_SECONDS] - mean_seconds;
        products += seconds * (window.samples[i].of[counter] - window.samples[0].of[counter]);
        squares += seconds * seconds;
    }
    return products / squares;
}

/* Each part begins with the sample that ends the one before. */
static double part_rate(SampleRange window, size_t part, Counter counter)
{
    size_t first = part * (window.count - 1) / PARTS;
    size_t last = (part + 1) * (window.count - 1) / PARTS;
    return window_rate((SampleRange){window.samples + first, last - first + 1}, counter);
}

static bool parts_agree(SampleRange window, Counter counter)
{
    double whole = window_rate(window, counter);
    for (size_t part = 0; part < PARTS; part++) {
        if (!(fabs(part_rate(window, part, counter) - whole) < SETTLED_TOLERANCE * whole))
            return false;
    }
    return true;
}

/* One or two bursts in an otherwise idle window have no rate. */
static double flowing_rate(SampleRange window, Counter counter)
{
    double whole = window_rate(window, counter);
    for (size_t part = 0; part < PARTS; part++) {
        if (!(part_rate(window, part, counter) > IDLE_SHARE * whole))
            return NAN;
    }
    return whole;
}

static Steady window_describe(SampleRange window, bool settled)
{
    return (Steady){
        .start_seconds = window.samples[0].of[COUNTER_SECONDS],
        .end_seconds = window.samples[window.count - 1].of[COUNTER_SECONDS],
        .images_per_second = flowing_rate(window, COUNTER_DELIVERED_IMAGES),
        .bytes_per_second = flowing_rate(window, COUNTER_BYTES),
        .settled = settled,
    };
}

Steady steady_find(const Timeline *timeline, double start_seconds, double end_seconds)
{
    SampleRange all = {timeline->samples, timeline->count};
    while (all.count > 0 && !(all.samples[0].of[COUNTER_SECONDS] >= start_seconds))
        all = (SampleRange){all.samples + 1, all.count - 1};
    while (all.count > 0 && all.samples[all.count - 1].of[COUNTER_SECONDS] > end_seconds)
        all.count--;
    if (all.count < SAMPLES_LEAST)
        return (Steady){NAN, NAN, NAN, NAN, false};

    for (size_t tenths = 0; tenths <= TRIM_TENTHS_MOST; tenths++) {
        size_t trimmed = all.count * tenths / 10;
        SampleRange window = {all.samples + trimmed, all.count - trimmed};
        if (window.count > (size_t)PARTS * PART_SAMPLES_LEAST &&
            parts_agree(window, COUNTER_DELIVERED_IMAGES) && parts_agree(window, COUNTER_BYTES))
            return window_describe(window, true);
    }
    return window_describe(all, false);
}
