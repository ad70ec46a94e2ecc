#include "measure/steady.h"

#include <math.h>

enum { SAMPLES_LEAST = 3, PARTS = 3, PART_SAMPLES_LEAST = 4, TRIM_TENTHS_MOST = 5 };

#define SETTLED_TOLERANCE 0.05

typedef struct {
    const Snapshot *samples;
    size_t count;
} Window;

/* The least-squares slope of a total. Paced work comes in bursts, and the difference of the two
 * ends would be off by up to a whole burst. */
static double window_rate(Window window, Counter counter)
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

static bool parts_agree(Window window, Counter counter)
{
    double whole = window_rate(window, counter);
    size_t step = (window.count - 1) / PARTS;
    for (size_t part = 0; part < PARTS; part++) {
        size_t first = part * step;
        size_t count = part + 1 < PARTS ? step + 1 : window.count - first;
        double rate = window_rate((Window){window.samples + first, count}, counter);
        if (!(fabs(rate - whole) < SETTLED_TOLERANCE * whole))
            return false;
    }
    return true;
}

static Steady window_describe(Window window, bool settled)
{
    return (Steady){
        .start_seconds = window.samples[0].of[COUNTER_SECONDS],
        .end_seconds = window.samples[window.count - 1].of[COUNTER_SECONDS],
        .images_per_second = window_rate(window, COUNTER_IMAGES),
        .bytes_per_second = window_rate(window, COUNTER_BYTES),
        .settled = settled,
    };
}

Steady steady_find(const Timeline *timeline, double start_seconds, double end_seconds)
{
    Window all = {timeline->samples, timeline->count};
    while (all.count > 0 && !(all.samples[0].of[COUNTER_SECONDS] >= start_seconds))
        all = (Window){all.samples + 1, all.count - 1};
    while (all.count > 0 && all.samples[all.count - 1].of[COUNTER_SECONDS] > end_seconds)
        all.count--;
    if (all.count < SAMPLES_LEAST)
        return (Steady){NAN, NAN, NAN, NAN, false};

    for (size_t tenths = 0; tenths <= TRIM_TENTHS_MOST; tenths++) {
        size_t trimmed = all.count * tenths / 10;
        Window window = {all.samples + trimmed, all.count - trimmed};
        if (window.count > (size_t)PARTS * PART_SAMPLES_LEAST &&
            parts_agree(window, COUNTER_IMAGES) && parts_agree(window, COUNTER_BYTES))
            return window_describe(window, true);
    }
    return window_describe(all, false);
}
