#include "study/made_up.h"

#include "study/recommend.h"
#include "study/sweep.h"

enum { CORES = 8, REPEATS = 3, SWEEPS = 200 };

#define WORKER_RATE 1000.0

static Json *sweep_begin(void)
{
    return document_parse("{\"workload\": {\"until\": \"decode\"}, \"points\": [],"
                          " \"hosts\": [{\"cpu\": {\"usable\": 8}}]}");
}

static Json *point_add(Json *sweep, const char *key, double value, double rate, const char *limit,
                       Random *random)
{
    Json *point = json_put_object(json_get(sweep, "points"), NULL);
    json_put_number(json_put_object(point, "settings"), key, value);
    Json *samples = json_put_array(point, "samples");
    for (int i = 0; i < REPEATS; i++) {
        Json *sample = json_put_object(samples, NULL);
        json_put_number(json_put_object(sample, "rate"), "mean",
                        random ? noise_add(random, rate, 0.03) : rate);
        json_put_string(json_put_object(sample, "summary"), "bottleneck", limit);
    }
    point_sum_up(point);
    return point;
}

/* Eight cores before storage that gives at most CAP images a second. */
static Json *workers_sweep(double cap, Random *random)
{
    Json *sweep = sweep_begin();
    for (unsigned workers = 1; workers <= 2 * CORES; workers *= 2) {
        double decoded = WORKER_RATE * fmin(workers, CORES);
        point_add(sweep, "workers", workers, fmin(decoded, cap), cap <= decoded ? "storage" : "cpu",
                  random);
    }
    points_relate(json_get(sweep, "points"));
    return sweep;
}

static void assert_mostly_recommends(double cap, double workers, const char *limit)
{
    Random random = {1};
    unsigned right = 0;
    for (int i = 0; i < SWEEPS; i++) {
        Json *sweep = workers_sweep(cap, &random);
        sweep_recommend(sweep, (Target){0});
        right += json_number(sweep, "recommended.workers") == workers;
        assert_true(json_equals(sweep, "recommendation.bottleneck", limit));
        json_free(sweep);
    }
    assert_in_range(right, SWEEPS * 9 / 10, SWEEPS);
}

TEST(noisy_sweeps_recommend_the_knee)
{
    assert_mostly_recommends(WORKER_RATE, 1, "storage");
    assert_mostly_recommends(3.5 * WORKER_RATE, 4, "storage");
    assert_mostly_recommends(INFINITY, CORES, "cpu");
}

TEST(a_target_rate_takes_the_smallest_point_that_meets_it)
{
    Json *sweep = workers_sweep(INFINITY, NULL);
    sweep_recommend(sweep, (Target){.images_per_second = 2500});
    assert_near(json_number(sweep, "recommended.workers"), 4, 0);
    assert_true(json_is_true(sweep, "recommendation.met"));
    assert_near(json_number(sweep, "points.4.speed_up"), 8, 1e-9);
    assert_near(json_number(sweep, "points.4.efficiency"), 0.5, 1e-9);

    sweep_recommend(sweep, (Target){.images_per_second = 20000});
    assert_near(json_number(sweep, "recommended.workers"), CORES, 0);
    assert_false(json_is_true(sweep, "recommendation.met"));
    assert_contains(json_string(sweep, "answer.2", ""), "Estimate: about 20 cores");
    json_free(sweep);
}

TEST(a_target_utilization_takes_the_most_accelerators_that_are_fed)
{
    Json *sweep = sweep_begin();
    for (int count = 0; count <= 4; count++) {
        Json *point = point_add(sweep, "accelerators", count,
                                count ? fmin(count * 700, 2000) : 2000, "cpu", NULL);
        json_put_number(json_get(point, "summary"), "accelerator_utilization",
                        count ? fmin(2000.0 / (count * 700), 1) : NAN);
    }
    sweep_recommend(sweep, (Target){.utilization = 0.9});
    assert_near(json_number(sweep, "recommended.accelerators"), 3, 0);
    json_free(sweep);
}

TEST(a_point_that_only_seems_fed_is_not_recommended)
{
    Json *sweep = sweep_begin();
    for (int workers = 1; workers <= 2; workers++) {
        Json *point = point_add(sweep, "workers", workers, 1000 + workers, "accelerator", NULL);
        json_put_number(json_get(point, "summary"), "accelerator_utilization", 1);
    }
    const char *doubts = "[{\"id\": \"too-short\"}]";
    json_put(json_get(sweep, "points.0"), "doubts", document_parse(doubts));
    for (int i = 0; i < 2; i++) {
        sweep_recommend(sweep, (Target){.utilization = 0.9 * i});
        assert_near(json_number(sweep, "recommended.workers"), 2, 0);
    }
    json_put(json_get(sweep, "points.1"), "doubts", document_parse(doubts));
    sweep_recommend(sweep, (Target){.utilization = 0.9});
    assert_false(json_is_true(sweep, "recommendation.met") || result_is_sound(sweep));
    json_free(sweep);
}

TEST(workers_that_wait_for_storage_may_still_be_too_few)
{
    Json *sweep = sweep_begin();
    for (int workers = 1; workers <= 4; workers *= 2)
        point_add(sweep, "workers", workers, 40 * workers, "storage", NULL);
    sweep_recommend(sweep, (Target){0});
    assert_contains(json_string(sweep, "answer.1", ""), "may be too few: try --workers 8,16");
    json_free(sweep);
}

