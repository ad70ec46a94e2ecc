#include "unit.h"

#include "made_up.h"
#include "measure/merge.h"
#include "measure/summary.h"

static Measurement whole;
static Measurement part;

static const Snapshot *merge(const MadeUp *ranks, size_t count, Shared shared)
{
    whole.timeline.count = 0;
    for (size_t i = 0; i < count; i++) {
        made_up_measure(&ranks[i], &part);
        assert_true(measurement_merge(&whole, &part, shared));
    }
    return measurement_end(&whole);
}

static double rate_between(double start, double end)
{
    return (timeline_at(&whole.timeline, end).of[COUNTER_IMAGES] -
            timeline_at(&whole.timeline, start).of[COUNTER_IMAGES]) /
           (end - start);
}

TEST(totals_add_up_over_the_time_of_the_slowest)
{
    const Snapshot *end = merge((MadeUp[]){{4, 100, 1, 1, 0}, {10, 50, 1, 1, 0}}, 2, SHARED_HOST);
    assert_int_equal(whole.tally.images, 900);
    assert_true(whole.tally.checksum == UINT64_MAX - 1);
    assert_near(end->of[COUNTER_SECONDS], 10, 0);
    assert_near(end->of[COUNTER_BYTES], 900 * IMAGE_BYTES, 1e-6);
    assert_near(end->of[LEVEL_PEAK_RSS_BYTES], 2e6, 0);
    assert_int_equal(whole.setup.workers, 4);
    assert_true(isnan(end->of[COUNTER_DEVICE_BYTES]));
}

TEST(the_cost_of_new_memory_is_the_mean_over_the_workers)
{
    merge((MadeUp[]){{4, 100, 1, 1, 0}}, 1, SHARED_NOTHING);
    whole.setup.workers = 3;
    whole.setup.new_memory = (NewMemoryCosts){1, 1, 1};
    part.setup.workers = 1;
    part.setup.new_memory = (NewMemoryCosts){5, 9, 13};
    assert_true(measurement_merge(&whole, &part, SHARED_NOTHING));
    assert_near(whole.setup.new_memory.heap, 2, 0);
    assert_near(whole.setup.new_memory.shared, 4, 0);
}

TEST(timelines_of_any_length_are_aligned_in_any_order)
{
    MadeUp ranks[] = {{2, 100, 1, 1, 0}, {900, 10, 1, 1, 0}, {64, 1, 1, 1, 0}};
    for (size_t turn = 0; turn < 3; turn++) {
        merge((MadeUp[]){ranks[turn], ranks[(turn + 1) % 3], ranks[(turn + 2) % 3]}, 3,
              SHARED_NOTHING);
        assert_in_range(whole.timeline.count, TIMELINE_CAPACITY / 2, TIMELINE_CAPACITY);
        assert_near(rate_between(0, 1.6), 111, 1e-6);
        assert_near(rate_between(3.2, 64), 11, 1e-6);
        assert_near(rate_between(64, 900), 10, 1e-6);
    }
}

TEST(what_ranks_share_counts_once_and_for_the_longest)
{
    MadeUp ranks[] = {{4, 100, 1, 1, 0}, {10, 50, 1, 1, 0}, {1, 50, 1, 1, 0}};
    const Snapshot *end = merge(ranks, 3, SHARED_HOST_AND_MOUNT);
    assert_near(end->of[COUNTER_HOST_CPU_BUSY], HOST_BUSY_CPUS * 10, 1e-9);
    assert_near(end->of[COUNTER_NFS_BYTES], NFS_BYTES_PER_SECOND * 10, 1e-6);
    assert_near(end->of[LEVEL_PAGE_CACHE_BYTES], 1e9, 0);
    assert_near(whole.setup.memory_bytes, 8e9, 0);

    end = merge(ranks, 3, SHARED_HOST);
    assert_near(end->of[COUNTER_HOST_CPU_BUSY], HOST_BUSY_CPUS * 10, 1e-9);
    assert_near(end->of[COUNTER_NFS_BYTES], NFS_BYTES_PER_SECOND * 15, 1e-6);

    end = merge(ranks, 3, SHARED_NOTHING);
    assert_near(end->of[COUNTER_HOST_CPU_BUSY], HOST_BUSY_CPUS * 15, 1e-9);
    assert_near(whole.setup.memory_bytes, 24e9, 0);
}

TEST(percentiles_come_from_the_merged_histogram)
{
    merge((MadeUp[]){{1, 900, 1000, 1, 0}, {1, 100, 1000000, 1, 0}}, 2, SHARED_NOTHING);
    assert_near(histogram_percentile(&whole.latency_ns[LATENCY_READ], 0.5), 1e3, 16);
    assert_near(histogram_percentile(&whole.latency_ns[LATENCY_READ], 0.95), 1e6, 16e3);
}

TEST(an_epoch_ends_when_its_slowest_rank_does)
{
    merge((MadeUp[]){{6, 100, 1, 3, 0}, {6, 50, 1, 2, 0}}, 2, SHARED_NOTHING);
    assert_int_equal(whole.epochs_begun, 3);
    assert_int_equal(whole.epochs[0].tally.images, 200 + 150);
    assert_near(whole.epochs[0].end.of[COUNTER_SECONDS], 3, 0);
    assert_true(whole.epochs[1].complete);
    assert_int_equal(whole.epochs[2].tally.images, 200);
    assert_false(whole.epochs[2].complete);
}

