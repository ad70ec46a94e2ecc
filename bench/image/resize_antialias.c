/* Pillow's bilinear resize: a triangle that widens with the reduction, in fixed point, across and
 * then down, rounded to eight bits after each. */
#include "image/resize.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

/* The source pixels under one triangle. */
typedef struct {
    double center;
    double radius;
    uint32_t first;
    uint32_t taps;
} Triangle;

static Triangle triangle_at(const Axis *axis, size_t index)
{
    double scale = (double)axis->source / (double)axis->scaled;
    double center = ((double)(axis->first + index) + 0.5) * scale;
    double radius = MAX(scale, 1);
    long first = MAX((long)(center - radius + 0.5), 0);
    long end = MIN((long)(center + radius + 0.5), (long)axis->source);
    return (Triangle){center, radius, (uint32_t)first, (uint32_t)(end - first)};
}

static double triangle_height(const Triangle *triangle, uint32_t tap)
{
    double distance = (triangle->first + tap - triangle->center + 0.5) * (1 / triangle->radius);
    return MAX(1 - fabs(distance), 0);
}

static void triangle_weights(const Triangle *triangle, int32_t *weights)
{
    double total = 0;
    for (uint32_t tap = 0; tap < triangle->taps; tap++)
        total += triangle_height(triangle, tap);
    for (uint32_t tap = 0; tap < triangle->taps; tap++) {
        double rounded = 0.5 + triangle_height(triangle, tap) / total * (1 << FILTER_BITS);
        weights[tap] = (int32_t)rounded;
    }
}

static uint32_t most_taps(const Axis *axis)
{
    uint32_t most = 1;
    for (size_t i = 0; i < axis->count; i++) {
        uint32_t taps = triangle_at(axis, i).taps;
        most = MAX(most, taps);
    }
    return most;
}

/* torchvision flips after it resizes. */
static void plan_columns(Resizer *resizer, bool flip, int32_t *offsets, int32_t *weights)
{
    Columns *columns = &resizer->columns;
    size_t values = resizer->row_values;
    size_t count = resizer->across.count;
    memset(offsets, 0, columns->pixels * sizeof *offsets);
    memset(weights, 0, columns->taps * values * sizeof *weights);
    for (size_t x = 0; x < count; x++) {
        Triangle triangle = triangle_at(&resizer->across, flip ? count - 1 - x : x);
        triangle_weights(&triangle, resizer->filter);
        offsets[x] = 3 * (int32_t)triangle.first;
        for (size_t tap = 0; tap < triangle.taps; tap++)
            for (size_t c = 0; c < 3; c++)
                weights[tap * values + 3 * x + c] = resizer->filter[tap];
    }
    columns->offsets = offsets;
    columns->weights = weights;
}

bool antialias_prepare(Resizer *resizer, bool flip)
{
    Columns *columns = &resizer->columns;
    size_t values = resizer->row_values;
    columns->taps = round_up(most_taps(&resizer->across), 2);
    resizer->ring_rows = most_taps(&resizer->down);

    size_t filter_taps = round_up(MAX(columns->taps, resizer->ring_rows), 2);
    size_t words =
        (1 + resizer->ring_rows + columns->taps) * values + columns->pixels + filter_taps;
    size_t bytes = words * sizeof(int32_t) + resizer->ring_rows * sizeof *resizer->filter_rows;
    resizer->filtered = scratch_reserve(&resizer->memory, bytes);
    if (!resizer->filtered)
        return false;
    resizer->ring = resizer->filtered + values;
    int32_t *weights = (int32_t *)resizer->ring + resizer->ring_rows * values;
    int32_t *offsets = weights + columns->taps * values;
    resizer->filter = offsets + columns->pixels;
    resizer->filter_rows = (const int32_t **)(resizer->filter + filter_taps);
    plan_columns(resizer, flip, offsets, weights);
    return true;
}

Blend antialias_row(Resizer *resizer, uint32_t y)
{
    Triangle triangle = triangle_at(&resizer->down, y);
    triangle_weights(&triangle, resizer->filter);
    for (uint32_t tap = 0; tap < triangle.taps; tap++)
        resizer->filter_rows[tap] = resizer_source_row(resizer, triangle.first + tap);
    resizer->kernels->filter_down(resizer->filter_rows, resizer->filter, triangle.taps,
                                  resizer->row_values, resizer->filtered);
    return (Blend){resizer->filtered, resizer->filtered, 0};
}
