/* Reading what tests/tools/make_reference_tensors.py wrote, and the recipes that it followed. */
#pragma once

#include "unit.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"
#include "image/decoder.h"
#include "json/json.h"

#include <stdio.h>
#include <stdlib.h>

static inline TransformSettings tensorflow_recipe(void)
{
    return (TransformSettings){
        .image_size = 224,
        .crop_area = {0.05, 1},
        .crop_aspect = {0.75, 1.33},
        .crop_coverage = 0.1,
        .center_scale = 1.15,
        .flip = true,
        .max_pixels = 100000000,
    };
}

static inline TransformSettings torchvision_recipe(void)
{
    return (TransformSettings){
        .image_size = 224,
        .crop = CROP_RANDOM_RESIZED,
        .crop_area = {0.08, 1},
        .crop_aspect = {3.0 / 4, 4.0 / 3},
        .center_scale = 256.0 / 224,
        .resize = RESIZE_ANTIALIAS,
        .flip = true,
        .normalize = NORMALIZE_MEAN_DEVIATION,
        .mean = {0.485, 0.456, 0.406},
        .deviation = {0.229, 0.224, 0.225},
        .dct = DCT_ACCURATE,
        .dtype = DTYPE_FLOAT32,
        .max_pixels = 100000000,
    };
}

static inline Text reference_file(const char *folder, const char *name)
{
    char path[256];
    snprintf(path, sizeof path, "tests/data/%s/%s", folder, name);
    Text content = {0};
    Error error = {0};
    if (!file_read(path, MIB, &content, &error))
        fail_msg("%s", error.message);
    return content;
}

/* One list of cases, which is not empty. */
static inline Json *reference_cases(const char *file, const char *section)
{
    Text content = reference_file("images", file);
    Json *document = json_parse(content.data, content.length, ERROR_DATA, &(Error){0});
    Json *cases = json_take(document, section);
    assert_true(json_length(cases) > 0);
    json_free(document);
    text_free(&content);
    return cases;
}

/* A case's window; of no size when it has none. */
static inline Window reference_window(const Json *expected)
{
    uint32_t values[4] = {0};
    size_t count = 0;
    JSON_FOR_EACH (value, json_get(expected, "window"))
        values[count++ % 4] = (uint32_t)json_number(value, "");
    return (Window){values[0], values[1], values[2], values[3]};
}

static inline uint32_t hash_rows(const uint8_t *rows, size_t row_bytes, size_t stride, size_t count)
{
    uint32_t hash = 0x811C9DC5;
    for (size_t y = 0; y < count; y++)
        for (size_t i = 0; i < row_bytes; i++)
            hash = (hash ^ rows[y * stride + i]) * 0x01000193;
    return hash;
}

/* A WindowChooser for the Window in CONTEXT; one of no size stands for the whole image. */
static inline bool choose_given(void *context, const ImageFacts *facts, Window *window,
                                Error *error)
{
    (void)error;
    *window = *(const Window *)context;
    if (window->width == 0)
        *window = (Window){0, 0, facts->width, facts->height};
    return true;
}

static inline DecodeRequest request_for(const Text *file, Window *window, DecoderMemory *memory)
{
    return (DecodeRequest){
        .bytes = (const uint8_t *)file->data,
        .size = file->length,
        .choose = choose_given,
        .context = window,
        .memory = memory,
    };
}
