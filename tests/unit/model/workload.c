#include "unit.h"

#include "base/array.h"
#include "model/workload.h"

static Workload loaded(const char *name)
{
    Workload workload;
    Error error = {0};
    if (!workload_load(name, &workload, &error) || !workload_validate(&workload, &error))
        fail_msg("%s: %s", name, error.message);
    return workload;
}

TEST(every_row_has_a_name_of_its_own_and_a_default_that_parses)
{
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; i < part->group->count; i++) {
            const Option *option = &part->group->options[i];
            Workload scratch;
            assert_ptr_equal(workload_option(option->name, &(size_t){0}), option);
            assert_true(!option->initial ||
                        option_parse(option, option->initial, &scratch, &(Error){0}));
        }
    }
}

TEST(every_builtin_is_labelled_and_survives_json)
{
    const char *name;
    for (size_t i = 0; (name = workload_builtin_name(i)); i++) {
        Workload workload = loaded(name);
        assert_string_equal(workload.label.name, name);
        assert_true(workload.label.description[0] && workload.label.source[0]);
        Workload again;
        Json *json = workload_to_json(&workload);
        assert_true(workload_from_json(json, &again, &(Error){0}));
        assert_memory_equal(&again, &workload, sizeof again);
        json_free(json);
    }
}

TEST(a_stored_workload_keeps_its_meaning)
{
    Workload workload = loaded("tests/data/stored/workload-1.json");
    assert_string_equal(workload.label.name, "stored");
    assert_int_equal(workload.shape.size_bytes, 1500000000);
    assert_int_equal(workload.run.duration_ns, 90000000000);
    assert_int_equal(workload.run.seed, 9007199254740991);
    assert_int_equal(workload.read.read_bytes, 1048576);
    assert_int_equal(workload.read.cache, CACHE_DIRECT);
    assert_int_equal(workload.batch.workers, WORKERS_AUTO);
    assert_int_equal(workload.accelerators.step_ns, 348181000);
    assert_int_equal(workload.transform.dtype, DTYPE_UINT8);
    assert_false(workload.transform.flip);
}

TEST(a_change_drops_what_it_replaces)
{
    Error error = {0};
    Workload workload = loaded("segmentation-large");
    assert_true(workload_set(&workload, "size", "1GB", &error));
    assert_int_equal(workload.shape.records, 0);
    workload = loaded("mlperf-unet3d");
    assert_true(workload_set(&workload, "accelerators", "0", &error));
    assert_true(workload_validate(&workload, &error));
    assert_false(workload.label.mlperf_rules);
}

TEST(contradictions_name_the_flags)
{
    const char *const cases[][5] = {
        {"accelerators", "2", "seed", "0", "needs --step-time"},
        {"step_time", "1s", "seed", "0", "needs --accelerators"},
        {"cache", "direct", "read-size", "1MB", "multiple of 4096"},
        {"cache", "direct", "cache-limit", "1GB", "--cache-limit"},
        {"cache", "direct", "evict-each-epoch", "true", "--evict-each-epoch"},
        {"cache", "warm", "evict-each-epoch", "true", "--cache warm"},
        {"resize", "none", "seed", "0", "--batch-memory"},
        {"crop-area", "1,0.5", "seed", "0", "--crop-area"},
        {"crop-aspect", "2,1", "seed", "0", "--crop-aspect"},
        {"checkpoint-size", "1GB", "seed", "0", "needs --checkpoint-interval"},
        {"checkpoint-interval", "1m", "seed", "0", "needs --checkpoint-size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Error error = {0};
        Workload workload = loaded(WORKLOAD_DEFAULT);
        assert_true(workload_set(&workload, cases[i][0], cases[i][1], &error));
        assert_true(workload_set(&workload, cases[i][2], cases[i][3], &error));
        assert_false(workload_validate(&workload, &error));
        assert_contains(error.message, cases[i][4]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_row_has_a_name_of_its_own_and_a_default_that_parses),
        cmocka_unit_test(every_builtin_is_labelled_and_survives_json),
        cmocka_unit_test(a_stored_workload_keeps_its_meaning),
        cmocka_unit_test(a_change_drops_what_it_replaces),
        cmocka_unit_test(contradictions_name_the_flags),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
