/* Pixels in, a tensor out: resize, flip, colour, normalise and convert, with no image between. */
#pragma once

#include "image/color.h"
#include "image/resize.h"

typedef struct {
    TransformSettings settings;
    const Kernels *kernels;
    Conversion conversion;
    Resizer resizer;
    Scratch color_rows;
} Renderer;

void renderer_init(Renderer *renderer, const TransformSettings *settings);
void renderer_free(Renderer *renderer);

/* Plans for PIXELS, which must outlive the plan. Returns the tensor's size in bytes, or 0 when
 * memory runs out. */
size_t renderer_prepare(Renderer *renderer, Pixels pixels, bool flip);

/* COLOR counts only with distort_color. */
void renderer_write(Renderer *renderer, const ColorChange *color, void *tensor);
