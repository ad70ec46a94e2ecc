#include "study/made_up.h"

#include "job/estimate.h"
#include "study/compare.h"
#include "study/threshold.h"

#include <stdio.h>

enum { PAIRS = 400, SAMPLES = 100 };

/* A run of ten seconds, or REPEATS of them, each off by NOISE. */
static Json *run_make(double rate, size_t repeats, double noise, Random *random)
{
    Json *run = document_parse("{\"kind\": \"run\", \"summary\": {\"seconds\": 10}}");
    json_put_number(json_get(run, "summary"), "images_per_second", noise_add(random, rate, noise));
    Json *summaries = json_put_array(json_put_object(run, "repeats"), "summaries");
    for (size_t i = 0; i < repeats; i++)
        json_put_number(json_put_object(summaries, NULL), "images_per_second",
                        noise_add(random, rate, noise));
    return run;
}

/* Frees the two. */
static Json *pair_compare(Json *first, Json *other)
{
    Json *comparison = json_new_object();
    compare_fill(comparison, (const Json *[]){first, other}, (const char *[]){"a", "b"}, 2);
    json_free(first);
    json_free(other);
    return comparison;
}

static void assert_mostly(const char *verdict, double ratio, size_t repeats, double noise)
{
    Random random = {2};
    unsigned right = 0;
    for (int i = 0; i < PAIRS; i++) {
        Json *first = run_make(1000, repeats, noise, &random);
        Json *comparison = pair_compare(first, run_make(1000 * ratio, repeats, noise, &random));
        right += json_equals(comparison, "verdict", verdict);
        json_free(comparison);
    }
    assert_in_range(right, PAIRS * 9 / 10, PAIRS);
}

TEST(equal_rates_are_the_same_nine_times_in_ten)
{
    assert_mostly("same", 1, 0, 0.03);
    assert_mostly("same", 1, 2, 0.1);
    assert_mostly("same", 1, 3, 0.1);
    assert_mostly("same", 1, 10, 0.1);
}

TEST(real_differences_are_found)
{
    assert_mostly("slower", 0.8, 0, 0.03);
    assert_mostly("faster", 1.25, 3, 0.03);
    assert_mostly("slower", 0.95, 10, 0.015);
}

TEST(a_single_run_takes_its_noise_from_its_timeline_or_epochs)
{
    Json *run = document_parse("{\"summary\": {\"seconds\": 100, \"images_per_second\": 1000,"
                               " \"steady\": {\"start_seconds\": 0, \"end_seconds\": 100}}}");
    assert_string_equal(estimate_of_run(run).basis, "floor");
    assert_near(estimate_of_run(run).reach, 1.96 * 30, 0.1);

    Json *timeline = json_put_object(run, "timeline");
    Json *seconds = json_put_array(timeline, "seconds");
    Json *rates = json_put_array(timeline, "images_per_second");
    const double blocks[] = {800, 900, 1000, 1100, 1200};
    for (int i = 0; i < SAMPLES; i++) {
        json_put_number(seconds, NULL, i + 1);
        json_put_number(rates, NULL, blocks[i * 5 / SAMPLES]);
    }
    assert_string_equal(estimate_of_run(run).basis, "timeline");
    assert_near(estimate_of_run(run).reach, 196.3, 0.5); /* t(4) times 158.1 over the root of 5 */

    Json *epochs = json_put_array(run, "epochs");
    for (int i = 1; i <= 4; i++) {
        Json *epoch = json_put_object(epochs, NULL);
        json_put_number(epoch, "epoch", i);
        json_put_bool(epoch, "complete", true);
        json_put_number(epoch, "images_per_second", i == 1 ? 1 : 700 + 100 * i);
    }
    assert_string_equal(estimate_of_run(run).basis, "epochs");
    assert_near(estimate_of_run(run).reach, 248.4, 0.5); /* t(2) times 100 over the root of 3 */
    json_free(run);
}

TEST(a_short_run_is_judged_by_the_stage_that_set_its_pace)
{
    Json *run = document_parse("{\"dataset\": {\"bytes\": 5000, \"records\": 50}, \"summary\":"
                               " {\"images_per_second\": 10, \"bytes_per_second\": 3000}}");
    assert_near(estimate_trial_rates(run).bytes_per_second, 1000, 0);
    json_put_string(json_get(run, "summary"), "bottleneck", "storage");
    assert_near(estimate_of_trial(run).mean, 30, 0);
    json_put(run, "dataset", NULL);
    assert_near(estimate_of_trial(run).mean, 10, 0);
    json_free(run);
}

