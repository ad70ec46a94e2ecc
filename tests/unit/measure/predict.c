#include "unit.h"

#include "measure/predict.h"

/* A thousand of ImageNet's images, of which a window took 1 ms to decode. */
static Snapshot imagenet(void)
{
    return (Snapshot){{
        [COUNTER_IMAGES] = 1000,
        [COUNTER_ENCODED_BYTES] = 110e6,
        [COUNTER_IMAGE_PIXELS] = 190e6,
        [COUNTER_IMAGE_SAMPLES] = 500e6,
        [COUNTER_WINDOW_PIXELS] = 74e6,
        [COUNTER_CPU_DECODE] = 1,
        [COUNTER_CPU_RESIZE] = 0.06,
    }};
}

/* 2.4 us for a page, by what default malloc added to tf.data in the measurement named below. */
static const NewMemoryCosts usual_memory = {0.6, 0.6, 0.85};

static Workload workload_with(const char *name, const char *value)
{
    Workload workload;
    workload_reset(&workload);
    workload.transform.dtype = DTYPE_FLOAT32;
    assert_true(workload_set(&workload, name, value, &(Error){0}));
    return workload;
}

static Prediction predict_with(StockLoader loader, Snapshot span, const char *name,
                               const char *value)
{
    Workload workload = workload_with(name, value);
    return predict_stock_loader(loader, &span, &workload, usual_memory);
}

static double usual_ms(StockLoader loader, Snapshot span)
{
    return predict_with(loader, span, "seed", "0").cpu_ms_per_image;
}

static double ms_with_memory(StockLoader loader, Snapshot span, NewMemoryCosts costs)
{
    Workload workload = workload_with("seed", "0");
    return predict_stock_loader(loader, &span, &workload, costs).cpu_ms_per_image;
}

static void assert_none(Snapshot span, const char *name, const char *value, const char *reason)
{
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++) {
        Prediction prediction = predict_with(loader, span, name, value);
        assert_true(isnan(prediction.cpu_ms_per_image));
        assert_int_equal(prediction.source, PREDICTION_NONE);
        assert_contains(prediction.detail, reason);
    }
}

/* A quiet Zen 3 core gave 1.95 and 3.95 ms. This catches a fit gone wrong; tests/peers measures
 * the errors. */
TEST(imagenet_costs_within_a_factor_of_a_separate_measurement)
{
    assert_near(log(usual_ms(STOCK_TENSORFLOW, imagenet()) / 1.95), 0, log(1.3));
    assert_near(log(usual_ms(STOCK_PYTORCH, imagenet()) / 3.95), 0, log(1.6));
}

TEST(the_model_names_the_versions_it_came_from)
{
    Prediction prediction = predict_with(STOCK_TENSORFLOW, imagenet(), "seed", "0");
    assert_int_equal(prediction.source, PREDICTION_MODEL);
    assert_contains(prediction.detail, "TensorFlow 2.");
    assert_contains(predict_with(STOCK_PYTORCH, imagenet(), "seed", "0").detail, "Pillow");
}

TEST(a_host_of_half_the_speed_doubles_it)
{
    Snapshot slow = imagenet();
    slow.of[COUNTER_CPU_DECODE] *= 2;
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++)
        assert_near(ms_with_memory(loader, slow, (NewMemoryCosts){1.2, 1.2, 1.7}),
                    2 * usual_ms(loader, imagenet()), 1e-9);
}

TEST(each_loader_pays_for_a_tensor_of_its_own_kind_of_memory)
{
    const double tensor_ms = 224 * 224 * 3 * 4 / 1e6; /* at a nanosecond more for each byte */
    const NewMemoryCosts dearer[] = {{0.6, 1.6, 0.85}, {0.6, 0.6, 1.85}};
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++)
        for (StockLoader owner = 0; owner < STOCK_LOADER_COUNT; owner++)
            assert_near(ms_with_memory(loader, imagenet(), dearer[owner]) -
                            usual_ms(loader, imagenet()),
                        loader == owner ? tensor_ms : 0, 1e-9);
}

TEST(an_unknown_cost_of_memory_gives_no_prediction)
{
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++)
        assert_true(isnan(ms_with_memory(loader, imagenet(), (NewMemoryCosts){1, NAN, 1})));
}

