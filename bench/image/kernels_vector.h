/* The kernels for any vector width. They work on groups of LANES pixels, which fill three vectors.
 * The file that includes this one defines VECTOR_NAME, LANES, the types Floats and Ints, the
 * attributes KERNEL and HELPER, and these:
 *
 *   gather_pairs   reads the pair of source pixels of each pixel in a group, and arranges them so
 *                  that every four values find their two pairs in their own 16 bytes
 *   pick_bytes     a table look-up within each 16 bytes; an index of 0x80 gives zero
 *   ints_min, floats_clamp, put_values, fence */
#pragma once

#include <string.h>

enum { GROUP = 3 * LANES };

#define FOR_EACH_VECTOR(v) _Pragma("GCC unroll 3") for (size_t v = 0; (v) < 3; (v)++)

HELPER Floats load_floats(const float *values)
{
    Floats vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

HELPER Ints load_ints(const int32_t *values)
{
    Ints vector;
    memcpy(&vector, values, sizeof vector);
    return vector;
}

HELPER void save_floats(float *values, Floats vector)
{
    memcpy(values, &vector, sizeof vector);
}

HELPER Floats to_floats(Ints vector)
{
    return __builtin_convertvector(vector, Floats);
}

/* Vector V of a group in which each value is that of its channel. */
HELPER Floats by_channel(const float channels[3], size_t v)
{
    Floats vector = {0};
#pragma GCC unroll 8
    for (size_t lane = 0; lane < LANES; lane++)
        vector[lane] = channels[(v * LANES + lane) % 3];
    return vector;
}

/* The indexes with which pick_bytes widens vector V's first source pixels. Add 3 for the second. */
HELPER Ints first_pixel_indexes(size_t v)
{
    static const int32_t bytes[] = {0, 1, 2, 8, 1, 2, 8, 9, 2, 8, 9, 10,
                                    0, 1, 2, 8, 1, 2, 8, 9, 2, 8, 9, 10};
    return load_ints(bytes + v * LANES) | (int32_t)0x80808000;
}

HELPER Floats load_blend(Blend blend, size_t at)
{
    Floats top = load_floats(blend.top + at);
    return top + (load_floats(blend.bottom + at) - top) * blend.share;
}

KERNEL void interpolate(const uint8_t *source, const Columns *columns, float *row)
{
    const Columns plan = *columns;
    Ints near_indexes[3];
    Ints far_indexes[3];
    FOR_EACH_VECTOR(v)
    {
        near_indexes[v] = first_pixel_indexes(v) + (plan.mirrored ? 3 : 0);
        far_indexes[v] = first_pixel_indexes(v) + (plan.mirrored ? 0 : 3);
    }
    for (size_t x = 0; x < plan.pixels; x += LANES) {
        Ints pairs[3];
        gather_pairs(source, plan.offsets + x, pairs);
        FOR_EACH_VECTOR(v)
        {
            size_t at = 3 * x + v * LANES;
            Ints near = pick_bytes(pairs[v], near_indexes[v]);
            Ints step = pick_bytes(pairs[v], far_indexes[v]) - near;
            save_floats(row + at,
                        to_floats(near) + to_floats(step) * load_floats(plan.shares + at));
        }
    }
}

HELPER Ints filter_round(Ints sum)
{
    return ints_min((sum + (1 << (FILTER_BITS - 1))) >> FILTER_BITS, 255);
}

KERNEL void filter_across(const uint8_t *source, const Columns *columns, int32_t *row)
{
    const Columns plan = *columns;
    size_t count = 3 * plan.pixels;
    for (size_t x = 0; x < plan.pixels; x += LANES) {
        Ints sums[3] = {{0}, {0}, {0}};
        for (size_t tap = 0; tap < plan.taps; tap += 2) {
            Ints pairs[3];
            gather_pairs(source + 3 * tap, plan.offsets + x, pairs);
            FOR_EACH_VECTOR(v)
            {
                const int32_t *weights = plan.weights + tap * count + 3 * x + v * LANES;
                Ints indexes = first_pixel_indexes(v);
                sums[v] += pick_bytes(pairs[v], indexes) * load_ints(weights) +
                           pick_bytes(pairs[v], indexes + 3) * load_ints(weights + count);
            }
        }
        FOR_EACH_VECTOR(v)
        {
            Ints rounded = filter_round(sums[v]);
            memcpy(row + 3 * x + v * LANES, &rounded, sizeof rounded);
        }
    }
}

KERNEL void filter_down(const int32_t *const *rows, const int32_t *weights, size_t taps,
                        size_t count, float *row)
{
    for (size_t i = 0; i < count; i += GROUP) {
        Ints sums[3] = {{0}, {0}, {0}};
        for (size_t tap = 0; tap < taps; tap++) {
            FOR_EACH_VECTOR(v)
            {
                sums[v] += load_ints(rows[tap] + i + v * LANES) * weights[tap];
            }
        }
        FOR_EACH_VECTOR(v)
        {
            save_floats(row + i + v * LANES, to_floats(filter_round(sums[v])));
        }
    }
}

KERNEL void accumulate(Blend blend, size_t count, float *sums)
{
    for (size_t i = 0; i < count; i += LANES)
        save_floats(sums + i, load_floats(sums + i) + load_blend(blend, i));
}

/* A value's own pixel lies within two values of it. Weighing all five, with zero for those of other
 * pixels, needs no shuffle and leaves the sum as it is. */
KERNEL void recolor(const float *source, const ColorMap *map, size_t count, float *row)
{
    enum { SPAN = 2 * COLOR_MARGIN + 1 };
    float bands[SPAN][3] = {{0}};
    for (size_t c = 0; c < 3; c++)
        for (size_t k = 0; k < 3; k++)
            bands[COLOR_MARGIN + k - c][c] = map->matrix[c][k];
    FOR_EACH_VECTOR(v)
    {
        Floats offset = by_channel(map->offset, v);
        Floats weights[SPAN];
        for (size_t band = 0; band < SPAN; band++)
            weights[band] = by_channel(bands[band], v);
        for (size_t i = v * LANES; i < count; i += GROUP) {
            Floats value = offset;
#pragma GCC unroll 5
            for (size_t band = 0; band < SPAN; band++)
                value += weights[band] * load_floats(source - COLOR_MARGIN + i + band);
            save_floats(row + i, floats_clamp(value, 0, 255));
        }
    }
}

/* A page ahead. That may lie past the tensor, which a prefetch does not mind. */
HELPER void prefetch_for_write(const uint8_t *out, size_t at)
{
    __builtin_prefetch((const void *)((uintptr_t)out + at + 4096), 1);
}

/* Inlined with a constant DTYPE and STREAM, so that the loop has no branch. */
HELPER void store_as(Dtype dtype, bool stream, Blend blend, const Conversion *conversion,
                     size_t count, uint8_t *out)
{
    size_t value_bytes = dtype_bytes(dtype);
    Floats scale[3];
    Floats offset[3];
    FOR_EACH_VECTOR(v)
    {
        scale[v] = by_channel(conversion->scale, v);
        offset[v] = by_channel(conversion->offset, v);
    }
    size_t i = 0;
    for (; i + GROUP <= count; i += GROUP) {
        if (!stream) {
            prefetch_for_write(out, i * value_bytes);
            prefetch_for_write(out, (i + GROUP / 2) * value_bytes);
        }
        FOR_EACH_VECTOR(v)
        {
            size_t at = i + v * LANES;
            put_values(dtype, stream, load_blend(blend, at) * scale[v] + offset[v],
                       out + at * value_bytes);
        }
    }
    if (i == count)
        return;
    uint8_t last[GROUP * sizeof(float)];
    FOR_EACH_VECTOR(v)
    {
        put_values(dtype, false, load_blend(blend, i + v * LANES) * scale[v] + offset[v],
                   last + v * LANES * value_bytes);
    }
    memcpy(out + i * value_bytes, last, (count - i) * value_bytes);
}

KERNEL void store(Blend blend, const Conversion *conversion, size_t count, bool stream, void *out)
{
    Dtype dtype = conversion->dtype;
    /* Streaming needs alignment, and is slow in a cache line that also takes plain stores. */
    stream = stream && count % GROUP == 0 && (uintptr_t)out % (LANES * dtype_bytes(dtype)) == 0;
    if (dtype == DTYPE_UINT8)
        store_as(DTYPE_UINT8, false, blend, conversion, count, out);
    else if (dtype == DTYPE_FLOAT16 && stream)
        store_as(DTYPE_FLOAT16, true, blend, conversion, count, out);
    else if (dtype == DTYPE_FLOAT16)
        store_as(DTYPE_FLOAT16, false, blend, conversion, count, out);
    else if (stream)
        store_as(DTYPE_FLOAT32, true, blend, conversion, count, out);
    else
        store_as(DTYPE_FLOAT32, false, blend, conversion, count, out);
}

static const Kernels vector_kernels = {
    VECTOR_NAME, interpolate, filter_across, filter_down, accumulate, recolor, store, fence,
};
