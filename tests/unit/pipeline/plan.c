/* The plan of threads and memory, and the rule for --workers auto. */
#include "unit.h"

#include "pipeline/plan.h"
#include "pipeline/work/scaler.h"

static const Allowance large_host = {
    .usable_cpus = 128, .memory_bytes = 1e12, .open_files = 100000};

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
        .extent_count = 1024,
        .largest_extent_bytes = (uint64_t)(1.5e9 * times),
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

static unsigned readers_for(Compression compression, uint64_t file_bytes)
{
    static Measurement notes;
    Workload workload;
    Plan plan;
    Error error = {0};
    assert_true(workload_load("isilon-c4140", &workload, &error));
    assert_true(workload_set(&workload, "workers", "8", &error));
    Dataset dataset = {.container.compression = compression,
                       .shard_count = 1000,
                       .total_bytes = 1000 * file_bytes,
                       .extent_count = 1000,
                       .largest_extent_bytes = file_bytes,
                       .mean_record_bytes = 2000};
    assert_true(plan_run(&(RunRequest){.workload = &workload, .dataset = &dataset}, &large_host,
                         &plan, &notes, &error));
    return plan.readers;
}

TEST(data_that_is_dear_to_read_gets_more_readers)
{
    assert_int_equal(readers_for(COMPRESSION_NONE, 100000000), 1);
    assert_int_equal(readers_for(COMPRESSION_GZIP, 100000000), 4);
    assert_int_equal(readers_for(COMPRESSION_XZ, 100000000), 8);
    assert_int_equal(readers_for(COMPRESSION_NONE, 100000), 1);
    assert_int_equal(readers_for(COMPRESSION_NONE, 2000), 8);
}

TEST(workers_read_for_themselves_only_where_no_core_is_spare_and_no_server_waited_for)
{
    Allowance host = {.usable_cpus = 2, .memory_bytes = 1e12, .open_files = 1000};
    Plan plan;
    assert_true(plan_for("until", "parse", 1, &host, &plan, &(Error){0}) && plan.workers_read);
    assert_true(plan_for("until", "decode", 1, &host, &plan, &(Error){0}) && !plan.workers_read);
    host.remote = true;
    assert_true(plan_for("until", "parse", 1, &host, &plan, &(Error){0}) && !plan.workers_read);
    assert_false(plan_with("until", "parse", 1).workers_read);
}

TEST(a_run_that_cannot_fit_names_its_largest_part)
{
    Plan plan;
    Error error = {0};
    assert_false(
        plan_for("workers", "2", 1, &(Allowance){2, 1e9, 1000, 0, false, false}, &plan, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, "lower --shuffle-buffer");
    assert_true(plan_for("shuffle-buffer", "0", 1, &(Allowance){2, 0.4e9, 1000, 0, false, false},
                         &plan, &error));
}

TEST(read_buffers_are_no_more_than_the_files_can_fill)
{
    Plan plan = plan_with("queue-depth", "1024", 1e8 / 1.448e12);
    assert_true((double)plan.interleave * plan.blocks * (double)plan.read_bytes < 2e7);
    assert_int_equal(plan_with("queue-depth", "1024", 1).queue_depth, 1024);
}

/* As strace shows them on ext4, whose blocks are of 4 KiB. */
TEST(blocking_reads_have_the_sizes_of_pillow_and_tarfile)
{
    static const struct {
        FormatKind format;
        size_t sizes[8];
    } loaders[] = {
        {FORMAT_FILES, {4096, 61440, 65536, 65536, 65536, 65536, 65536, 65536}},
        {FORMAT_WEBDATASET, {4096, 4096, 4096, 8192, 4096, 4096, 4096, 8192}},
    };
    for (size_t i = 0; i < 2; i++) {
        Plan plan = {.read_bytes = 65536,
                     .loader_reads = format_get(loaders[i].format)->loader_reads,
                     .loader_buffer_bytes = 4096};
        for (uint64_t read = 0, offset = 0; read < 8; offset += loaders[i].sizes[read++])
            assert_int_equal(plan_read_bytes(&plan, offset), loaders[i].sizes[read]);
    }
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
        cmocka_unit_test(data_that_is_dear_to_read_gets_more_readers),
        cmocka_unit_test(
            workers_read_for_themselves_only_where_no_core_is_spare_and_no_server_waited_for),
        cmocka_unit_test(a_run_that_cannot_fit_names_its_largest_part),
        cmocka_unit_test(read_buffers_are_no_more_than_the_files_can_fill),
        cmocka_unit_test(blocking_reads_have_the_sizes_of_pillow_and_tarfile),
        cmocka_unit_test(automatic_workers_settle_just_above_the_demand_from_either_side),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
