#include "advice/cases.h"

#include "checkpoint/result.h"

/* Each time is that of the slower of two writers, which is on the second host. */
static Json *result_make(const char *model, const double *save_seconds, size_t count)
{
    CheckpointPlan plan = checkpoint_default_plan;
    assert_true(checkpoint_model_find(model, &plan.model, &(Error){0}));
    Checkpoint checkpoint = {.bytes = checkpoint_model_share(&plan.model, 2), .writers = 2};
    Json *result = loose_parse("{'kind':'checkpoint','hosts':[{},{}],'saves':[],'restores':[]}");
    const char *const hosts[] = {"a", "b"};
    for (size_t i = 0; i < count; i++) {
        CheckpointPart parts[] = {{.seconds = 1}, {.seconds = save_seconds[i] - 1}};
        json_put(json_get(result, "saves"), NULL,
                 checkpoint_describe_save(&checkpoint, parts, hosts, 1));
        parts[1].seconds = 28;
        json_put(json_get(result, "restores"), NULL,
                 checkpoint_describe_restore(&checkpoint, parts, hosts, 0));
    }
    checkpoint_result_fill(result, &plan, &checkpoint, 0);
    advice_apply(result, NULL);
    assert_well_formed(result);
    return result;
}

TEST(the_answer_is_in_the_users_terms)
{
    Json *result = result_make("13B", (const double[]){40, 42}, 2);
    assert_string_equal(json_string(result, "answer.0", ""),
                        "Saving stops the GPUs for 41.0 s: 2.3% of the time at one save every 30 "
                        "minutes; a restore takes 28.0 s.");
    assert_near(json_number(result, "cost.best_interval_seconds"), 2661.7, 0.1);
    assert_true(json_equals(finding_find(result, "checkpoint-pause"), "level", "ok"));
    assert_contains(json_string(finding_find(result, "straggler"), "message", ""), "on b");
    json_free(result);
}

TEST(a_share_of_a_model_is_a_lower_bound_and_never_passes)
{
    Json *result = result_make("llama3-70b", (const double[]){10}, 1);
    assert_contains(json_string(result, "answer.0", ""), "for at least 10.0 s");
    assert_contains(json_string(result, "answer.1", ""), "978 GB would take 5m 20s to save");
    assert_null(finding_find(result, "checkpoint-pause"));
    json_free(result);
}

TEST(only_quick_saves_at_the_start_count_as_flattered)
{
    static const struct {
        double seconds[4];
        double mean;
    } cases[] = {
        {{10, 200, 200, 200}, 200},
        {{10, 12, 200, 200}, 200},
        {{10, 200, 10, 200}, 105},
        {{160, 200, 200, 200}, 190},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Json *result = result_make("13B", cases[i].seconds, 4);
        assert_near(json_number(result, "summary.save.seconds"), cases[i].mean, 1e-9);
        assert_int_equal(finding_find(result, "write-cache") != NULL, i < 2);
        assert_true(json_equals(finding_find(result, "checkpoint-pause"), "level", "warn"));
        json_free(result);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_answer_is_in_the_users_terms),
        cmocka_unit_test(a_share_of_a_model_is_a_lower_bound_and_never_passes),
        cmocka_unit_test(only_quick_saves_at_the_start_count_as_flattered),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
