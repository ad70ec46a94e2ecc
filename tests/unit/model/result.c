#include "unit.h"

#include "model/result.h"

TEST(a_started_result_loads_again)
{
    Error error = {0};
    Json *started = result_start("run", "feedbench run 'my data'");
    assert_true(json_save(started, scratch_path("run.json"), &error));
    Json *loaded = result_load(scratch_path("run.json"), &error);
    assert_near(json_number(loaded, "schema"), 1, 0);
    assert_true(json_equals(loaded, "kind", "run"));
    assert_true(json_equals(loaded, "command_line", "feedbench run 'my data'"));
    assert_int_equal(strlen(json_string(loaded, "started", "")), strlen("2000-01-01T00:00:00Z"));
    json_free(started);
    json_free(loaded);
}

static void assert_refused(const char *content, const char *cause)
{
    Error error = {0};
    assert_null(result_load(scratch_write("bad.json", content, strlen(content)), &error));
    assert_int_equal(error.kind, ERROR_DATA);
    assert_contains(error.message, "bad.json");
    assert_contains(error.message, cause);
}

TEST(cut_foreign_and_newer_files_are_refused)
{
    assert_refused("{\"schema\": 1,\n\"kind\": \"ru", "line 2");
    assert_refused("[1]", "not a feedbench result");
    assert_refused("{\"fio version\": \"3.33\"}", "not a feedbench result");
    assert_refused("{\"schema\": 2, \"kind\": \"run\"}", "newer feedbench");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_started_result_loads_again),
        cmocka_unit_test(cut_foreign_and_newer_files_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
