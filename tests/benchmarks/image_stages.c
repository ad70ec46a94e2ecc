/* What each stage of preprocessing costs, for each recipe, over the images named on the command
 * line. Tensors go to memory that is not in the cache, as they do in a batch. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/random.h"
#include "base/units.h"
#include "image/transform.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { TIMED_IMAGES = 400, BATCH_BYTES = 160 * 1024 * 1024 };

typedef struct {
    const char *name;
    uint64_t image_size;
    Dtype dtype;
    CropMethod crop;
    ResizeMethod resize;
    bool distort_color;
    SimdChoice simd;
} Recipe;

static const Recipe recipes[] = {
    {"float16", 224, .dtype = DTYPE_FLOAT16},
    {"float32", 224, .dtype = DTYPE_FLOAT32},
    {"uint8", 224, .dtype = DTYPE_UINT8},
    {"float32, 227", 227, .dtype = DTYPE_FLOAT32},
    {"float32, colour", 224, DTYPE_FLOAT32, .distort_color = true},
    {"float32, plain C", 224, DTYPE_FLOAT32, .simd = SIMD_NONE},
    {"float32, antialias", 224, DTYPE_FLOAT32, CROP_RANDOM_RESIZED, .resize = RESIZE_ANTIALIAS},
    {"float32, no resize", 224, DTYPE_FLOAT32, CROP_NONE, .resize = RESIZE_NONE},
};

typedef struct {
    Text *files;
    size_t file_count;
    uint8_t *batch;
    size_t batch_used;
    uint64_t decode_ns;
    uint64_t render_ns;
} Bench;

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static bool run_images(Bench *bench, Transform *transform, size_t count, Error *error)
{
    bench->decode_ns = bench->render_ns = 0;
    for (size_t i = 0; i < count; i++) {
        const Text *file = &bench->files[i % bench->file_count];
        EncodedImage encoded = {(const uint8_t *)file->data, file->length,
                                .seed = random_derive(0, i)};
        DecodedImage decoded;
        uint64_t start_ns = clock_now_ns();
        if (!transform_decode(transform, &encoded, &decoded, error))
            return error_wrap(error, "file %zu", i % bench->file_count + 1);
        uint64_t decoded_ns = clock_now_ns();
        if (bench->batch_used + decoded.tensor_bytes > BATCH_BYTES)
            bench->batch_used = 0;
        transform_render(transform, bench->batch + bench->batch_used);
        bench->batch_used += decoded.tensor_bytes;
        bench->decode_ns += decoded_ns - start_ns;
        bench->render_ns += clock_now_ns() - decoded_ns;
    }
    return true;
}

static bool measure(Bench *bench, const Recipe *recipe, Error *error)
{
    TransformSettings settings = {
        .image_size = recipe->image_size,
        .crop = recipe->crop,
        .crop_area = {0.05, 1},
        .crop_aspect = {0.75, 1.33},
        .crop_coverage = 0.1,
        .resize = recipe->resize,
        .flip = true,
        .distort_color = recipe->distort_color,
        .dtype = recipe->dtype,
        .simd = recipe->simd,
        .max_pixels = BATCH_BYTES / (3 * sizeof(float)),
    };
    Transform *transform = transform_create(&settings, error);
    bool done =
        transform && run_images(bench, transform, MIN(bench->file_count, TIMED_IMAGES), error);
    long faults_before = page_faults();
    done = done && run_images(bench, transform, TIMED_IMAGES, error);
    if (done)
        printf("%-20s %10.1f %10.1f %12.2f\n", recipe->name,
               (double)bench->decode_ns / 1e3 / TIMED_IMAGES,
               (double)bench->render_ns / 1e3 / TIMED_IMAGES,
               (double)(page_faults() - faults_before) / TIMED_IMAGES);
    transform_destroy(transform);
    return done;
}

static bool measure_all(Bench *bench, char **paths, Error *error)
{
    for (size_t i = 0; i < bench->file_count; i++)
        if (!file_read(paths[i], GIB, &bench->files[i], error))
            return false;
    memset(bench->batch, 1, BATCH_BYTES);
    printf("%-20s %10s %10s %12s\n", "per image", "decode us", "render us", "page faults");
    for (size_t i = 0; i < COUNT_OF(recipes); i++)
        if (!measure(bench, &recipes[i], error))
            return false;
    return true;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: image_stages IMAGE...\n", stderr);
        return 2;
    }
    Bench bench = {.file_count = (size_t)argc - 1, .batch = aligned_alloc(4096, BATCH_BYTES)};
    bench.files = calloc(bench.file_count, sizeof *bench.files);
    Error error = {0};
    if (!(bench.files && bench.batch ? measure_all(&bench, argv + 1, &error)
                                     : error_no_memory(&error)))
        fprintf(stderr, "image_stages: %s\n", error.message);
    for (size_t i = 0; bench.files && i < bench.file_count; i++)
        text_free(&bench.files[i]);
    free(bench.files);
    free(bench.batch);
    return (int)error.kind;
}
