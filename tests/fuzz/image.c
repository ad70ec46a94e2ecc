/* The input's length chooses the recipe, so that a plain image file is a seed. */
#include "fuzz.h"
#include "image/transform.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    TransformSettings settings = {
        .image_size = 17 + size % 23,
        .crop = (CropMethod)(size % 4),
        .crop_area = {0.05, 1},
        .crop_aspect = {0.75, 1.33},
        .crop_coverage = 0.1,
        .center_scale = 1.15,
        .resize = (ResizeMethod)(size % 3),
        .flip = true,
        .distort_color = size % 5 == 0,
        .dtype = (Dtype)(size / 12 % 3),
        .simd = size % 7 ? SIMD_AUTO : SIMD_NONE,
        .max_pixels = 1 << 18,
    };
    ImageFacts facts;
    Error ignored = {0};
    image_inspect(data, size, &facts, &ignored);
    Error error = {0};
    Transform *transform = transform_create(&settings, &error);
    require(transform);
    EncodedImage encoded = {.bytes = data, .size = size, .seed = size};
    DecodedImage decoded;
    if (transform_decode(transform, &encoded, &decoded, &error)) {
        void *tensor = malloc(decoded.tensor_bytes);
        require(tensor);
        transform_render(transform, tensor);
        free(tensor);
    } else {
        require(error.kind);
    }
    transform_destroy(transform);
    return 0;
}
