#include "unit.h"

#include "base/random.h"
#include "json/json.h"

static Json *parsed(const char *bytes, size_t size)
{
    Error error = {0};
    Json *json = json_parse(bytes, size, ERROR_USAGE, &error);
    assert_string_equal(error.message, "");
    return json;
}

/* Frees JSON. */
static void assert_prints(Json *json, bool indented, const char *wanted)
{
    Text text = {0};
    json_print(json, indented, &text);
    assert_string_equal(text_string(&text), wanted);
    text_free(&text);
    json_free(json);
}

static void assert_refused(const char *source, const char *place, const char *cause)
{
    Error error = {0};
    assert_null(json_parse(source, strlen(source), ERROR_USAGE, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, place);
    assert_contains(error.message, cause);
}

#define PARSED(literal) parsed(literal, sizeof(literal) - 1)

TEST(paths_reach_members_and_elements)
{
    Json *json =
        PARSED("{\"hosts\": [{\"cpus\": 8, \"cpu\": \"x\", \"numa\": true}], \"no\": null}");
    assert_near(json_number(json, "hosts.0.cpus"), 8, 0);
    assert_true(json_equals(json, "hosts.0.cpu", "x"));
    assert_true(json_is_true(json, "hosts.0.numa"));
    assert_int_equal(json_type(json_get(json, "no")), JSON_NULL);
    assert_true(isnan(json_number(json, "hosts.0.cpu")));
    assert_string_equal(json_string(json, "hosts.0.cpus", "none"), "none");
    const char *absent[] = {"Hosts",   "host",    "hosts.1",          "hosts.-1",
                            "hosts.x", "no.more", "hosts.4294967296", "hosts..cpus"};
    for (size_t i = 0; i < sizeof absent / sizeof *absent; i++)
        assert_int_equal(json_type(json_get(json, absent[i])), JSON_MISSING);
    json_free(json);
}

TEST(a_missing_node_is_harmless)
{
    json_put_count(json_put_object(NULL, "a"), "b", 1);
    assert_null(json_take(NULL, "a"));
    assert_null(json_copy(NULL));
    assert_int_equal(json_length(NULL), 0);
    assert_prints(NULL, false, "null");
}

TEST(putting_replaces_in_place_and_unknowns_are_null)
{
    Json *json = json_new_object();
    json_put_count(json, "a", 1);
    json_put_number(json, "b", NAN);
    json_put_string(json, "c", NULL);
    json_put_format(json, "a", "%d!", 2);
    json_put_rounded(json, "d", 1234.56789);
    json_put(json_put_array(json, "e"), NULL, json_take(json, "c"));
    assert_prints(json, false, "{\"a\":\"2!\",\"b\":null,\"d\":1234.57,\"e\":[null]}");
}

TEST(indented_output_keeps_plain_arrays_on_a_line)
{
    assert_prints(PARSED("{\"a\":[1,2],\"b\":[{\"c\":{}}]}"), true,
                  "{\n  \"a\": [1, 2],\n  \"b\": [\n    {\n      \"c\": {}\n    }\n  ]\n}\n");
}

TEST(any_bytes_print_as_valid_json)
{
    Json *json = json_new_array();
    json_put_string(json, NULL, "é\"\\\n\033\xff");
    assert_prints(json, false, "[\"é\\\"\\\\\\u000a\\u001b\\ufffd\"]");
}

TEST(numbers_survive_a_file_exactly)
{
    assert_prints(PARSED("[9007199254740991,-0.0,0.1,1e999]"), false,
                  "[9007199254740991,0,0.1,null]");
    Json *saved = json_new_array();
    Random random = {1};
    for (int i = 0; i < 1000; i++)
        json_put_number(saved, NULL, ldexp(random_normal(&random), i % 200 - 100));
    Error error = {0};
    assert_true(json_save(saved, scratch_path("numbers.json"), &error));
    Json *loaded = json_load(scratch_path("numbers.json"), 1 << 20, ERROR_DATA, &error);
    const Json *twin = json_first(loaded);
    JSON_FOR_EACH (number, saved) {
        assert_near(json_number(twin, ""), json_number(number, ""), 0);
        twin = json_next(twin);
    }
    json_free(saved);
    json_free(loaded);
}

TEST(windows_encodings_are_read)
{
    assert_prints(PARSED("\xef\xbb\xbf[1]\r\n"), false, "[1]");
    assert_prints(PARSED("\xff\xfe\"\0\xe9\0\x3d\xd8\x00\xde\"\0"), false, "\"é😀\"");
    assert_prints(PARSED("\0[\0]"), false, "[]");
}

TEST(a_syntax_error_gives_the_place_and_the_likely_cause)
{
    assert_refused(" \n", "line ", "empty");
    assert_refused("{\"a\": 1,\n}", "line 2, column 1", "a comma follows the last");
    assert_refused("{\r\n  // why\r\n}", "line 2, column 3", "no comments");
    assert_refused("{'a': 1}", "line 1, column 2", "double quotes");
    assert_refused("{\"é\": 1 \"b\": 2}", "line 1, column 9", "missing comma");
    assert_refused("{\"a\": [1,", "line 1", "cut short");
    assert_refused("{} {}", "line 1, column 4", "not valid JSON");
}

TEST(a_string_is_never_silently_cut_at_a_zero)
{
    assert_refused("[\"cold\\u0000er\"]", "line 1, column 7", "zero");
    assert_prints(PARSED("[\"\\\\u0000\"]"), false, "[\"\\\\u0000\"]");
    assert_null(json_parse("[1]\0x", 5, ERROR_DATA, &(Error){0}));
}

TEST(nesting_is_limited)
{
    char deep[2 * JSON_DEPTH_LIMIT + 3] = {0};
    memset(deep, '[', JSON_DEPTH_LIMIT + 1);
    memset(deep + JSON_DEPTH_LIMIT + 1, ']', JSON_DEPTH_LIMIT + 1);
    assert_refused(deep, "column 65", "64 levels");
    json_free(parsed(deep + 1, sizeof deep - 3));
}

TEST(a_file_that_does_not_load_is_named)
{
    const char *paths[] = {scratch_path("absent.json"), scratch_write("bad.json", "{", 1)};
    for (size_t i = 0; i < 2; i++) {
        Error error = {0};
        assert_null(json_load(paths[i], 100, ERROR_USAGE, &error));
        assert_int_equal(error.kind, ERROR_USAGE);
        assert_contains(error.message, paths[i]);
    }
}

TEST(utf16_of_either_order_decodes_with_or_without_its_mark)
{
    static const char little[] = "\xFF\xFE\"\0\xE9\0\x3D\xD8\x00\xDE\"\0";
    static const char big[] = "\xFE\xFF\0\"\0\xE9\xD8\x3D\xDE\x00\0\"";
    for (size_t i = 0; i < 4; i++) {
        size_t mark = i & 2;
        Json *json = json_parse((i & 1 ? big : little) + mark, sizeof big - 1 - mark, ERROR_DATA,
                                &(Error){0});
        assert_true(json_equals(json, "", "\xC3\xA9\xF0\x9F\x98\x80"));
        json_free(json);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(utf16_of_either_order_decodes_with_or_without_its_mark),
        cmocka_unit_test(paths_reach_members_and_elements),
        cmocka_unit_test(a_missing_node_is_harmless),
        cmocka_unit_test(putting_replaces_in_place_and_unknowns_are_null),
        cmocka_unit_test(indented_output_keeps_plain_arrays_on_a_line),
        cmocka_unit_test(any_bytes_print_as_valid_json),
        cmocka_unit_test(numbers_survive_a_file_exactly),
        cmocka_unit_test(windows_encodings_are_read),
        cmocka_unit_test(a_syntax_error_gives_the_place_and_the_likely_cause),
        cmocka_unit_test(a_string_is_never_silently_cut_at_a_zero),
        cmocka_unit_test(nesting_is_limited),
        cmocka_unit_test(a_file_that_does_not_load_is_named),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
