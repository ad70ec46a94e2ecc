#include "unit.h"

#include "verify/counts.h"

TEST(percentiles_are_values_that_were_met)
{
    Counts counts = {0};
    assert_true(isnan(counts_percentile(&counts, 0.5)) && isnan(counts_mean(&counts)));
    assert_true(counts_add(&counts, 375, 94) && counts_add(&counts, 9000, 1) &&
                counts_add(&counts, 3, 5));
    assert_near(counts_percentile(&counts, 0), 3, 0);
    assert_near(counts_percentile(&counts, 0.05), 3, 0);
    assert_near(counts_percentile(&counts, 0.06), 375, 0);
    assert_near(counts_percentile(&counts, 0.99), 375, 0);
    assert_near(counts_percentile(&counts, 1), 9000, 0);
    assert_near(counts_mean(&counts), 442.65, 1e-9);
    assert_int_equal(counts_of(&counts, 376), 0);
    assert_int_equal(counts_of(&counts, 9001), 0);
    counts_free(&counts);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(percentiles_are_values_that_were_met),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