TEST(other_work_is_not_comparable_but_another_mount_is)
{
    static const char *const changes[][2] = {
        {"workload", "{\"until\": \"read\"}"},
        {"dataset", "{\"mean_record_bytes\": 5000}"},
        {"hosts", "[{\"kernel\": \"6.1\", \"mounts\": [{\"options\": \"nconnect=8\"}]}]"},
    };
    for (size_t i = 0; i < 3; i++) {
        Random random = {3};
        Json *runs[2];
        for (size_t k = 0; k < 2; k++) {
            runs[k] = run_make(1000, 0, 0, &random);
            json_put(runs[k], "dataset", document_parse("{\"mean_record_bytes\": 100000}"));
            json_put(runs[k], "hosts", document_parse("[{}]"));
        }
        json_put(runs[1], changes[i][0], document_parse(changes[i][1]));
        Json *comparison = pair_compare(runs[0], runs[1]);
        assert_int_equal(json_is_true(comparison, "comparisons.0.comparable"), i == 2);
        assert_int_equal(json_length(json_get(comparison, "comparisons.0.differences")),
                         i == 2 ? 2 : 1);
        json_free(comparison);
    }
}

static bool regression_passes(double ratio, const char *limit)
{
    Random random = {4};
    Json *first = run_make(1000, 0, 0, &random);
    Json *comparison = pair_compare(first, run_make(1000 * ratio, 0, 0, &random));
    Thresholds thresholds = {0};
    snprintf(thresholds.regression, sizeof thresholds.regression, "%s", limit);
    Error error = {0};
    bool passes = thresholds_apply(&thresholds, comparison, &error);
    assert_int_equal(error.kind, passes ? ERROR_NONE : ERROR_THRESHOLD);
    assert_int_equal(json_is_true(comparison, "thresholds.0.met"), passes);
    json_free(comparison);
    return passes;
}

TEST(a_regression_fails_only_beyond_its_limit_and_the_noise)
{
    assert_false(regression_passes(0.8, "10%"));
    assert_false(regression_passes(0.8, "0"));
    assert_true(regression_passes(0.8, "25%"));
    assert_true(regression_passes(0.97, "0"));
    assert_true(regression_passes(1.5, "0"));
}

TEST(a_wide_interval_cannot_tell_and_passes_no_loss)
{
    Json *runs[2];
    for (size_t i = 0; i < 2; i++) {
        runs[i] = run_make(1000, 3, 0, &(Random){0});
        double rate = i ? 610 : 870;
        JSON_FOR_EACH (summary, json_get(runs[i], "repeats.summaries"))
            json_put_number(summary, "images_per_second", rate *= 1.11);
    }
    Json *comparison = pair_compare(runs[0], runs[1]);
    assert_true(json_equals(comparison, "verdict", "same"));
    assert_false(json_is_true(comparison, "conclusive"));
    assert_contains(json_string(comparison, "answer.0", ""), "cannot tell");
    assert_contains(json_string(comparison, "answer.1", ""), "--repeat 4");
    assert_false(thresholds_apply(&(Thresholds){.regression = "10%"}, comparison, &(Error){0}));
    json_free(comparison);
}

/* The rates of its writes, reads, small files and whole pipeline, in thousands. */
static Json *qualification_make(const double rates[4])
{
    static const char *const keys[] = {"write", "read_cold", "small_files", "pipeline"};
    Json *result = document_parse("{\"kind\": \"qualify\", \"measurements\": {}}");
    for (size_t i = 0; i < 4; i++) {
        Json *row = json_put_object(json_get(result, "measurements"), keys[i]);
        json_put_number(row, "images_per_second", 1e3 * rates[i]);
        json_put_number(row, "bytes_per_second", 1e8 * rates[i]);
    }
    json_put(result, "rate", estimate_to_json(estimate_of_figure(1e3 * rates[3])));
    return result;
}

