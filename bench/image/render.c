#include "image/render.h"

#include <string.h>

/* Room for COLOR_MARGIN that keeps the rows aligned. */
enum { ROW_MARGIN = 8 };

static const Conversion unchanged = {DTYPE_FLOAT32, {1, 1, 1}, {0, 0, 0}};

static Conversion conversion_for(const TransformSettings *settings)
{
    Conversion conversion = unchanged;
    conversion.dtype = settings->dtype;
    if (settings->dtype == DTYPE_UINT8 || settings->normalize == NORMALIZE_NONE)
        return conversion;
    bool symmetric = settings->normalize == NORMALIZE_SYMMETRIC;
    for (int c = 0; c < 3; c++) {
        double mean = symmetric ? 0.5 : settings->mean[c];
        double deviation = symmetric ? 0.5 : settings->deviation[c];
        conversion.scale[c] = (float)(1 / (255 * deviation));
        conversion.offset[c] = (float)(-mean / deviation);
    }
    return conversion;
}

void renderer_init(Renderer *renderer, const TransformSettings *settings)
{
    *renderer = (Renderer){
        .settings = *settings,
        .kernels = kernels_choose(settings->simd),
        .conversion = conversion_for(settings),
    };
}

void renderer_free(Renderer *renderer)
{
    scratch_free(&renderer->resizer.memory);
    scratch_free(&renderer->color_rows);
}

static size_t color_rows_bytes(const Resizer *resizer)
{
    return 2 * (ROW_MARGIN + resizer->row_values) * sizeof(float);
}

static size_t tensor_row_bytes(const Renderer *renderer)
{
    return (size_t)renderer->resizer.across.count * 3 * dtype_bytes(renderer->settings.dtype);
}

size_t renderer_prepare(Renderer *renderer, Pixels pixels, bool flip)
{
    Resizer *resizer = &renderer->resizer;
    if (!resizer_prepare(resizer, renderer->kernels, &renderer->settings, pixels, flip) ||
        !scratch_reserve(&renderer->color_rows, color_rows_bytes(resizer)))
        return 0;
    return tensor_row_bytes(renderer) * resizer->down.count;
}

/* Contrast needs the means of the resized image first. Resizing twice keeps the memory to a few
 * rows, whatever the size. SUMS starts as zeros. */
static ColorMap measure_colors(Renderer *renderer, const ColorChange *color, float *sums)
{
    Resizer *resizer = &renderer->resizer;
    for (uint32_t y = 0; y < resizer->down.count; y++)
        renderer->kernels->accumulate(resizer_row(resizer, y), resizer->row_values, sums);
    double means[3] = {0};
    for (size_t c = 0; c < 3; c++) {
        for (size_t x = 0; x < resizer->across.count; x++)
            means[c] += sums[3 * x + c];
        means[c] /= (double)resizer->across.count * resizer->down.count;
    }
    return color_map(color, means);
}

void renderer_write(Renderer *renderer, const ColorChange *color, void *tensor)
{
    const Kernels *kernels = renderer->kernels;
    Resizer *resizer = &renderer->resizer;
    float *resized = (float *)renderer->color_rows.block + ROW_MARGIN;
    float *recolored = resized + resizer->row_values + ROW_MARGIN;
    ColorMap map = {0};
    if (renderer->settings.distort_color) {
        memset(renderer->color_rows.block, 0, color_rows_bytes(resizer));
        map = measure_colors(renderer, color, recolored);
    }
    for (uint32_t y = 0; y < resizer->down.count; y++) {
        Blend row = resizer_row(resizer, y);
        if (renderer->settings.distort_color) {
            kernels->store(row, &unchanged, resizer->row_values, false, resized);
            kernels->recolor(resized, &map, resizer->row_values, recolored);
            row = (Blend){recolored, recolored, 0};
        }
        kernels->store(row, &renderer->conversion, (size_t)resizer->across.count * 3, true,
                       (uint8_t *)tensor + y * tensor_row_bytes(renderer));
    }
    kernels->fence();
}
