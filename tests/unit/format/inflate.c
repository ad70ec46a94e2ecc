#include "format/samples.h"

static const Container gzip = {FORMAT_TFRECORD, COMPRESSION_GZIP};

TEST(compression_is_detected_by_content)
{
    static const char *const names[] = {"plain-00000-of-00001", "gzip-00000-of-00001",
                                        "zlib-00000-of-00001"};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        Text bytes = sample_load("tfrecord", names[i]);
        Container container;
        assert_true(bytes_detect(&bytes, &container));
        assert_int_equal(container.kind, FORMAT_TFRECORD);
        assert_int_equal(container.compression, i);
        text_free(&bytes);
    }
}

TEST(members_may_follow_one_another_and_be_padded)
{
    Text one = sample_load("tfrecord", "gzip-00000-of-00001");
    Text bytes = {0};
    text_append_bytes(&bytes, one.data, one.length);
    text_append_bytes(&bytes, one.data, one.length);
    text_append_bytes(&bytes, "\0\0\0\0", 5);
    Transcript seen = read_every_way(gzip, &default_settings, &bytes);
    assert_int_equal(seen.count, 16);
    assert_int_equal(seen.damage.kind, ERROR_NONE);
    text_append(&bytes, "garbage");
    assert_contains(read_every_way(gzip, &default_settings, &bytes).damage.message, "damaged");
    text_free(&bytes);
    text_free(&one);
}

TEST(a_bad_or_missing_trailer_is_damage_after_the_last_record)
{
    Text bytes = sample_load("tfrecord", "gzip-00000-of-00001");
    bytes.length--;
    Transcript seen = read_every_way(gzip, &default_settings, &bytes);
    assert_int_equal(seen.count, 8);
    assert_contains(seen.damage.message, "cut short");
    bytes.data[bytes.length - 6] ^= 1;
    assert_contains(read_every_way(gzip, &default_settings, &bytes).damage.message, "data check");
    text_free(&bytes);
}

TEST(an_endless_run_of_zeros_is_refused_at_the_limit)
{
    /* What zlib writes for zeros: after this header, each further zero byte stands for 1,032. */
    static const uint8_t header[] = {0x78, 0xDA, 0xEC, 0xC1, 0x01, 0x01, 0x00, 0x00,
                                     0x00, 0x80, 0x90, 0xFE, 0xAF, 0xEE, 0x08, 0x0A};
    uint8_t *in = calloc(2, MIB);
    assert_non_null(in);
    memcpy(in, header, sizeof header);
    Error error = {0};
    Inflater *inflater = inflater_create(&error);
    inflater_begin(inflater, COMPRESSION_ZLIB);
    size_t total = 0;
    for (size_t at = 0, consumed, produced; at < MIB && !error.kind; at += consumed) {
        inflater_run(inflater, in + at, MIB - at, &consumed, in + MIB, MIB, &produced, &error);
        total += produced;
    }
    assert_contains(error.message, "limit of 500 to 1");
    assert_in_range(total, 64 * MIB, 130 * MIB);
    inflater_destroy(inflater);
    free(in);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(compression_is_detected_by_content),
        cmocka_unit_test(members_may_follow_one_another_and_be_padded),
        cmocka_unit_test(a_bad_or_missing_trailer_is_damage_after_the_last_record),
        cmocka_unit_test(an_endless_run_of_zeros_is_refused_at_the_limit),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