TEST(more_cores_are_estimated_up_to_the_storage_and_only_when_they_would_help)
{
    Json *sweep = workers_sweep(INFINITY, NULL);
    json_put_number(json_put_object(sweep, "storage_ceiling"), "images_per_second", 40000);
    sweep_recommend(sweep, (Target){0});
    assert_near(json_number(sweep, "extrapolation.1.workers"), 32, 0);
    assert_near(json_number(sweep, "extrapolation.1.images_per_second"), 32000, 1);
    assert_near(json_number(sweep, "extrapolation.2.images_per_second"), 40000, 1);
    assert_true(json_is_true(sweep, "extrapolation.2.capped_by_storage"));
    json_free(sweep);

    sweep = workers_sweep(3000, NULL);
    sweep_recommend(sweep, (Target){0});
    assert_int_equal(json_length(json_get(sweep, "extrapolation")), 0);
    json_free(sweep);
}

TEST(noisy_rates_are_called_so_and_give_no_estimate)
{
    Json *sweep = workers_sweep(INFINITY, NULL);
    json_put_number(json_get(sweep, "points.2.rate"), "high", 2 * 4 * WORKER_RATE);
    sweep_recommend(sweep, (Target){0});
    assert_int_equal(json_length(json_get(sweep, "extrapolation")), 0);
    assert_contains(json_string(sweep, "answer.1", ""), "1 of 5 settings had a noisy rate");
    json_free(sweep);
}

TEST(the_storage_saturates_at_the_fewest_ranks_that_reach_its_speed)
{
    Json *sweep = sweep_begin();
    for (int ranks = 1; ranks <= 8; ranks *= 2)
        point_add(sweep, "ranks", ranks, fmin(ranks * 1000, 3900), "storage", NULL);
    sweep_recommend(sweep, (Target){0});
    assert_true(json_is_true(sweep, "saturation.saturated"));
    assert_near(json_number(sweep, "saturation.ranks"), 4, 0);
    json_free(sweep);
}

TEST(no_cache_limit_is_the_largest_cache)
{
    Json *sweep = sweep_begin();
    point_add(sweep, "cache_limit", 0, 1000, "cpu", NULL);
    point_add(sweep, "cache_limit", 1e9, 1000, "cpu", NULL);
    sweep_recommend(sweep, (Target){0});
    assert_near(json_number(sweep, "recommended.cache_limit"), 1e9, 0);
    json_free(sweep);
}

TEST(stock_loaders_need_their_cost_times_the_rate)
{
    Json *summary =
        document_parse("{\"predicted_cpu_ms_per_image\": {\"tensorflow\": 2, \"pytorch\": null}}");
    Json *loaders = stock_loaders_predict(summary, 2941);
    assert_near(json_number(loaders, "tensorflow.cores"), 5.882, 1e-6);
    assert_near(json_number(loaders, "tensorflow.workers"), 6, 0);
    assert_int_equal(json_type(json_get(loaders, "pytorch.workers")), JSON_NULL);
    json_free(loaders);
    json_free(summary);
}

TEST(the_default_workers_reach_past_the_cpus)
{
    const char *const lists[] = {
        [1] = "1,2", [2] = "1,2,4", [12] = "1,2,4,8,12,15", [16] = "1,2,4,8,12,16,20"};
    for (unsigned cpus = 1; cpus <= 16; cpus++) {
        Text list = {0};
        sweep_default_workers(cpus, false, &list);
        if (lists[cpus])
            assert_string_equal(text_string(&list), lists[cpus]);
        text_free(&list);
    }
}

static void assert_waiting_loader_is_told(double most_workers, double rate, const char *words)
{
    Json *sweep = sweep_begin();
    json_put_string(json_put_object(sweep, "conditions"), "using", "pytorch");
    point_add(sweep, "workers", 32, 1000, "storage", NULL);
    point_add(sweep, "workers", most_workers, rate, "storage", NULL);
    sweep_recommend(sweep, (Target){0});
    assert_contains(json_string(sweep, "answer.1", ""), words);
    json_free(sweep);
}

TEST(a_target_that_is_met_asks_for_no_more_workers)
{
    Json *sweep = sweep_begin();
    point_add(sweep, "workers", 32, 1000, "storage", NULL);
    point_add(sweep, "workers", 64, 2000, "storage", NULL);
    sweep_recommend(sweep, (Target){.images_per_second = 900});
    assert_null(strstr(json_string(sweep, "answer.1", ""), "too few"));
    json_free(sweep);
}

TEST(more_of_a_waiting_loaders_workers_are_ruled_out_only_by_measurement)
{
    assert_waiting_loader_is_told(64, 2000, "still rising");
    assert_waiting_loader_is_told(64, 1070, "will not help");
    assert_waiting_loader_is_told(33, 1030, "more may help");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_target_that_is_met_asks_for_no_more_workers),
        cmocka_unit_test(noisy_sweeps_recommend_the_knee),
        cmocka_unit_test(a_target_rate_takes_the_smallest_point_that_meets_it),
        cmocka_unit_test(a_target_utilization_takes_the_most_accelerators_that_are_fed),
        cmocka_unit_test(a_point_that_only_seems_fed_is_not_recommended),
        cmocka_unit_test(workers_that_wait_for_storage_may_still_be_too_few),
        cmocka_unit_test(more_cores_are_estimated_up_to_the_storage_and_only_when_they_would_help),
        cmocka_unit_test(noisy_rates_are_called_so_and_give_no_estimate),
        cmocka_unit_test(the_storage_saturates_at_the_fewest_ranks_that_reach_its_speed),
        cmocka_unit_test(no_cache_limit_is_the_largest_cache),
        cmocka_unit_test(stock_loaders_need_their_cost_times_the_rate),
        cmocka_unit_test(the_default_workers_reach_past_the_cpus),
        cmocka_unit_test(more_of_a_waiting_loaders_workers_are_ruled_out_only_by_measurement),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
