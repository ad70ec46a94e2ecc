#include "shard_images.h"

enum { MARKER_PROGRESSIVE_FRAME = 0xC2, MARKER_END = 0xD9, MARKER_SCAN = 0xDA };

static Transform *create(TransformSettings settings)
{
    Transform *transform = transform_create(&settings, &(Error){0});
    assert_non_null(transform);
    return transform;
}

static bool decode(Transform *transform, const Text *file, uint64_t seed, DecodedImage *decoded,
                   Error *error)
{
    EncodedImage encoded = {(const uint8_t *)file->data, file->length, .seed = seed};
    return transform_decode(transform, &encoded, decoded, error);
}

static uint32_t tensor_hash(Transform *transform, const Text *file, uint64_t seed)
{
    DecodedImage decoded;
    assert_true(decode(transform, file, seed, &decoded, &(Error){0}));
    uint8_t *tensor = malloc(decoded.tensor_bytes);
    assert_non_null(tensor);
    transform_render(transform, tensor);
    uint32_t hash = hash_rows(tensor, decoded.tensor_bytes, 0, 1);
    free(tensor);
    return hash;
}

static void assert_refused(TransformSettings settings, const Text *file, const char *cause)
{
    Transform *transform = create(settings);
    Error error = {0};
    assert_false(decode(transform, file, 0, &(DecodedImage){0}, &error));
    assert_contains(error.message, cause);
    transform_destroy(transform);
}

TEST(a_tensor_depends_on_its_seed_and_not_on_earlier_images_or_failures)
{
    TransformSettings recipes[] = {tensorflow_recipe(), torchvision_recipe()};
    for (size_t i = 0; i < COUNT_OF(recipes); i++) {
        recipes[i].image_size = 30;
        recipes[i].distort_color = true;
        Transform *used = create(recipes[i]);
        for (size_t index = 0; index < VARIANT_COUNT; index++) {
            Text file = variant_image(index);
            Text cut = {.data = file.data, .length = 300};
            assert_false(decode(used, &cut, 0, &(DecodedImage){0}, &(Error){0}));
            uint32_t other_seeds = tensor_hash(used, &file, index + 100);
            Transform *fresh = create(recipes[i]);
            uint32_t hash = tensor_hash(fresh, &file, index);
            assert_int_equal(tensor_hash(used, &file, index), hash);
            assert_int_not_equal(other_seeds, hash);
            transform_destroy(fresh);
            text_free(&file);
        }
        transform_destroy(used);
    }
}

TEST(half_of_the_images_are_flipped)
{
    enum { SEEDS = 400 };
    TransformSettings settings = tensorflow_recipe();
    settings.crop = CROP_NONE;
    settings.image_size = 8;
    Transform *flipping = create(settings);
    settings.flip = false;
    Transform *upright = create(settings);
    Text file = variant_image(VARIANT_420);
    uint32_t upright_hash = tensor_hash(upright, &file, 0);
    int flipped = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        assert_int_equal(tensor_hash(upright, &file, seed), upright_hash);
        flipped += tensor_hash(flipping, &file, seed) != upright_hash;
    }
    assert_near((double)flipped / SEEDS, 0.5, 0.08);
    text_free(&file);
    transform_destroy(flipping);
    transform_destroy(upright);
}

TEST(the_window_follows_the_boxes_and_sizes_an_unresized_tensor)
{
    TransformSettings settings = tensorflow_recipe();
    assert_int_equal(transform_tensor_bytes(&settings), 301056);
    settings.resize = RESIZE_NONE;
    settings.crop_coverage = 1;
    assert_int_equal(transform_tensor_bytes(&settings), 0);
    Transform *transform = create(settings);
    Text file = reference_file("images", "wide.jpg");
    const float boxes[1][4] = {{0.2F, 0.25F, 0.8F, 0.75F}};
    for (uint64_t seed = 0; seed < 20; seed++) {
        EncodedImage encoded = {(const uint8_t *)file.data, file.length, boxes, 1, seed};
        DecodedImage decoded;
        assert_true(transform_decode(transform, &encoded, &decoded, &(Error){0}));
        assert_int_equal(decoded.image.width, 331);
        assert_in_range(decoded.window_width, 166, 330);
        assert_in_range(decoded.window_height, 150, 250);
        assert_int_equal(decoded.tensor_bytes, decoded.window_width * decoded.window_height * 6);
    }
    text_free(&file);
    transform_destroy(transform);
}

TEST(without_a_crop_corrupt_scan_data_is_an_error)
{
    Text file = variant_image(VARIANT_420);
    memcpy(find_marker(&file, MARKER_SCAN) + 900, (uint8_t[]){0xFF, MARKER_END}, 2);
    TransformSettings settings = torchvision_recipe();
    Transform *tolerant = create(settings);
    assert_true(decode(tolerant, &file, 0, &(DecodedImage){0}, &(Error){0}));
    transform_destroy(tolerant);
    settings.crop = CROP_NONE;
    assert_refused(settings, &file, "Corrupt JPEG data");
    text_free(&file);
}

TEST(too_many_pixels_are_refused_from_the_header)
{
    TransformSettings settings = tensorflow_recipe();
    Text file = variant_image(VARIANT_PROGRESSIVE);
    memset(find_marker(&file, MARKER_PROGRESSIVE_FRAME) + 5, 0xF0, 4);
    assert_refused(settings, &file, "61680x61680, over the limit of 100,000,000 pixels");
    text_free(&file);

    file = variant_image(VARIANT_PNG);
    settings.max_pixels = 97 * 61;
    Transform *transform = create(settings);
    assert_true(decode(transform, &file, 0, &(DecodedImage){0}, &(Error){0}));
    transform_destroy(transform);
    settings.max_pixels--;
    assert_refused(settings, &file, "--max-pixels");
    text_free(&file);
}

static void assert_bad_settings(TransformSettings settings, const char *name)
{
    Error error = {0};
    assert_null(transform_create(&settings, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, name);
}

TEST(impossible_settings_are_usage_errors)
{
    assert_bad_settings((TransformSettings){.crop = CROP_NONE}, "image_size");
    assert_bad_settings((TransformSettings){.image_size = 8}, "crop_area");
    assert_bad_settings((TransformSettings){.image_size = 8, .crop = CROP_CENTER}, "center_scale");
    TransformSettings settings = torchvision_recipe();
    settings.deviation[2] = 0;
    assert_bad_settings(settings, "deviation");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_tensor_depends_on_its_seed_and_not_on_earlier_images_or_failures),
        cmocka_unit_test(half_of_the_images_are_flipped),
        cmocka_unit_test(the_window_follows_the_boxes_and_sizes_an_unresized_tensor),
        cmocka_unit_test(without_a_crop_corrupt_scan_data_is_an_error),
        cmocka_unit_test(too_many_pixels_are_refused_from_the_header),
        cmocka_unit_test(impossible_settings_are_usage_errors),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
