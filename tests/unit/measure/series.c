/* Timelines, steady state, intervals and the log of visits, on made-up series. */
#include "unit.h"

#include "base/random.h"
#include "measure/statistics.h"
#include "measure/steady.h"
#include "measure/visits.h"

#include <stdlib.h>

/* Ten samples a second, of images that weigh 1,000 bytes. */
static Timeline *timeline_make(double seconds, double (*images_by)(double seconds))
{
    Timeline *timeline = calloc(1, sizeof *timeline);
    assert_non_null(timeline);
    for (unsigned tick = 0; tick <= seconds * 10; tick++) {
        Snapshot sample = {{[COUNTER_SECONDS] = tick / 10.0}};
        sample.of[COUNTER_DELIVERED_IMAGES] = images_by(tick / 10.0);
        sample.of[COUNTER_BYTES] = 1000 * sample.of[COUNTER_DELIVERED_IMAGES];
        if (tick % (1U << timeline->halvings) == 0)
            timeline_add(timeline, &sample);
    }
    return timeline;
}

static Steady steady_of(double seconds, double (*images_by)(double seconds), double start)
{
    Timeline *timeline = timeline_make(seconds, images_by);
    Steady steady = steady_find(timeline, start, seconds);
    free(timeline);
    return steady;
}

static double constant(double seconds)
{
    return 500 * seconds;
}

static double slow_at_first(double seconds)
{
    return 100 * seconds + 400 * fmax(seconds - 3, 0);
}

static double ever_faster(double seconds)
{
    return 50 * seconds * seconds;
}

static double in_bursts(double seconds)
{
    return 1024 * floor(seconds / 0.348);
}

TEST(a_slow_start_is_left_out_of_the_steady_rate)
{
    Steady steady = steady_of(10, slow_at_first, 0);
    assert_true(steady.settled);
    assert_near(steady.images_per_second, 500, 1);
    assert_near(steady.bytes_per_second, 500e3, 1e3);
    assert_near(steady.start_seconds, 3, 0.11);
}

TEST(a_rate_that_keeps_changing_or_a_short_run_has_not_settled)
{
    assert_false(steady_of(10, ever_faster, 0).settled);
    Steady brief = steady_of(0.8, constant, 0);
    assert_false(brief.settled);
    assert_near(brief.images_per_second, 500, 1e-6);
}

TEST(bursts_do_not_bias_the_steady_rate)
{
    Steady steady = steady_of(10, in_bursts, 0);
    assert_true(steady.settled);
    assert_near(steady.images_per_second, 1024 / 0.348, 15);
}

TEST(a_burst_or_two_have_no_steady_rate)
{
    assert_true(isnan(steady_of(0.9, in_bursts, 0).images_per_second));
}

TEST(without_a_first_batch_the_steady_rate_is_unknown)
{
    assert_true(isnan(steady_of(10, constant, NAN).images_per_second));
    assert_true(isnan(steady_of(10, constant, 9.95).images_per_second));
}

TEST(a_day_fits_in_the_timeline_and_keeps_its_totals)
{
    Timeline *timeline = timeline_make(86400, constant);
    assert_in_range(timeline->count, TIMELINE_CAPACITY / 2, TIMELINE_CAPACITY);
    assert_near(timeline->samples[0].of[COUNTER_SECONDS], 0, 0);
    assert_near(timeline_at(timeline, 43210.5).of[COUNTER_DELIVERED_IMAGES], constant(43210.5),
                1e-3);
    free(timeline);
}

TEST(an_unknown_count_of_fetched_bytes_gives_an_unknown_hit_ratio)
{
    Snapshot span = {{[COUNTER_BYTES] = 100, [COUNTER_FETCHED_BYTES] = 25}};
    assert_near(snapshot_hit_ratio(&span), 0.75, 0);
    span.of[COUNTER_FETCHED_BYTES] = 130;
    assert_near(snapshot_hit_ratio(&span), 0, 0);
    span.of[COUNTER_FETCHED_BYTES] = NAN;
    assert_true(isnan(snapshot_hit_ratio(&span)));
}

TEST(intervals_hold_the_true_mean_nineteen_times_in_twenty)
{
    Random random = {1};
    for (size_t count = 2; count <= 20; count += 3) {
        int held = 0;
        for (int trial = 0; trial < 10000; trial++) {
            double values[20];
            for (size_t i = 0; i < count; i++)
                values[i] = 7 + random_normal(&random);
            Interval interval = interval_of_mean(values, count);
            held += interval.low < 7 && 7 < interval.high;
        }
        assert_near(held / 1e4, 0.95, 0.007);
    }
    assert_true(isnan(interval_of_mean((double[]){3}, 1).low));
}

TEST(the_log_keeps_even_samples_and_the_slowest_shards_once_each)
{
    VisitLog *log = calloc(1, sizeof *log);
    assert_non_null(log);
    for (uint32_t i = 0; i < 100000; i++)
        visit_log_add(log,
                      &(Visit){.shard = i * 7 % 1000, .epoch = i, .open_seconds = i * 7 % 1000});
    assert_in_range(log->kept_count, VISIT_CAPACITY / 2, VISIT_CAPACITY);
    for (size_t i = 0; i < log->kept_count; i++)
        assert_int_equal(log->kept[i].epoch, i << log->halvings);
    for (size_t i = 0; i < SLOW_VISIT_CAPACITY; i++)
        assert_int_equal(log->slow[i].shard, 999 - i);
    free(log);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_slow_start_is_left_out_of_the_steady_rate),
        cmocka_unit_test(a_rate_that_keeps_changing_or_a_short_run_has_not_settled),
        cmocka_unit_test(bursts_do_not_bias_the_steady_rate),
        cmocka_unit_test(a_burst_or_two_have_no_steady_rate),
        cmocka_unit_test(without_a_first_batch_the_steady_rate_is_unknown),
        cmocka_unit_test(a_day_fits_in_the_timeline_and_keeps_its_totals),
        cmocka_unit_test(an_unknown_count_of_fetched_bytes_gives_an_unknown_hit_ratio),
        cmocka_unit_test(intervals_hold_the_true_mean_nineteen_times_in_twenty),
        cmocka_unit_test(the_log_keeps_even_samples_and_the_slowest_shards_once_each),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
