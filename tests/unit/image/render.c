#include "reference.h"

#include "image/render.h"

/* The caller frees the tensor. It has no spare byte, so that ASan sees any that is written. */
static uint8_t *render(const TransformSettings *settings, Pixels pixels, bool flip,
                       const ColorChange *color, size_t *bytes)
{
    Renderer renderer;
    renderer_init(&renderer, settings);
    *bytes = renderer_prepare(&renderer, pixels, flip);
    uint8_t *tensor = malloc(*bytes);
    assert_non_null(tensor);
    renderer_write(&renderer, color, tensor);
    renderer_free(&renderer);
    return tensor;
}

static uint8_t *render_case(const Json *expected, TransformSettings *settings, size_t *bytes)
{
    Window window = reference_window(expected);
    settings->image_size = (uint64_t)json_number(expected, "size");
    settings->crop = window.width ? settings->crop : CROP_CENTER;
    settings->distort_color = json_get(expected, "color") != NULL;
    settings->dtype = DTYPE_UINT8;
    if (json_equals(expected, "dtype", "float16"))
        settings->dtype = DTYPE_FLOAT16;
    if (json_equals(expected, "dtype", "float32"))
        settings->dtype = DTYPE_FLOAT32;
    ColorChange color = {
        .brightness = json_number(expected, "color.brightness"),
        .contrast = json_number(expected, "color.contrast"),
        .saturation = json_number(expected, "color.saturation"),
        .hue_radians = json_number(expected, "color.hue_radians"),
        .contrast_first = json_is_true(expected, "color.contrast_first"),
    };

    Text file = reference_file("images", json_string(expected, "file", ""));
    DecoderMemory memory = {0};
    DecodeRequest request = request_for(&file, &window, &memory);
    request.window_only = settings->crop == CROP_DISTORTED_BOX;
    request.dct = settings->dct;
    Pixels pixels;
    assert_true(decoder_run(&request, &(ImageFacts){0}, &pixels, &(Error){0}));
    uint8_t *tensor = render(settings, pixels, json_is_true(expected, "flip"), &color, bytes);
    decoder_memory_free(&memory);
    text_free(&file);
    return tensor;
}

/* A float16 reads as its place among the float16s, so that neighbours differ by one. */
static double value_at(const void *tensor, Dtype dtype, size_t index)
{
    if (dtype == DTYPE_FLOAT32)
        return ((const float *)tensor)[index];
    if (dtype == DTYPE_UINT8)
        return ((const uint8_t *)tensor)[index];
    uint16_t half = ((const uint16_t *)tensor)[index];
    return half & 0x8000 ? -(half & 0x7FFF) : half;
}

/* TOLERANCE is for float32. The other types may round the other way, but seldom. */
static void check_case(const Json *expected, TransformSettings settings, double tolerance)
{
    size_t bytes;
    uint8_t *tensor = render_case(expected, &settings, &bytes);
    if (json_get(expected, "hash"))
        assert_near(hash_rows(tensor, bytes, 0, 1), json_number(expected, "hash"), 0);

    Text stored = reference_file("images", json_string(expected, "tensor", ""));
    Dtype dtype = settings.dtype;
    size_t step = (size_t)json_number(expected, "step");
    size_t count = stored.length / dtype_bytes(dtype);
    assert_int_equal(divide_up(bytes / dtype_bytes(dtype), step), count);
    size_t differing = 0;
    for (size_t i = 0; i < count; i++) {
        double difference = value_at(tensor, dtype, i * step) - value_at(stored.data, dtype, i);
        if (!islessequal(fabs(difference), dtype == DTYPE_FLOAT32 ? tolerance : 1))
            fail_msg("%s, %s kernels: value %zu is off by %g", json_string(expected, "name", ""),
                     image_simd_name(settings.simd), i * step, difference);
        differing += difference != 0;
    }
    assert_true(dtype == DTYPE_FLOAT32 || differing <= count / 500);
    text_free(&stored);
    free(tensor);
}

/* The last bit of a float depends on how the framework was built. */
static void check_tensors(const char *file, TransformSettings settings)
{
    Json *cases = reference_cases(file, "tensors");
    JSON_FOR_EACH (expected, cases)
        for (settings.simd = SIMD_AUTO; settings.simd <= SIMD_NONE; settings.simd++)
            check_case(expected, settings, json_get(expected, "color") ? 1e-5 : 1e-6);
    json_free(cases);
}

TEST(tensors_are_tensorflows)
{
    check_tensors("tensorflow.json", tensorflow_recipe());
}

TEST(tensors_are_torchvisions)
{
    check_tensors("torchvision.json", torchvision_recipe());
}