TEST(qualifications_are_judged_by_their_storage_and_any_row_can_regress)
{
    static const struct {
        double rates[4];
        const char *verdict;
        const char *row;
    } cases[] = {
        {{0.31, 0.5, 1, 1.5}, "slower", "write"},  {{2, 0.5, 2, 1}, "slower", "read_cold"},
        {{2, 2, 0.5, 1}, "slower", "small_files"}, {{1, 2, 1, 0.5}, "faster", "read_cold"},
        {{1, 1, 1, 0.5}, "same", "write"},
    };
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Json *comparison = pair_compare(qualification_make((const double[]){1, 1, 1, 1}),
                                        qualification_make(cases[i].rates));
        assert_string_equal(json_string(comparison, "verdict", ""), cases[i].verdict);
        assert_string_equal(json_string(comparison, "judged_by", ""), cases[i].row);
        assert_true(json_is_true(comparison, "conclusive"));
        assert_int_equal(
            thresholds_apply(&(Thresholds){.regression = "10%"}, comparison, &(Error){0}),
            strcmp(cases[i].verdict, "slower") != 0);
        json_free(comparison);
    }
}

TEST(an_unsound_figure_misses_its_threshold_in_a_comparison_too)
{
    Json *run = run_make(1000, 0, 0, &(Random){0});
    Json *paused = json_copy(run);
    json_put_number(json_get(paused, "summary"), "paused_seconds", 4);
    assert_false(thresholds_apply(&(Thresholds){.least_rate = 1}, paused, &(Error){0}));
    Json *comparison = pair_compare(paused, run);
    Error error = {0};
    assert_false(thresholds_apply(&(Thresholds){.regression = "10%"}, comparison, &error));
    assert_contains(error.message, "not proven. a: The run was paused");
    json_free(comparison);
}

TEST(an_unknown_figure_misses_its_threshold)
{
    Json *run = document_parse("{\"summary\": {\"images_per_second\": null}}");
    Error error = {0};
    assert_false(thresholds_apply(&(Thresholds){.least_rate = 1}, run, &error));
    assert_contains(error.message, "unknown");
    json_free(run);
}

TEST(a_narrow_miss_shows_figures_that_differ)
{
    Json *run = document_parse(
        "{\"summary\": {\"images_per_second\": 999.97, \"accelerator_utilization\": 0.897}}");
    Error error = {0};
    Thresholds thresholds = {.least_rate = 1000, .least_utilization = 0.9};
    assert_false(thresholds_apply(&thresholds, run, &error));
    assert_contains(error.message, "--min-rate is 1000.00, and the result is 999.97");
    assert_contains(error.message, "--min-utilization is 90.0%, and the result is 89.7%");
    json_free(run);
}

TEST(a_bottleneck_moves_only_between_two_that_are_known)
{
    static const char *const cases[][2] = {
        {"storage", "The bottleneck moved from storage to CPU."}, {"inconclusive", ""}, {NULL, ""}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Json *first = run_make(1000, 0, 0, &(Random){0});
        Json *other = json_copy(first);
        json_put_string(json_get(first, "summary"), "bottleneck", cases[i][0]);
        json_put_string(json_get(other, "summary"), "bottleneck", "cpu");
        Json *comparison = pair_compare(first, other);
        assert_string_equal(json_string(comparison, "answer.1", ""), cases[i][1]);
        json_free(comparison);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(equal_rates_are_the_same_nine_times_in_ten),
        cmocka_unit_test(real_differences_are_found),
        cmocka_unit_test(a_single_run_takes_its_noise_from_its_timeline_or_epochs),
        cmocka_unit_test(a_short_run_is_judged_by_the_stage_that_set_its_pace),
        cmocka_unit_test(other_work_is_not_comparable_but_another_mount_is),
        cmocka_unit_test(a_regression_fails_only_beyond_its_limit_and_the_noise),
        cmocka_unit_test(a_wide_interval_cannot_tell_and_passes_no_loss),
        cmocka_unit_test(qualifications_are_judged_by_their_storage_and_any_row_can_regress),
        cmocka_unit_test(an_unsound_figure_misses_its_threshold_in_a_comparison_too),
        cmocka_unit_test(an_unknown_figure_misses_its_threshold),
        cmocka_unit_test(a_narrow_miss_shows_figures_that_differ),
        cmocka_unit_test(a_bottleneck_moves_only_between_two_that_are_known),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
