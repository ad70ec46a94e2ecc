/* The inner loops of rendering, one row at a time. Plain C defines each; the vector versions give
 * the same bits. They need nothing but libc, so that they can be cross-built and checked alone.
 *
 * A row holds the interleaved R, G and B values of a multiple of KERNEL_PIXELS pixels. */
#pragma once

#include "image/transform.h"

enum {
    KERNEL_PIXELS = 8,
    FILTER_BITS = 22, /* Pillow's fixed point: the weights of a filter add up to 1 << 22 */
    COLOR_MARGIN = 2,
};

/* Where the pixels of a row come from. Each pair of source pixels is read as eight bytes. */
typedef struct {
    size_t pixels;
    const int32_t *offsets; /* for each pixel: the byte at which its first source pixel starts */
    const float *shares;    /* interpolate, for each value: the share of the far pixel of two */
    bool mirrored;          /* interpolate: the far pixel is the first */
    size_t taps;            /* filter_across: source pixels for each pixel; even */
    const int32_t *weights; /* filter_across: a row of weights for each tap */
} Columns;

/* A row that is yet to be computed, as top + (bottom - top) * share. */
typedef struct {
    const float *top;
    const float *bottom;
    float share;
} Blend;

/* out[c] = offset[c] + the sum over k of matrix[c][k] * in[k] */
typedef struct {
    float matrix[3][3];
    float offset[3];
} ColorMap;

/* A value becomes value * scale + offset, rounded to the nearest of DTYPE, ties to even. For
 * DTYPE_UINT8 that must lie within 0..255. */
typedef struct {
    Dtype dtype;
    float scale[3];
    float offset[3];
} Conversion;

typedef struct {
    const char *name;
    void (*interpolate)(const uint8_t *source, const Columns *columns, float *row);

    /* Both round to whole numbers up to 255. COUNT, here and below, is in values. */
    void (*filter_across)(const uint8_t *source, const Columns *columns, int32_t *row);
    void (*filter_down)(const int32_t *const *rows, const int32_t *weights, size_t taps,
                        size_t count, float *row);

    /* Adds the blend to SUMS. */
    void (*accumulate)(Blend blend, size_t count, float *sums);

    /* Clamps to 0..255. COLOR_MARGIN finite values lie before and after SOURCE. */
    void (*recolor)(const float *source, const ColorMap *map, size_t count, float *row);

    /* COUNT is any multiple of three, and no more is written. With STREAM the output may bypass
     * the cache, and other threads see it only after `fence`. */
    void (*store)(Blend blend, const Conversion *conversion, size_t count, bool stream, void *out);
    void (*fence)(void);
} Kernels;

const Kernels *kernels_plain(void);

/* NULL on a processor without them. */
const Kernels *kernels_avx2(void);
const Kernels *kernels_neon(void);

static inline const Kernels *kernels_choose(SimdChoice choice)
{
    const Kernels *vector = kernels_avx2();
    if (!vector)
        vector = kernels_neon();
    return choice == SIMD_AUTO && vector ? vector : kernels_plain();
}

static inline size_t dtype_bytes(Dtype dtype)
{
    if (dtype == DTYPE_UINT8)
        return 1;
    return dtype == DTYPE_FLOAT16 ? 2 : 4;
}
