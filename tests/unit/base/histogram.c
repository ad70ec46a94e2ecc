#include "unit.h"

#include "base/histogram.h"
#include "base/random.h"

TEST(an_empty_histogram_knows_nothing)
{
    Histogram histogram = {0};
    histogram_add(&histogram, 5, 0);
    assert_true(isnan(histogram_mean(&histogram)));
    assert_true(isnan(histogram_percentile(&histogram, 0.5)));
}

TEST(percentiles_are_within_the_stated_error)
{
    enum { COUNT = 2048 };
    uint64_t values[COUNT];
    Histogram histogram = {0};
    for (size_t i = 0; i < COUNT; i++) {
        values[i] = (uint64_t)exp2(43.0 * (double)i / COUNT);
        histogram_add(&histogram, values[i], 1);
    }
    for (size_t i = 0; i < COUNT; i++) {
        double truth = (double)values[i];
        assert_near(histogram_percentile(&histogram, (double)(i + 1) / COUNT), truth,
                    0.016 * truth);
    }
}

TEST(the_mean_and_the_extremes_are_exact)
{
    Histogram histogram = {0};
    histogram_add(&histogram, 1001, 3);
    histogram_add(&histogram, 7777, 1);
    assert_near(histogram_mean(&histogram), 2695, 0);
    assert_near(histogram_percentile(&histogram, 0), 1001, 0);
    histogram_add(&histogram, UINT64_MAX, 1);
    assert_near(histogram_percentile(&histogram, 1), 0x1p64, 0);
}

TEST(merging_equals_adding_to_one)
{
    Histogram whole = {0}, merged = {0}, parts[3] = {0};
    Random random = {1};
    for (int i = 0; i < 1000; i++) {
        uint64_t value = 50 + random_below(&random, 1000000);
        histogram_add(&whole, value, 2);
        histogram_add(&parts[i % 2], value, 2);
    }
    for (int i = 0; i < 3; i++)
        histogram_merge(&merged, &parts[i]);
    assert_memory_equal(&merged, &whole, sizeof whole);
}

TEST(each_bucket_starts_where_the_last_ended)
{
    for (size_t bucket = 0; bucket < HISTOGRAM_BUCKETS; bucket++) {
        Histogram histogram = {0};
        histogram_add(&histogram, histogram_bucket_start(bucket), 1);
        histogram_add(&histogram, histogram_bucket_start(bucket + 1) - 1, 1);
        assert_int_equal(histogram.buckets[bucket], 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_histogram_knows_nothing),
        cmocka_unit_test(percentiles_are_within_the_stated_error),
        cmocka_unit_test(the_mean_and_the_extremes_are_exact),
        cmocka_unit_test(merging_equals_adding_to_one),
        cmocka_unit_test(each_bucket_starts_where_the_last_ended),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
