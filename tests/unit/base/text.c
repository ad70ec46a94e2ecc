#include "unit.h"

#include "base/array.h"
#include "base/text.h"

#include <errno.h>
#include <stdlib.h>

static void assert_appends(void (*append)(Text *, const char *), const char *raw,
                           const char *wanted)
{
    Text text = {0};
    append(&text, raw);
    assert_string_equal(text_string(&text), wanted);
    text_free(&text);
}

TEST(text_grows_and_stays_terminated)
{
    Text text = {0};
    assert_string_equal(text_string(&text), "");
    for (int i = 0; i < 1000; i++)
        text_format(&text, "%03d", i);
    text_append_bytes(&text, "!?", 1);
    assert_int_equal(text.length, 3001);
    assert_string_equal(text.data + 2994, "998999!");
    text_free(&text);
}

TEST(a_failed_append_is_remembered)
{
    Text text = {0};
    text_append(&text, "kept");
    text_append_bytes(&text, "", SIZE_MAX - 2);
    text_append(&text, "lost");
    assert_true(text.failed);
    assert_string_equal(text_string(&text), "kept");
    text_free(&text);
}

TEST(printable_text_cannot_steer_a_terminal)
{
    assert_appends(text_append_printable, "naïve 画像 😀", "naïve 画像 😀");
    assert_appends(text_append_printable, "\033[2J\r\n\x7f", "\\x1b[2J\\x0d\\x0a\\x7f");
    assert_appends(text_append_printable, "\xc2\x9b", "\\xc2\\x9b");
    assert_appends(text_append_printable, "\xe2\x80\xa8", "\\xe2\\x80\\xa8");
    assert_appends(text_append_printable, "\xe2\x80\x8f", "\\xe2\\x80\\x8f");
    assert_appends(text_append_printable, "\xe2\x80\xae\xe2\x80\xac",
                   "\\xe2\\x80\\xae\\xe2\\x80\\xac");
    assert_appends(text_append_printable, "cut \xe7\x94", "cut \\xe7\\x94");
}

TEST(shell_words_are_quoted_only_where_needed)
{
    assert_appends(text_append_shell_word, "--size=1.5GB", "--size=1.5GB");
    assert_appends(text_append_shell_word, "", "''");
    assert_appends(text_append_shell_word, "~/a b*", "'~/a b*'");
    assert_appends(text_append_shell_word, "it's $HOME", "'it'\\''s $HOME'");
}

TEST(only_well_formed_utf8_decodes)
{
    uint32_t point;
    assert_int_equal(utf8_decode("\xdf\xbf", &point), 2);
    assert_int_equal(point, 0x7FF);
    assert_int_equal(utf8_decode("\xf4\x8f\xbf\xbf", &point), 4);
    assert_int_equal(point, 0x10FFFF);
    const char *bad[] = {"\x80",     "\xc0\xaf", "\xe0\x9f\xbf", "\xed\xa0\x80", "\xf4\x90\x80\x80",
                         "\xf0\x9f", "\xff"};
    for (size_t i = 0; i < COUNT_OF(bad); i++)
        assert_int_equal(utf8_decode(bad[i], &point), 0);
}

TEST(an_array_that_cannot_grow_is_unchanged)
{
    uint64_t *items = NULL;
    size_t capacity = 0;
    assert_true(array_reserve(&items, &capacity, 3, sizeof *items));
    items[2] = 7;
    assert_false(array_reserve(&items, &capacity, SIZE_MAX / 4, sizeof *items));
    assert_int_equal(capacity, 3);
    assert_true(array_reserve(&items, &capacity, 4, sizeof *items));
    assert_int_equal(capacity, 6);
    assert_int_equal(items[2], 7);
    free(items);
}

TEST(the_first_error_wins_and_gathers_context)
{
    Error error = {0};
    error_prefix(&error, "nothing yet");
    assert_string_equal(error.message, "");
    assert_false(error_system(&error, ESTALE, "offset %d", 12));
    assert_false(error_set(&error, ERROR_USAGE, "later"));
    assert_false(error_wrap(&error, "shard"));
    error_append(&error, "; remount");
    assert_int_equal(error.kind, ERROR_DATA);
    assert_string_equal(error.message, "shard: offset 12: Stale file handle (ESTALE); remount");
}

TEST(a_long_error_is_cut_to_fit)
{
    Error error = {0};
    error_record(&error, ERROR_DATA, EIO, "%5000s", "name");
    error_prefix(&error, "folder");
    assert_int_equal(strlen(error.message), sizeof error.message - 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(text_grows_and_stays_terminated),
        cmocka_unit_test(a_failed_append_is_remembered),
        cmocka_unit_test(printable_text_cannot_steer_a_terminal),
        cmocka_unit_test(shell_words_are_quoted_only_where_needed),
        cmocka_unit_test(only_well_formed_utf8_decodes),
        cmocka_unit_test(an_array_that_cannot_grow_is_unchanged),
        cmocka_unit_test(the_first_error_wins_and_gathers_context),
        cmocka_unit_test(a_long_error_is_cut_to_fit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
