/* Resizing and flipping, a row of the tensor at a time, so that the work stays in the L1 cache.
 * Source rows are resized across as they are first needed, and kept in a ring until passed. */
#pragma once

#include "image/decoder.h"
#include "image/kernels.h"

/* SOURCE pixels are scaled to SCALED, of which the tensor takes COUNT from FIRST on. */
typedef struct {
    uint32_t source;
    uint64_t scaled;
    uint64_t first;
    uint32_t count;
} Axis;

/* Start from {0}. */
typedef struct {
    const Kernels *kernels;
    bool antialias;
    Pixels pixels;
    Axis across;
    Axis down;
    Columns columns;
    size_t row_values; /* with the padding that the kernels need */
    void *ring;
    uint32_t ring_rows;
    uint32_t next_source_row; /* the first that has not been in the ring */

    int32_t *filter;             /* antialias: the weights of one pixel or row */
    const int32_t **filter_rows; /* antialias: the rows that they weigh */
    float *filtered;             /* antialias: the result */
    Scratch memory;
} Resizer;

/* Plans for PIXELS, which must outlive the plan. False when memory runs out. */
bool resizer_prepare(Resizer *resizer, const Kernels *kernels, const TransformSettings *settings,
                     Pixels pixels, bool flip);

/* Valid until the next call. Y counts up from 0, and may start again. */
Blend resizer_row(Resizer *resizer, uint32_t y);

/* For the two methods: a source row resized across, as floats or, with antialias, as int32_t. */
const void *resizer_source_row(Resizer *resizer, uint32_t y);

bool bilinear_prepare(Resizer *resizer, bool flip);
Blend bilinear_row(Resizer *resizer, uint32_t y);
bool antialias_prepare(Resizer *resizer, bool flip);
Blend antialias_row(Resizer *resizer, uint32_t y);
