#include "unit.h"

#include "base/units.h"

/* Not cmocka's own macro on `.text`: that pointer would outlive the returned structure. */
static void assert_reads(Quantity quantity, const char *wanted)
{
    assert_string_equal(quantity.text, wanted);
}

TEST(counts_are_grouped_in_threes)
{
    assert_reads(units_count(0), "0");
    assert_reads(units_count(999.6), "1,000");
    assert_reads(units_count(-12811670), "-12,811,670");
    assert_reads(units_count(1e300), "1e+300");
}

TEST(numbers_keep_three_digits)
{
    assert_reads(units_number(0.01234), "0.0123");
    assert_reads(units_number(4.494), "4.49");
    assert_reads(units_number(9.999), "10.0");
    assert_reads(units_number(99.96), "100");
    assert_reads(units_number(2941.2), "2,941");
    assert_reads(units_number(1e-30), "1.00e-30");
}

TEST(sizes_tell_decimal_from_binary)
{
    assert_reads(units_bytes(999), "999 B");
    assert_reads(units_bytes(113044), "113 kB");
    assert_reads(units_bytes(999900), "1.00 MB");
    assert_reads(units_bytes(1.448e12), "1.45 TB");
    assert_reads(units_bytes_binary(262144), "256 KiB");
    assert_reads(units_byte_rate(1.5e9), "1,500 MB/s");
}

TEST(times_take_the_nearest_unit)
{
    assert_reads(units_seconds(250e-6), "250 us");
    assert_reads(units_seconds(0.0102), "10.2 ms");
    assert_reads(units_seconds(0.9999), "1.00 s");
    assert_reads(units_seconds(303), "5m 03s");
    assert_reads(units_seconds(3599.9), "1h 00m");
    assert_reads(units_seconds(-4.31), "-4.31 s");
}

TEST(shares_near_an_end_are_not_rounded_onto_it)
{
    assert_reads(units_percent(0.952), "95%");
    assert_reads(units_percent(0.004), "0.4%");
    assert_reads(units_percent(0.996), "99.6%");
    assert_reads(units_percent(1), "100%");
}

TEST(zero_has_no_sign)
{
    assert_reads(units_count(-0.5), "0");
    assert_reads(units_percent(-0.0001), "0%");
    assert_reads(units_percent(-0.004), "-0.4%");
}

TEST(what_is_not_a_number_is_unknown)
{
    Quantity (*const formats[])(double) = {units_count,        units_number,    units_bytes,
                                           units_bytes_binary, units_byte_rate, units_seconds,
                                           units_percent};
    for (size_t i = 0; i < sizeof formats / sizeof *formats; i++) {
        assert_reads(formats[i](NAN), "unknown");
        assert_reads(formats[i](INFINITY), "unknown");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(counts_are_grouped_in_threes),
        cmocka_unit_test(numbers_keep_three_digits),
        cmocka_unit_test(sizes_tell_decimal_from_binary),
        cmocka_unit_test(times_take_the_nearest_unit),
        cmocka_unit_test(shares_near_an_end_are_not_rounded_onto_it),
        cmocka_unit_test(zero_has_no_sign),
        cmocka_unit_test(what_is_not_a_number_is_unknown),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
