#include "traces.h"

#include "model/workload.h"

/* Also checks that the consumers ask for the job's rate. */
static Workload workload_derive(const char *path)
{
    Json *document = ANALYZE(path);
    Json *unknowns = json_new_array();
    Error error = {0};
    Json *derived = trace_workload(document, unknowns, &error);
    Workload workload = {0};
    assert_true(workload_from_json(derived, &workload, &error));
    assert_true(workload_validate(&workload, &error));
    assert_true(json_length(unknowns) > 0);
    double step_bytes = (double)(workload.accelerators.count * workload.batch.batch_size *
                                 workload.shape.record_bytes);
    double rate = step_bytes / ((double)workload.accelerators.step_ns / 1e9);
    assert_near(rate / json_number(document, "job.time.bytes_per_second"), 1, 0.001);
    json_free(derived);
    json_free(unknowns);
    json_free(document);
    return workload;
}

TEST(a_stream_of_shards_gives_a_workload_of_shards)
{
    Workload workload = workload_derive(SAMPLES "tf-healthy");
    assert_int_equal(workload.shape.shards, 16);
    assert_int_equal(workload.shape.size_bytes, 69662430 / 2);
    assert_int_equal(workload.read.read_bytes, 256 << 10);
    assert_int_equal(workload.run.epochs, 2);
    assert_true(workload.read.shuffle_shards);
}

TEST(a_file_to_a_sample_gives_a_workload_of_files)
{
    Workload workload = workload_derive(SAMPLES "torch-files");
    assert_true(workload.input.loose_files);
    assert_int_equal(workload.shape.records, 800);
    assert_int_equal(workload.shape.record_bytes, 87728373 / 800);
    assert_int_equal(workload.read.interleave, 4);
}

TEST(duplicate_readers_give_loaders_that_each_read_everything)
{
    Workload workload = workload_derive(SAMPLES "torch-unsharded");
    assert_int_equal(workload.accelerators.count, 4);
    assert_int_equal(workload.accelerators.sharding, SHARDING_ALL);
    assert_int_equal(workload.run.epochs, 1);
    assert_false(workload.read.shuffle_shards);
}

TEST(no_dataset_gives_no_workload)
{
    Json *document = string_analyze("1 open(\"/etc/hosts\", O_RDONLY) = 3\n");
    Error error = {0};
    assert_null(trace_workload(document, NULL, &error));
    assert_contains(error.message, "--dataset");
    json_free(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stream_of_shards_gives_a_workload_of_shards),
        cmocka_unit_test(a_file_to_a_sample_gives_a_workload_of_files),
        cmocka_unit_test(duplicate_readers_give_loaders_that_each_read_everything),
        cmocka_unit_test(no_dataset_gives_no_workload),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