/* Noise with exactly the margins that Pixels promises. Returns the block to free. */
static uint8_t *make_noise(Random *random, uint32_t width, uint32_t height, Pixels *pixels)
{
    size_t stride = (size_t)width * 3;
    size_t bytes = stride * (height + 1) + 2 * PIXELS_MARGIN_BYTES;
    uint8_t *block = malloc(bytes);
    assert_non_null(block);
    for (size_t i = 0; i < bytes; i++)
        block[i] = (uint8_t)random_next(random);
    *pixels = (Pixels){block + PIXELS_MARGIN_BYTES, stride, width, height};
    return block;
}

static void invert_margins(uint8_t *block, Pixels pixels)
{
    for (size_t i = 0; i < PIXELS_MARGIN_BYTES; i++)
        block[i] ^= 0xFF;
    uint8_t *end = block + PIXELS_MARGIN_BYTES + pixels.stride * pixels.height;
    for (size_t i = 0; i < pixels.stride + PIXELS_MARGIN_BYTES; i++)
        end[i] ^= 0xFF;
}

TEST(neither_the_kernels_nor_the_bytes_around_the_pixels_change_a_tensor)
{
    Random random = {5};
    for (int round = 0; round < 600; round++) {
        TransformSettings settings = round % 2 ? tensorflow_recipe() : torchvision_recipe();
        settings.image_size = 1 + random_below(&random, 70);
        settings.crop = (CropMethod)random_below(&random, 4);
        settings.resize = (ResizeMethod)random_below(&random, 3);
        settings.dtype = (Dtype)random_below(&random, 3);
        settings.distort_color = random_below(&random, 2);
        bool flip = random_below(&random, 2);
        ColorChange color = color_choose(&random);
        uint32_t width = (uint32_t)pow(2, random_between(&random, 0, 8.5));
        uint32_t height = (uint32_t)pow(2, random_between(&random, 0, 8.5));
        Pixels pixels;
        uint8_t *block = make_noise(&random, width, height, &pixels);

        size_t bytes;
        uint8_t *vector = render(&settings, pixels, flip, &color, &bytes);
        invert_margins(block, pixels);
        settings.simd = SIMD_NONE;
        uint8_t *plain = render(&settings, pixels, flip, &color, &bytes);
        assert_memory_equal(vector, plain, bytes);
        free(vector);
        free(plain);
        free(block);
    }
}

TEST(without_a_resize_the_tensor_is_the_pixels_or_their_mirror_image)
{
    enum { WIDTH = 37, HEIGHT = 5 };
    TransformSettings settings = {
        .resize = RESIZE_NONE, .normalize = NORMALIZE_NONE, .dtype = DTYPE_FLOAT32};
    Pixels pixels;
    uint8_t *block = make_noise(&(Random){9}, WIDTH, HEIGHT, &pixels);
    for (int flip = 0; flip < 2; flip++) {
        size_t bytes;
        float *tensor = (float *)render(&settings, pixels, flip, NULL, &bytes);
        assert_int_equal(bytes, WIDTH * HEIGHT * 3 * sizeof(float));
        for (size_t i = 0; i < WIDTH * HEIGHT * 3; i++) {
            size_t x = flip ? WIDTH - 1 - i / 3 % WIDTH : i / 3 % WIDTH;
            const uint8_t *row = pixels.data + i / 3 / WIDTH * pixels.stride;
            assert_near(tensor[i], row[3 * x + i % 3], 0);
        }
        free(tensor);
    }
    free(block);
}

TEST(colour_changes_span_the_benchmarks_ranges_in_both_orders)
{
    enum { DRAWS = 4000 };
    const double expected[4][2] = {{-32, 32}, {0.5, 1.5}, {0.5, 1.5}, {-0.6283, 0.6283}};
    double seen[4][2] = {{0, 0}, {1, 1}, {1, 1}, {0, 0}};
    int contrast_first = 0;
    Random random = {2};
    for (int draw = 0; draw < DRAWS; draw++) {
        ColorChange change = color_choose(&random);
        double values[4] = {change.brightness, change.contrast, change.saturation,
                            change.hue_radians};
        for (int i = 0; i < 4; i++) {
            seen[i][0] = fmin(seen[i][0], values[i]);
            seen[i][1] = fmax(seen[i][1], values[i]);
        }
        contrast_first += change.contrast_first;
    }
    for (int i = 0; i < 8; i++)
        assert_near(seen[i / 2][i % 2], expected[i / 2][i % 2], expected[i / 2][1] / 100);
    assert_near((double)contrast_first / DRAWS, 0.5, 0.03);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(tensors_are_tensorflows),
        cmocka_unit_test(tensors_are_torchvisions),
        cmocka_unit_test(neither_the_kernels_nor_the_bytes_around_the_pixels_change_a_tensor),
        cmocka_unit_test(without_a_resize_the_tensor_is_the_pixels_or_their_mirror_image),
        cmocka_unit_test(colour_changes_span_the_benchmarks_ranges_in_both_orders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
