#include "image/transform.h"

#include "base/units.h"
#include "image/render.h"

#include <stdlib.h>

/* The window takes the seed itself. Separate streams keep each choice the same whichever of the
 * others are switched on. */
enum { STREAM_FLIP, STREAM_COLOR };

struct Transform {
    DecoderMemory memory;
    Renderer renderer;
    ColorChange color;
};

typedef struct {
    const TransformSettings *settings;
    const EncodedImage *encoded;
} ImageTask;

static bool is_positive_range(const double range[2])
{
    return range[0] > 0 && range[0] <= range[1];
}

static bool check_settings(const TransformSettings *settings, Error *error)
{
    if (settings->resize != RESIZE_NONE &&
        (settings->image_size < 1 || settings->image_size > IMAGE_SIDE_LIMIT))
        return error_set(error, ERROR_USAGE, "image_size must be from 1 to %d", IMAGE_SIDE_LIMIT);
    if ((settings->crop == CROP_DISTORTED_BOX || settings->crop == CROP_RANDOM_RESIZED) &&
        !(is_positive_range(settings->crop_area) && is_positive_range(settings->crop_aspect)))
        return error_set(error, ERROR_USAGE,
                         "crop_area and crop_aspect must each be two numbers above 0, the smaller "
                         "one first");
    if (settings->crop == CROP_CENTER && settings->center_scale < 1)
        return error_set(error, ERROR_USAGE, "center_scale must be at least 1");
    for (int c = 0; c < 3; c++)
        if (settings->normalize == NORMALIZE_MEAN_DEVIATION && settings->deviation[c] <= 0)
            return error_set(error, ERROR_USAGE, "each deviation must be above 0");
    return true;
}

Transform *transform_create(const TransformSettings *settings, Error *error)
{
    if (!check_settings(settings, error))
        return NULL;
    Transform *transform = calloc(1, sizeof *transform);
    if (!transform) {
        (void)error_no_memory(error);
        return NULL;
    }
    renderer_init(&transform->renderer, settings);
    return transform;
}

void transform_destroy(Transform *transform)
{
    if (!transform)
        return;
    decoder_memory_free(&transform->memory);
    renderer_free(&transform->renderer);
    free(transform);
}

static bool choose_window(void *context, const ImageFacts *facts, Window *window, Error *error)
{
    const ImageTask *job = context;
    if (facts->width > IMAGE_SIDE_LIMIT || facts->height > IMAGE_SIDE_LIMIT)
        return error_set(error, ERROR_DATA,
                         CAUSE_OVER_LIMIT "the image is %ux%u, and the limit for a side is %s",
                         facts->width, facts->height, units_count(IMAGE_SIDE_LIMIT).text);
    if ((uint64_t)facts->width * facts->height > job->settings->max_pixels)
        return error_set(error, ERROR_DATA,
                         CAUSE_OVER_LIMIT
                         "the image is %ux%u, over the limit of %s pixels; if it is sound, raise "
                         "--max-pixels",
                         facts->width, facts->height,
                         units_count((double)job->settings->max_pixels).text);
    return crop_choose(job->settings, job->encoded, facts->width, facts->height, window, error);
}

bool transform_decode(Transform *transform, const EncodedImage *encoded, DecodedImage *decoded,
                      Error *error)
{
    const TransformSettings *settings = &transform->renderer.settings;
    DecodeRequest request = {
        .bytes = encoded->bytes,
        .size = encoded->size,
        .dct = settings->dct,
        .window_only = settings->crop == CROP_DISTORTED_BOX,
        .strict = settings->crop == CROP_NONE,
        .choose = choose_window,
        .context = &(ImageTask){settings, encoded},
        .memory = &transform->memory,
    };
    Pixels pixels;
    if (!decoder_run(&request, &decoded->image, &pixels, error))
        return false;

    bool flip = settings->flip && random_derive(encoded->seed, STREAM_FLIP) % 2 == 1;
    transform->color = color_choose(&(Random){random_derive(encoded->seed, STREAM_COLOR)});
    decoded->window_width = pixels.width;
    decoded->window_height = pixels.height;
    decoded->tensor_bytes = renderer_prepare(&transform->renderer, pixels, flip);
    return decoded->tensor_bytes > 0 || error_no_memory(error);
}

void transform_render(Transform *transform, void *tensor)
{
    renderer_write(&transform->renderer, &transform->color, tensor);
}

size_t transform_tensor_bytes(const TransformSettings *settings)
{
    if (settings->resize == RESIZE_NONE)
        return 0;
    return settings->image_size * settings->image_size * 3 * dtype_bytes(settings->dtype);
}

const char *image_simd_name(SimdChoice choice)
{
    return kernels_choose(choice)->name;
}
