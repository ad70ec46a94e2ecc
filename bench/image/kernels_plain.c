#include "image/kernels.h"

#include "base/array.h"

#include <math.h>
#include <string.h>

static float mix(float near, float far, float share)
{
    return near + (far - near) * share;
}

static void interpolate(const uint8_t *source, const Columns *columns, float *row)
{
    size_t near = columns->mirrored ? 3 : 0;
    for (size_t x = 0; x < columns->pixels; x++) {
        const uint8_t *pair = source + columns->offsets[x];
        for (size_t c = 0; c < 3; c++)
            row[3 * x + c] = mix(pair[near + c], pair[3 - near + c], columns->shares[3 * x + c]);
    }
}

static int32_t filter_round(int32_t sum)
{
    return MIN((sum + (1 << (FILTER_BITS - 1))) >> FILTER_BITS, 255);
}

static void filter_across(const uint8_t *source, const Columns *columns, int32_t *row)
{
    size_t count = 3 * columns->pixels;
    for (size_t i = 0; i < count; i++) {
        const uint8_t *first = source + columns->offsets[i / 3] + i % 3;
        int32_t sum = 0;
        for (size_t tap = 0; tap < columns->taps; tap++)
            sum += first[3 * tap] * columns->weights[tap * count + i];
        row[i] = filter_round(sum);
    }
}

static void filter_down(const int32_t *const *rows, const int32_t *weights, size_t taps,
                        size_t count, float *row)
{
    for (size_t i = 0; i < count; i++) {
        int32_t sum = 0;
        for (size_t tap = 0; tap < taps; tap++)
            sum += rows[tap][i] * weights[tap];
        row[i] = (float)filter_round(sum);
    }
}

static void accumulate(Blend blend, size_t count, float *sums)
{
    for (size_t i = 0; i < count; i++)
        sums[i] += mix(blend.top[i], blend.bottom[i], blend.share);
}

static void recolor(const float *source, const ColorMap *map, size_t count, float *row)
{
    for (size_t i = 0; i < count; i += 3) {
        for (size_t c = 0; c < 3; c++) {
            float value = map->offset[c];
            for (size_t k = 0; k < 3; k++)
                value += map->matrix[c][k] * source[i + k];
            row[i + c] = MIN(MAX(value, 0.0F), 255.0F);
        }
    }
}

static uint16_t half_from_float(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    uint32_t sign = (bits >> 16) & 0x8000;
    float magnitude = fabsf(value);
    if (magnitude >= 65520) /* halfway from the greatest half to 2^16 */
        return (uint16_t)(sign | 0x7C00);
    if (magnitude < 0x1p-14F) /* subnormal: a whole number of steps of 2^-24 */
        return (uint16_t)(sign | (uint32_t)lrintf(magnitude * 0x1p24F));
    uint32_t rebased = (bits & 0x7FFFFFFF) - ((127 - 15) << 23);
    uint32_t odd = (rebased >> 13) & 1;
    return (uint16_t)(sign | (rebased + 0xFFF + odd) >> 13);
}

static void store(Blend blend, const Conversion *conversion, size_t count, bool stream, void *out)
{
    (void)stream;
    for (size_t i = 0; i < count; i++) {
        float value = mix(blend.top[i], blend.bottom[i], blend.share) * conversion->scale[i % 3] +
                      conversion->offset[i % 3];
        if (conversion->dtype == DTYPE_FLOAT32)
            ((float *)out)[i] = value;
        else if (conversion->dtype == DTYPE_FLOAT16)
            ((uint16_t *)out)[i] = half_from_float(value);
        else
            ((uint8_t *)out)[i] = (uint8_t)lrintf(value);
    }
}

static void fence(void)
{
}

const Kernels *kernels_plain(void)
{
    static const Kernels kernels = {
        "c", interpolate, filter_across, filter_down, accumulate, recolor, store, fence,
    };
    return &kernels;
}
