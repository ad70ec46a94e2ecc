#include "image/resize.h"

#include "base/array.h"

#include <math.h>

/* TensorFlow's benchmarks scale in float, truncate, and round the offset down. */
static void center_as_tensorflow(Axis *axis, uint32_t short_side, double center_scale)
{
    float ratio = (float)axis->count / (float)short_side;
    uint64_t scaled = (uint64_t)((float)axis->source * ratio * (float)center_scale);
    axis->scaled = MAX(scaled, axis->count);
    axis->first = (axis->scaled - axis->count) / 2;
}

/* torchvision gives the short side a whole size first, and rounds the offset to even. */
static void center_as_torchvision(Axis *axis, uint32_t short_side, double center_scale)
{
    uint64_t scaled = (uint64_t)llround(axis->count * center_scale) * axis->source / short_side;
    axis->scaled = MAX(scaled, axis->count);
    axis->first = (uint64_t)rint((double)(axis->scaled - axis->count) / 2);
}

static Axis plan_axis(const TransformSettings *settings, uint32_t source, uint32_t short_side)
{
    uint32_t count = settings->resize == RESIZE_NONE ? source : (uint32_t)settings->image_size;
    Axis axis = {.source = source, .scaled = count, .count = count};
    if (settings->crop == CROP_CENTER && settings->resize == RESIZE_BILINEAR)
        center_as_tensorflow(&axis, short_side, settings->center_scale);
    if (settings->crop == CROP_CENTER && settings->resize == RESIZE_ANTIALIAS)
        center_as_torchvision(&axis, short_side, settings->center_scale);
    return axis;
}

bool resizer_prepare(Resizer *resizer, const Kernels *kernels, const TransformSettings *settings,
                     Pixels pixels, bool flip)
{
    uint32_t short_side = MIN(pixels.width, pixels.height);
    resizer->kernels = kernels;
    resizer->antialias = settings->resize == RESIZE_ANTIALIAS;
    resizer->pixels = pixels;
    resizer->across = plan_axis(settings, pixels.width, short_side);
    resizer->down = plan_axis(settings, pixels.height, short_side);
    resizer->columns = (Columns){.pixels = round_up(resizer->across.count, KERNEL_PIXELS)};
    resizer->row_values = 3 * resizer->columns.pixels;
    return resizer->antialias ? antialias_prepare(resizer, flip) : bilinear_prepare(resizer, flip);
}

const void *resizer_source_row(Resizer *resizer, uint32_t y)
{
    void *row = (int32_t *)resizer->ring + y % resizer->ring_rows * resizer->row_values;
    if (y < resizer->next_source_row)
        return row;
    const uint8_t *source = resizer->pixels.data + y * resizer->pixels.stride;
    if (resizer->antialias)
        resizer->kernels->filter_across(source, &resizer->columns, row);
    else
        resizer->kernels->interpolate(source, &resizer->columns, row);
    resizer->next_source_row = y + 1;
    return row;
}

Blend resizer_row(Resizer *resizer, uint32_t y)
{
    if (y == 0)
        resizer->next_source_row = 0;
    return resizer->antialias ? antialias_row(resizer, y) : bilinear_row(resizer, y);
}
