#include "unit.h"

#include "model/list.h"
#include "model/workload.h"

/* EXPECTED is the values with spaces between them, or after a '!' a part of the error. */
static void assert_expands(const char *name, const char *text, const char *expected)
{
    ValueList list;
    Error error = {0};
    bool expanded = list_expand(workload_option(name, &(size_t){0}), text, &list, &error);
    if (*expected == '!') {
        assert_false(expanded);
        assert_contains(error.message, name);
        assert_contains(error.message, expected + 1);
        return;
    }
    assert_string_equal(error.message, "");
    Text joined = {0};
    for (size_t i = 0; i < list.count; i++)
        text_format(&joined, "%s%s", i ? " " : "", list.values[i]);
    assert_string_equal(text_string(&joined), expected);
    text_free(&joined);
}

TEST(lists_and_ranges_give_single_values)
{
    assert_expands("workers", "1,2,auto", "1 2 auto");
    assert_expands("workers", "1..4,8", "1 2 3 4 8");
    assert_expands("workers", "1..20x2", "1 2 4 8 16");
    assert_expands("shuffle-buffer", "0..100+25", "0 25 50 75 100");
    assert_expands("read-size", "256k..1MiB", "256KiB 512KiB 1MiB");
    assert_expands("step-time", "100ms..0.3s+100ms", "100ms 200ms 300ms");
    assert_expands("crop-coverage", "0.1..0.3+0.1", "0.1 0.2 0.3");
    assert_expands("engine", "uring, threads", "uring threads");
    assert_expands("flip", "on,off", "true false");
    assert_expands("crop-area", "0.1,1", "0.1,1");
}

TEST(a_bad_list_is_refused_with_the_cause)
{
    assert_expands("workers", "8..1", "!least value first");
    assert_expands("workers", "0..4", "!out of range");
    assert_expands("workers", "1..4+0", "!never rises");
    assert_expands("workers", "1...4", "!two dots");
    assert_expands("workers", "1,,2", "!not a whole number");
    assert_expands("workers", "1..4,4", "!4 comes twice");
    assert_expands("seed", "0..8x2", "!never rises");
    assert_expands("seed", "0..1000000000", "!more than 256");
    assert_expands("shuffle-buffer", "10,000", "!thousands");
    assert_expands("engine", "auto..threads", "!no range");
    assert_expands("center-scale", "1..2", "!needs a step");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(lists_and_ranges_give_single_values),
        cmocka_unit_test(a_bad_list_is_refused_with_the_cause),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