TEST(the_length_of_the_run_and_our_own_other_stages_do_not_matter)
{
    Snapshot other = imagenet();
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++)
        other.of[counter] *= 7;
    other.of[COUNTER_CPU_RESIZE] *= 10;
    other.of[COUNTER_CPU_OTHER] = 3;
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++)
        assert_near(usual_ms(loader, other), usual_ms(loader, imagenet()), 1e-9);
}

/* ImageNet's photographs take 1.5 times as long to decode whole as by windows. */
TEST(a_run_that_decodes_whole_images_predicts_the_same)
{
    Snapshot whole = imagenet();
    whole.of[COUNTER_CPU_DECODE] *= 1.5;
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++) {
        double ms = predict_with(loader, whole, "crop", "random-resized").cpu_ms_per_image;
        assert_near(ms / usual_ms(loader, imagenet()), 1, 0.07);
    }
}

TEST(the_recipe_changes_the_cost)
{
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++) {
        double usual = usual_ms(loader, imagenet());
        assert_true(predict_with(loader, imagenet(), "distort-color", "true").cpu_ms_per_image >
                    1.2 * usual);
        assert_true(predict_with(loader, imagenet(), "image-size", "448").cpu_ms_per_image >
                    1.5 * usual);
        assert_true(predict_with(loader, imagenet(), "dtype", "uint8").cpu_ms_per_image < usual);
    }
}

TEST(other_recipes_have_no_prediction)
{
    assert_none(imagenet(), "until", "parse", "did not decode");
    assert_none(imagenet(), "crop", "center", "random crop");
    assert_none(imagenet(), "crop", "none", "random crop");
    assert_none(imagenet(), "resize", "none", "resized");
    assert_none(imagenet(), "image-size", "63", "image size");
    assert_none(imagenet(), "image-size", "513", "image size");
}

static Snapshot imagenet_but(Counter counter, double value)
{
    Snapshot span = imagenet();
    span.of[counter] = value;
    return span;
}

TEST(other_data_has_no_prediction)
{
    assert_none((Snapshot){{0}}, "seed", "0", "too few");
    assert_none(imagenet_but(COUNTER_IMAGES, 19), "seed", "0", "too few");
    assert_none(imagenet_but(COUNTER_CPU_DECODE, NAN), "seed", "0", "too few");
    assert_none(imagenet_but(COUNTER_IMAGE_PIXELS, 17e9), "seed", "0", "far larger");
    assert_none(imagenet_but(COUNTER_UNUSUAL_BYTES, 20e6), "seed", "0", "progressive");
    assert_true(usual_ms(STOCK_PYTORCH, imagenet_but(COUNTER_UNUSUAL_BYTES, 5e6)) > 0);
}

TEST(a_figure_of_the_user_replaces_that_loader_alone)
{
    Prediction given = predict_with(STOCK_PYTORCH, imagenet(), "pytorch-cpu-ms", "7.5");
    assert_near(given.cpu_ms_per_image, 7.5, 0);
    assert_int_equal(given.source, PREDICTION_USER);
    assert_near(
        predict_with(STOCK_TENSORFLOW, imagenet(), "pytorch-cpu-ms", "7.5").cpu_ms_per_image,
        usual_ms(STOCK_TENSORFLOW, imagenet()), 0);
    assert_near(
        predict_with(STOCK_TENSORFLOW, (Snapshot){{0}}, "tensorflow-cpu-ms", "3").cpu_ms_per_image,
        3, 0);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(imagenet_costs_within_a_factor_of_a_separate_measurement),
        cmocka_unit_test(the_model_names_the_versions_it_came_from),
        cmocka_unit_test(a_host_of_half_the_speed_doubles_it),
        cmocka_unit_test(each_loader_pays_for_a_tensor_of_its_own_kind_of_memory),
        cmocka_unit_test(an_unknown_cost_of_memory_gives_no_prediction),
        cmocka_unit_test(the_length_of_the_run_and_our_own_other_stages_do_not_matter),
        cmocka_unit_test(a_run_that_decodes_whole_images_predicts_the_same),
        cmocka_unit_test(the_recipe_changes_the_cost),
        cmocka_unit_test(other_recipes_have_no_prediction),
        cmocka_unit_test(other_data_has_no_prediction),
        cmocka_unit_test(a_figure_of_the_user_replaces_that_loader_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
