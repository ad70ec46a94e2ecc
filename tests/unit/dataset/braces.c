#include "unit.h"

#include "base/text.h"
#include "dataset/braces.h"

static bool path_append(void *context, const char *path, Error *error)
{
    (void)error;
    text_format(context, "%s ", path);
    return true;
}

static void assert_expands(const char *pattern, size_t literal_length, const char *expected)
{
    Text text = {0};
    Error error = {0};
    bool expanded = braces_expand(pattern, literal_length, path_append, &text, &error);
    if (expanded)
        assert_string_equal(text_string(&text), expected);
    else
        assert_contains(error.message, expected);
    text_free(&text);
}

TEST(ranges_and_lists_expand_as_in_bash)
{
    assert_expands("s-{008..011}.tar", 0, "s-008.tar s-009.tar s-010.tar s-011.tar ");
    assert_expands("{10..8}", 0, "10 9 8 ");
    assert_expands("{0..010}x", 9, "{0..010}x ");
    assert_expands("{a,b}/{0..1}", 0, "a/0 a/1 b/0 b/1 ");
    assert_expands("x{,a{1,2},b}", 0, "x xa1 xa2 xb ");
}

TEST(other_braces_stay)
{
    assert_expands("{a}{}{1..}{", 0, "{a}{}{1..}{ ");
    assert_expands("{{a,b}}", 0, "{a} {b} ");
    assert_expands("{a,b}/{1,2}", 6, "{a,b}/1 {a,b}/2 ");
}

TEST(expansion_is_bounded)
{
    assert_expands("{0..999999999999}", 0, "more than a million");
    assert_expands("{0..1000}{0..1000}", 0, "more than a million");
    assert_expands("{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}{,}", 0, "pairs of braces");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(ranges_and_lists_expand_as_in_bash),
        cmocka_unit_test(other_braces_stay),
        cmocka_unit_test(expansion_is_bounded),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
