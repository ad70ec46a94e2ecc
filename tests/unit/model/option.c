#include "unit.h"

#include "base/array.h"
#include "base/random.h"
#include "model/option.h"
#include "model/quantity.h"

typedef struct {
    uint64_t whole;
    double number;
} Values;

static const Option size = {"size", .type = OPTION_SIZE, OPTION_FIELD(Values, whole)};
static const Option span = {"span", .type = OPTION_TIME, OPTION_FIELD(Values, whole)};
static const Option count = {"count", .type = OPTION_COUNT, OPTION_FIELD(Values, whole)};
static const Option share = {"share", .type = OPTION_SHARE, OPTION_FIELD(Values, number)};
static const Option number = {"number", .type = OPTION_NUMBER, OPTION_FIELD(Values, number)};
static const Option threads = {"threads",  .type = OPTION_COUNT, OPTION_FIELD(Values, whole),
                               .least = 1, .greatest = 8,        OPTION_WORDS("auto")};

static Values parsed(const Option *option, const char *text)
{
    Values values = {0};
    Error error = {0};
    if (!option_parse(option, text, &values, &error))
        fail_msg("%s", error.message);
    return values;
}

static void assert_refused(const Option *option, const char *text, const char *cause)
{
    Values values = {.whole = 7};
    Error error = {0};
    assert_false(option_parse(option, text, &values, &error));
    assert_int_equal(error.kind, ERROR_USAGE);
    assert_contains(error.message, cause);
    assert_int_equal(values.whole, 7);
}

TEST(every_spelling_of_a_size_gives_the_same_bytes)
{
    const char *const spellings[] = {"256k",   "256K",      "256 KiB",      "256kib",
                                     "262144", "262144B",   " 262144 ",     "0.25MiB",
                                     "256Ki",  "262.144kB", "256\u00a0KiB", "2.62144e5"};
    for (size_t i = 0; i < COUNT_OF(spellings); i++)
        assert_int_equal(parsed(&size, spellings[i]).whole, 262144);
    assert_int_equal(parsed(&size, "1MB").whole, 1000000);
    assert_int_equal(parsed(&size, "1mb").whole, 1000000);
    assert_int_equal(parsed(&size, "1M").whole, 1048576);
    assert_int_equal(parsed(&size, "1.448TB").whole, 1448000000000);
}

TEST(a_doubtful_size_is_refused_with_the_cause)
{
    const char *const cases[][2] = {
        {"1,5GB", "no commas"}, {"100Mbit", "bits"},      {"100Mb", "bits"},
        {"-1", "negative"},     {"nan", "not a size"},    {"inf", "not a size"},
        {"0x10", "not a size"}, {"", "not a size"},       {"1e400", "too large"},
        {"9PiB", "too large"},  {"1.000", "add a unit"},  {"0.0001kB", "too small"},
        {"4 5", "not a size"},  {"1GB1MB", "not a size"}, {"GB", "not a size"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_refused(&size, cases[i][0], cases[i][1]);
}

TEST(times_take_units_sums_and_bare_seconds)
{
    assert_int_equal(parsed(&span, "250ms").whole, 250000000);
    assert_int_equal(parsed(&span, "0.25").whole, 250000000);
    assert_int_equal(parsed(&span, "1m30s").whole, 90000000000);
    assert_int_equal(parsed(&span, "1 min 30 sec").whole, 90000000000);
    assert_int_equal(parsed(&span, "2h").whole, 7200000000000);
    const char *const refused[] = {"1m30", "30s1m", "1s1s", "1:30", "s", "", "5 weeks", "1m-5s"};
    for (size_t i = 0; i < COUNT_OF(refused); i++)
        assert_refused(&span, refused[i], "not a time");
}

TEST(counts_are_whole_and_exact)
{
    assert_int_equal(parsed(&count, "9007199254740991").whole, QUANTITY_LIMIT);
    assert_int_equal(parsed(&count, "1e6").whole, 1000000);
    assert_int_equal(parsed(&count, "010").whole, 10);
    assert_refused(&count, "9007199254740992", "too large");
    assert_refused(&count, "10k", "in full");
    assert_refused(&count, "10.000", "whole number");
    assert_refused(&count, "10,000", "no commas");
}

TEST(shares_and_numbers_are_finite)
{
    assert_near(parsed(&share, "90%").number, 0.9, 0);
    assert_refused(&share, "90", "0% to 100%");
    assert_refused(&number, "1e999", "not a number");
    assert_refused(&number, "NaN", "not a number");
}

TEST(a_count_may_be_a_word_or_in_its_range)
{
    assert_int_equal(parsed(&threads, "AUTO").whole, OPTION_WORD(0));
    assert_refused(&threads, "atuo", "did you mean auto?");
    assert_refused(&threads, "0", "from 1 to 8");
    assert_refused(&threads, "9", "from 1 to 8");
}

static void assert_round_trip(const Option *option, uint64_t whole)
{
    Values values = {.whole = whole};
    Text text = {0};
    option_format(option, &values, &text);
    assert_int_equal(parsed(option, text_string(&text)).whole, whole);
    text_free(&text);

    Json *object = json_new_object();
    option_to_json(option, &values, object);
    values.whole++;
    assert_true(option_from_json(option, json_first(object), &values, &(Error){0}));
    assert_int_equal(values.whole, whole);
    json_free(object);
}

TEST(what_is_written_reads_back_the_same)
{
    Random random = {1};
    for (int i = 0; i < 2000; i++) {
        uint64_t whole = random_below(&random, 1000) << random_below(&random, 40);
        assert_round_trip(&size, whole);
        assert_round_trip(&span, whole);
        assert_round_trip(&count, whole);
    }
    Values unset = {0};
    Json *object = json_new_object();
    option_to_json(&threads, &unset, object);
    assert_true(option_from_json(&threads, json_first(object), &unset, &(Error){0}));
    json_free(object);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_a_size_gives_the_same_bytes),
        cmocka_unit_test(a_doubtful_size_is_refused_with_the_cause),
        cmocka_unit_test(times_take_units_sums_and_bare_seconds),
        cmocka_unit_test(counts_are_whole_and_exact),
        cmocka_unit_test(shares_and_numbers_are_finite),
        cmocka_unit_test(a_count_may_be_a_word_or_in_its_range),
        cmocka_unit_test(what_is_written_reads_back_the_same),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
