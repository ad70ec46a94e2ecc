/* Runs this processor's vector kernels and the plain ones on the same random rows, and compares
 * every bit, the bytes around the output included. An argument names the kernels to insist on. */
#include "base/random.h"
#include "image/kernels.h"

#include <inttypes.h>
#include <math.h>
#include <stdalign.h>
#include <stdio.h>
#include <string.h>

enum {
    ROUNDS = 1500,
    MOST_PIXELS = 320,
    MOST_VALUES = 3 * MOST_PIXELS,
    MOST_TAPS = 12,
    SOURCE_PIXELS = 700,
    GUARD_BYTES = 64,
    EXIT_SKIPPED = 77,
};

/* Of all the outputs. It shows that plain C, too, gives the same bits on every processor. */
static const uint64_t expected_digest = UINT64_C(0xFCEAE506423219F5);

typedef struct {
    size_t pixels; /* before padding */
    Columns columns;
    uint8_t source[3 * (SOURCE_PIXELS + MOST_TAPS) + 8];
    int32_t offsets[MOST_PIXELS];
    float shares[MOST_VALUES];
    int32_t weights[MOST_TAPS * MOST_VALUES];
    int32_t whole_rows[MOST_TAPS][MOST_VALUES];
    float top[COLOR_MARGIN + MOST_VALUES + COLOR_MARGIN];
    float bottom[MOST_VALUES];
    Blend blend;
    ColorMap map;
    Conversion conversion;
    bool stream;
    size_t misalignment; /* in values */
} Inputs;

typedef struct {
    alignas(64) uint8_t bytes[GUARD_BYTES + MOST_VALUES * sizeof(float) + GUARD_BYTES];
} Output;

static float random_float(Random *random, double low, double high)
{
    return (float)random_between(random, low, high);
}

static void make_rows(Inputs *inputs, Random *random)
{
    inputs->pixels = 1 + random_below(random, MOST_PIXELS);
    size_t taps = 2 + 2 * random_below(random, MOST_TAPS / 2);
    inputs->columns = (Columns){
        .pixels = (inputs->pixels + KERNEL_PIXELS - 1) / KERNEL_PIXELS * KERNEL_PIXELS,
        .offsets = inputs->offsets,
        .shares = inputs->shares,
        .mirrored = random_below(random, 2),
        .taps = taps,
        .weights = inputs->weights,
    };
    for (size_t i = 0; i < sizeof inputs->source; i++)
        inputs->source[i] = (uint8_t)random_next(random);
    for (size_t x = 0; x < MOST_PIXELS; x++)
        inputs->offsets[x] = 3 * (int32_t)random_below(random, SOURCE_PIXELS);
    for (size_t i = 0; i < taps * MOST_VALUES; i++) {
        /* Up to twice their share, so that some sums pass 255. */
        inputs->weights[i] = (int32_t)random_below(random, (2U << FILTER_BITS) / taps);
        inputs->whole_rows[i / MOST_VALUES][i % MOST_VALUES] = (uint8_t)random_next(random);
    }
    /* Whole values and a share of a half make ties to round. */
    bool ties = random_below(random, 2);
    float *top = inputs->top + COLOR_MARGIN;
    for (size_t i = 0; i < MOST_VALUES; i++) {
        inputs->shares[i] = random_float(random, 0, 1);
        top[i] = ties ? inputs->source[i] : random_float(random, 0, 255);
        inputs->bottom[i] = ties ? inputs->source[i + 1] : random_float(random, 0, 255);
    }
    inputs->blend = (Blend){top, inputs->bottom, ties ? 0.5F : random_float(random, 0, 1)};
}

