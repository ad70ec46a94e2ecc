/* The order of shards, the plan of threads and memory, and the rule for --workers auto. */
#include "unit.h"

#include "pipeline/plan.h"
#include "pipeline/work/scaler.h"

static const Allowance large_host = {128, 1e12, 100000};

/* The study's dataset, TIMES over. */
static bool plan_for(const char *flag, const char *value, double times, const Allowance *allowance,
                     Plan *plan, Error *error)
{
    static Measurement notes;
    Workload workload;
    assert_true(workload_load("isilon-c4140", &workload, error));
    assert_true(workload_set(&workload, flag, value, error));
    Dataset dataset = {
        .shard_count = 1024,
        .total_bytes = (uint64_t)(1.448e12 * times),
        .largest_shard_bytes = (uint64_t)(1.5e9 * times),
        .mean_record_bytes = 113044,
    };
    return plan_run(&(RunRequest){.workload = &workload, .dataset = &dataset}, allowance, plan,
                    &notes, error);
}

static Plan plan_with(const char *flag, const char *value, double times)
{
    Plan plan;
    assert_true(plan_for(flag, value, times, &large_host, &plan, &(Error){0}));
    return plan;
}

TEST(memory_does_not_grow_with_the_dataset)
{
    assert_near(plan_with("workers", "2", 10).memory_bytes,
                plan_with("workers", "2", 0.01).memory_bytes, 0);
}

TEST(many_workers_get_more_readers_but_no_more_than_there_are_shards_interleaved)
{
    assert_int_equal(plan_with("workers", "8", 1).readers, 1);
    assert_int_equal(plan_with("workers", "48", 1).readers, 4);
    assert_int_equal(plan_with("until", "read", 1).readers, 10);
}

TEST(a_run_that_cannot_fit_names_its_largest_part)
{
    Plan plan;
    Error error = {0};
    assert_false(plan_for("workers", "2", 1, &(Allowance){2, 1e9, 1000}, &plan, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "lower --shuffle-buffer");
    assert_true(plan_for("shuffle-buffer", "0", 1, &(Allowance){2, 0.4e9, 1000}, &plan, &error));
}

TEST(split_loaders_read_each_shard_once_between_them)
{
    enum { SHARDS = 23 };
    for (unsigned loaders = 1; loaders < 30; loaders += 4) {
        ShardOrder order = {7, SHARDS, true, true, loaders};
        int reads[SHARDS] = {0};
        for (unsigned loader = 0; loader < loaders; loader++) {
            uint32_t shards[SHARDS];
            order_fill(&order, loader, 3, shards);
            for (size_t i = 0; i < order_count(&order, loader); i++)
                reads[shards[i]]++;
        }
        for (size_t i = 0; i < SHARDS; i++)
            assert_int_equal(reads[i], 1);
    }
}

TEST(loaders_that_read_all_shards_each_have_their_own_order)
{
    ShardOrder order = {7, 23, true, false, 2};
    uint32_t first[23];
    uint32_t second[23];
    order_fill(&order, 0, 0, first);
    order_fill(&order, 1, 0, second);
    assert_memory_not_equal(first, second, sizeof first);
}

TEST(automatic_workers_settle_just_above_the_demand_from_either_side)
{
    for (unsigned start = 1; start <= 64; start += 63) {
        unsigned active = start;
        unsigned before = 0;
        for (int look = 0; look < 20; look++) {
            double busy = fmin(active, 10);
            Snapshot span = {{[COUNTER_SECONDS] = 1, [COUNTER_WORKER_BUSY] = busy}};
            before = active;
            active = scaler_decide(&span, active <= 10 ? 5 : 0, active, 64);
        }
        assert_in_range(active, 11, 12);
        assert_int_equal(active, before);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(memory_does_not_grow_with_the_dataset),
        cmocka_unit_test(
            many_workers_get_more_readers_but_no_more_than_there_are_shards_interleaved),
        cmocka_unit_test(a_run_that_cannot_fit_names_its_largest_part),
        cmocka_unit_test(split_loaders_read_each_shard_once_between_them),
        cmocka_unit_test(loaders_that_read_all_shards_each_have_their_own_order),
        cmocka_unit_test(automatic_workers_settle_just_above_the_demand_from_either_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