TEST(the_steady_part_is_when_all_work_but_for_ranks_without_shards)
{
    MadeUp idle = {9, 0, 1, 0, 0};
    merge((MadeUp[]){idle, {4, 100, 1, 2, 0}, {8, 50, 1, 2, 0}, idle}, 4, SHARED_NOTHING);
    Steady steady = steady_find(&whole.timeline, whole.first_batch_seconds, whole.drain_seconds);
    assert_near(steady.images_per_second, 150, 1e-6);
    assert_near(steady.end_seconds, 4, 0.11);
    assert_true(whole.epochs[0].complete);
    assert_near(whole.epochs[0].end.of[COUNTER_SECONDS], 4, 0);
}

TEST(the_visits_kept_are_spread_over_the_run)
{
    MadeUp ranks[400];
    for (size_t i = 0; i < COUNT_OF(ranks); i++)
        ranks[i] = (MadeUp){1, 100, i == 77 ? 5000 : 1000, 1, 40};
    merge(ranks, COUNT_OF(ranks), SHARED_NOTHING);
    assert_int_equal(whole.visits.seen, 16000);
    assert_in_range(whole.visits.kept_count, VISIT_CAPACITY / 3, VISIT_CAPACITY);
    double mean = 0;
    for (size_t i = 0; i < whole.visits.kept_count; i++)
        mean += whole.visits.kept[i].marks[0] / (double)whole.visits.kept_count;
    assert_near(mean, 0.4875, 0.03);
    assert_near(whole.visits.slow[0].read_seconds, 5e-6, 1e-12);
}

TEST(one_unknown_makes_the_whole_unknown_and_the_worst_status_stands)
{
    merge(&(MadeUp){1, 100, 1, 1, 0}, 1, SHARED_NOTHING);
    part.cache_state.resident_share = NAN;
    part.status = RUN_STALLED;
    strcpy(part.setup.engine, "threads");
    assert_true(measurement_merge(&whole, &part, SHARED_NOTHING));
    part.cache_state.resident_share = 0.5;
    part.status = RUN_INTERRUPTED;
    assert_true(measurement_merge(&whole, &part, SHARED_NOTHING));
    assert_true(isnan(whole.cache_state.resident_share));
    assert_int_equal(whole.status, RUN_STALLED);
    assert_string_equal(whole.setup.engine, "mixed");
}

TEST(the_collector_gives_each_host_its_ranks_and_mounts)
{
    const RankLocation locations[] = {{0, 0, 1}, {2, 0, 1}, {4, 0, 2}, {1, 1, 1}, {3, 1, 1}};
    Error error = {0};
    Workload workload;
    workload_reset(&workload);
    Collector *collector = collector_create(&workload, &error);
    for (size_t i = 0; i < COUNT_OF(locations); i++) {
        made_up_measure(&(MadeUp){2, 100.0 * (locations[i].rank + 1), 1000, 1, 0}, &part);
        part.cache_state.resident_share = locations[i].host;
        Text packed = made_up_pack(locations[i], &part);
        assert_true(collector_add(collector, locations[i], packed.data, packed.length, &error));
        text_free(&packed);
    }
    assert_false(collector_add(collector, locations[4], "not a report", 12, &error));
    assert_contains(error.message, "rank 3");

    Json *hosts;
    const Snapshot *end = measurement_end(collector_finish(collector, &hosts, &error));
    assert_near(end->of[COUNTER_IMAGES], 3000, 1e-9);
    assert_near(end->of[COUNTER_HOST_CPU_BUSY], 2 * HOST_BUSY_CPUS * 2, 1e-9);
    assert_near(end->of[COUNTER_NFS_BYTES], 3 * NFS_BYTES_PER_SECOND * 2, 1e-6);
    assert_int_equal(json_length(json_get(hosts, "0.mounts")), 2);
    assert_near(json_number(hosts, "0.summary.images_per_second"), 900, 1e-9);
    assert_true(json_equals(hosts, "1.name", "host-1"));
    assert_near(json_number(hosts, "1.cache.resident_share_at_start"), 1, 0);
    assert_near(json_number(hosts, "1.ranks.1.rank"), 3, 0);
    assert_near(json_number(hosts, "1.ranks.1.images_per_second"), 400, 0);
    json_free(hosts);
    collector_destroy(collector);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(totals_add_up_over_the_time_of_the_slowest),
        cmocka_unit_test(the_cost_of_new_memory_is_the_mean_over_the_workers),
        cmocka_unit_test(timelines_of_any_length_are_aligned_in_any_order),
        cmocka_unit_test(what_ranks_share_counts_once_and_for_the_longest),
        cmocka_unit_test(percentiles_come_from_the_merged_histogram),
        cmocka_unit_test(an_epoch_ends_when_its_slowest_rank_does),
        cmocka_unit_test(the_steady_part_is_when_all_work_but_for_ranks_without_shards),
        cmocka_unit_test(the_visits_kept_are_spread_over_the_run),
        cmocka_unit_test(one_unknown_makes_the_whole_unknown_and_the_worst_status_stands),
        cmocka_unit_test(the_collector_gives_each_host_its_ranks_and_mounts),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