static void make_maps(Inputs *inputs, Random *random)
{
    Dtype dtype = (Dtype)random_below(random, 3);
    inputs->conversion = (Conversion){dtype, {1, 1, 1}, {0, 0, 0}};
    for (size_t c = 0; c < 3; c++) {
        for (size_t k = 0; k < 3; k++)
            inputs->map.matrix[c][k] = random_float(random, -1, 2);
        inputs->map.offset[c] = random_float(random, -100, 100);
        if (dtype == DTYPE_UINT8)
            continue;
        /* From below float16's least subnormal to beyond its greatest value. */
        float scale = ldexpf(1, (int)random_below(random, 44) - 32);
        float odd_factor = random_below(random, 2) ? 17 : random_float(random, 1, 2);
        inputs->conversion.scale[c] = scale * odd_factor;
        inputs->conversion.offset[c] = scale * -(float)random_below(random, 256);
    }
    inputs->stream = random_below(random, 2);
    inputs->misalignment = random_below(random, 2) ? 0 : random_below(random, 16);
}

typedef enum { INTERPOLATE, ACROSS, DOWN, ACCUMULATE, RECOLOR, STORE, KERNEL_COUNT } Kernel;

static void run_kernel(const Kernels *kernels, Kernel kernel, const Inputs *inputs, Output *output)
{
    memset(output, 0x42, sizeof *output);
    void *out = output->bytes + GUARD_BYTES;
    size_t count = 3 * inputs->columns.pixels;
    const int32_t *rows[MOST_TAPS];
    for (size_t tap = 0; tap < MOST_TAPS; tap++)
        rows[tap] = inputs->whole_rows[tap];
    switch (kernel) {
    case INTERPOLATE:
        kernels->interpolate(inputs->source, &inputs->columns, out);
        break;
    case ACROSS:
        kernels->filter_across(inputs->source, &inputs->columns, out);
        break;
    case DOWN:
        kernels->filter_down(rows, inputs->weights, inputs->columns.taps - inputs->pixels % 2,
                             count, out);
        break;
    case ACCUMULATE:
        kernels->accumulate(inputs->blend, count, out);
        break;
    case RECOLOR:
        kernels->recolor(inputs->blend.top, &inputs->map, count, out);
        break;
    default:
        out = (uint8_t *)out + inputs->misalignment * dtype_bytes(inputs->conversion.dtype);
        kernels->store(inputs->blend, &inputs->conversion, 3 * inputs->pixels, inputs->stream, out);
        kernels->fence();
    }
}

static bool check_round(const Kernels *vector, uint64_t round, uint64_t *digest)
{
    static const char *const names[KERNEL_COUNT] = {
        "interpolate", "filter_across", "filter_down", "accumulate", "recolor", "store",
    };
    Random random = {random_derive(1, round)};
    Inputs inputs = {0};
    make_rows(&inputs, &random);
    make_maps(&inputs, &random);
    for (Kernel kernel = 0; kernel < KERNEL_COUNT; kernel++) {
        Output expected;
        Output actual;
        run_kernel(kernels_plain(), kernel, &inputs, &expected);
        run_kernel(vector, kernel, &inputs, &actual);
        if (memcmp(expected.bytes, actual.bytes, sizeof actual.bytes) != 0) {
            printf("%s %s differs from plain C in round %" PRIu64 ", on %zu pixels\n", vector->name,
                   names[kernel], round, inputs.pixels);
            return false;
        }
        for (size_t i = 0; i < sizeof actual.bytes; i++)
            *digest = *digest * 1000003 + actual.bytes[i];
    }
    return true;
}

int main(int argc, char **argv)
{
    const Kernels *vector = kernels_choose(SIMD_AUTO);
    if (argc > 1 && strcmp(argv[1], vector->name) != 0) {
        printf("the kernels chosen are %s, not %s\n", vector->name, argv[1]);
        return 1;
    }
    if (vector == kernels_plain()) {
        puts("skipped: this processor has neither AVX2 nor NEON");
        return EXIT_SKIPPED;
    }
    uint64_t digest = 0;
    for (uint64_t round = 0; round < ROUNDS; round++)
        if (!check_round(vector, round, &digest))
            return 1;
    if (digest != expected_digest) {
        printf("the outputs' digest is 0x%016" PRIX64 ", not that of other processors\n", digest);
        return 1;
    }
    printf("%s matches plain C in %d rounds\n", vector->name, ROUNDS);
    return 0;
}
