#include "unit.h"

#include "cli/output.h"
#include "model/result.h"

#include <glob.h>
#include <unistd.h>

static const char *written(const char *name, const char *content)
{
    return scratch_write(name, content, strlen(content));
}

static bool is_saved(const char *path)
{
    OutputOptions options;
    Error error = {0};
    assert_true(option_parse(output_options.options, path, &options, &error));
    Json *result = result_start("run", "feedbench run");
    bool saved = output_check(&options, &error) && output_save(&options, result, &error);
    json_free(result);
    if (!saved)
        assert_contains(error.message, path);
    return saved;
}

TEST(only_an_empty_file_or_an_earlier_result_is_replaced)
{
    assert_true(is_saved(scratch_path("new.json")));
    assert_true(is_saved(scratch_path("new.json")));
    assert_true(is_saved(written("empty.json", "")));
    assert_true(is_saved("/dev/null"));
    assert_false(is_saved(written("notes.json", "notes")));
    assert_false(is_saved(written("other.json", "{\"schema\": 1, \"kind\": \"Pod\"}")));
    assert_false(is_saved(scratch_path("missing/new.json")));
    assert_false(is_saved(scratch_path(".")));
}

TEST(other_files_are_known_by_their_signature)
{
    assert_true(output_check_file(written("ours.csv", "a,b\n1,2"), "a,b\n", &(Error){0}));
    assert_false(output_check_file(written("theirs.csv", "a,b,c\n"), "a,b\n", &(Error){0}));
    assert_false(output_check_file(written("short.csv", "a"), "a,b\n", &(Error){0}));
    assert_false(output_check_file(written("any.json", "{}"), NULL, &(Error){0}));
    assert_true(output_check_file(scratch_path("none.json"), NULL, &(Error){0}));
}

TEST(results_of_one_second_do_not_clash)
{
    assert_int_equal(chdir(scratch_path(".")), 0);
    for (int i = 0; i < 3; i++)
        assert_true(is_saved(""));
    glob_t found;
    assert_int_equal(glob("results/run-*-*.json", 0, NULL, &found), 0);
    assert_int_equal(found.gl_pathc, 3);
    globfree(&found);
}

TEST(an_unusable_results_folder_does_not_fail_the_command)
{
    written("blocked/results", "a file");
    assert_int_equal(chdir(scratch_path("blocked")), 0);
    assert_true(is_saved(""));
}

TEST(the_summary_leaves_standard_output_to_the_result)
{
    assert_ptr_equal(output_stream(&(OutputOptions){"-"}), stderr);
    assert_ptr_equal(output_stream(&(OutputOptions){"a.json"}), stdout);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_an_empty_file_or_an_earlier_result_is_replaced),
        cmocka_unit_test(other_files_are_known_by_their_signature),
        cmocka_unit_test(results_of_one_second_do_not_clash),
        cmocka_unit_test(an_unusable_results_folder_does_not_fail_the_command),
        cmocka_unit_test(the_summary_leaves_standard_output_to_the_result),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
