#include "reference.h"

enum { FIGURES = 5, MOST_BOXES = 4 };

static const char *const figure_names[FIGURES] = {"x", "y", "width", "height", "area"};

static size_t read_boxes(const Json *expected, float boxes[MOST_BOXES][4])
{
    size_t count = 0;
    JSON_FOR_EACH (box, json_get(expected, "boxes")) {
        assert_true(count < MOST_BOXES);
        size_t corner = 0;
        JSON_FOR_EACH (value, box)
            boxes[count][corner++ % 4] = (float)json_number(value, "");
        count++;
    }
    return count;
}

static Window choose(const TransformSettings *settings, const EncodedImage *encoded, uint32_t width,
                     uint32_t height)
{
    Window window;
    assert_true(crop_choose(settings, encoded, width, height, &window, &(Error){0}));
    assert_true(window.width >= 1 && window.x + window.width <= width);
    assert_true(window.height >= 1 && window.y + window.height <= height);
    return window;
}

/* Within four standard errors of the difference between two samples of the same size. */
static void check_figure(const Json *expected, int figure, const double moments[4])
{
    char key[32];
    snprintf(key, sizeof key, "mean.%d", figure);
    double mean = json_number(expected, key);
    snprintf(key, sizeof key, "deviation.%d", figure);
    double variance = pow(json_number(expected, key), 2);
    double errors = 4 * sqrt(2 / json_number(expected, "draws"));

    double our_mean = moments[0];
    double our_variance = moments[1] - pow(our_mean, 2);
    double fourth = moments[3] - 4 * our_mean * moments[2] + 6 * pow(our_mean, 2) * moments[1] -
                    3 * pow(our_mean, 4);
    if (fabs(our_mean - mean) > errors * sqrt(variance) ||
        fabs(our_variance - variance) > errors * sqrt(fmax(fourth - pow(our_variance, 2), 0)))
        fail_msg("%gx%g: %s has mean %g and variance %g, not %g and %g",
                 json_number(expected, "width"), json_number(expected, "height"),
                 figure_names[figure], our_mean, our_variance, mean, variance);
}

static void check_distributions(const char *file, TransformSettings settings)
{
    Json *cases = reference_cases(file, "windows");
    JSON_FOR_EACH (expected, cases) {
        float boxes[MOST_BOXES][4];
        EncodedImage encoded = {.boxes = (const float(*)[4])boxes,
                                .box_count = read_boxes(expected, boxes)};
        uint32_t width = (uint32_t)json_number(expected, "width");
        uint32_t height = (uint32_t)json_number(expected, "height");
        uint64_t draws = (uint64_t)json_number(expected, "draws");
        double sums[FIGURES][4] = {{0}};
        for (uint64_t draw = 0; draw < draws; draw++) {
            encoded.seed = random_derive(7, draw);
            Window window = choose(&settings, &encoded, width, height);
            double values[FIGURES] = {window.x, window.y, window.width, window.height,
                                      window.width * window.height};
            for (int i = 0; i < FIGURES * 4; i++)
                sums[i / 4][i % 4] += pow(values[i / 4], 1 + i % 4);
        }
        for (int figure = 0; figure < FIGURES; figure++) {
            for (int power = 0; power < 4; power++)
                sums[figure][power] /= (double)draws;
            check_figure(expected, figure, sums[figure]);
        }
    }
    json_free(cases);
}

TEST(distorted_boxes_are_distributed_as_tensorflows)
{
    check_distributions("tensorflow.json", tensorflow_recipe());
}

TEST(random_resized_crops_are_distributed_as_torchvisions)
{
    check_distributions("torchvision.json", torchvision_recipe());
}

TEST(any_settings_give_a_window_inside_any_image)
{
    Random random = {1};
    for (int round = 0; round < 20000; round++) {
        TransformSettings settings = tensorflow_recipe();
        settings.crop = (CropMethod)random_below(&random, 4);
        settings.resize = (ResizeMethod)random_below(&random, 3);
        settings.crop_area[0] = pow(10, random_between(&random, -4, 0));
        settings.crop_area[1] = random_between(&random, settings.crop_area[0], 1);
        settings.crop_aspect[0] = pow(10, random_between(&random, -2, 2));
        settings.crop_aspect[1] = random_between(&random, settings.crop_aspect[0], 100);
        settings.center_scale = random_between(&random, 1, 16);
        uint32_t width = (uint32_t)pow(2, random_between(&random, 0, 16));
        uint32_t height = (uint32_t)pow(2, random_between(&random, 0, 16));
        choose(&settings, &(EncodedImage){.seed = random_next(&random)}, width, height);
    }
}

TEST(a_box_outside_the_image_fails_only_where_boxes_are_used)
{
    const float values[] = {-0.01F, 1.01F, NAN};
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        const float boxes[2][4] = {{0, 0, 1, 1}, {0, 0, values[i], 1}};
        EncodedImage encoded = {.boxes = boxes, .box_count = 2};
        TransformSettings settings = tensorflow_recipe();
        Error error = {0};
        assert_false(crop_choose(&settings, &encoded, 50, 50, &(Window){0}, &error));
        assert_contains(error.message, "bounding box 1");
        settings = torchvision_recipe();
        choose(&settings, &encoded, 50, 50);
    }
}

TEST(a_centre_crop_that_is_not_resized_shows_the_same_part)
{
    TransformSettings settings = {.crop = CROP_CENTER, .center_scale = 1.25, .resize = RESIZE_NONE};
    Window window = choose(&settings, &(EncodedImage){0}, 500, 375);
    assert_memory_equal(&window, (&(Window){100, 37, 300, 300}), sizeof window);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(distorted_boxes_are_distributed_as_tensorflows),
        cmocka_unit_test(random_resized_crops_are_distributed_as_torchvisions),
        cmocka_unit_test(any_settings_give_a_window_inside_any_image),
        cmocka_unit_test(a_box_outside_the_image_fails_only_where_boxes_are_used),
        cmocka_unit_test(a_centre_crop_that_is_not_resized_shows_the_same_part),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
