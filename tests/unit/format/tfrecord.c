#include "format/crc.h"
#include "format/samples.h"

static const Container plain = {FORMAT_TFRECORD, COMPRESSION_NONE};

static Transcript shard_read(const char *name, const FormatSettings *settings)
{
    Text bytes = sample_load("tfrecord", name);
    Container container = {FORMAT_TFRECORD,
                           compression_detect((const uint8_t *)bytes.data, bytes.length)};
    Transcript transcript = read_every_way(container, settings, &bytes);
    text_free(&bytes);
    return transcript;
}

TEST(crc_matches_the_standard_vector_in_any_two_parts)
{
    for (size_t cut = 0; cut <= 9; cut++)
        assert_int_equal(
            crc32c_update(crc32c_update(0, "123456789", cut), &"123456789"[cut], 9 - cut),
            0xE3069283);
    assert_int_equal(crc32c_masked("123456789", 9), 0xC78AB0E5);
}

TEST(every_sample_gives_what_tensorflow_read)
{
    Json *answers = answers_load("tfrecord");
    assert_true(json_length(json_get(answers, "files")) > 10);
    JSON_FOR_EACH (file, json_get(answers, "files")) {
        Transcript seen = shard_read(json_key(file), &default_settings);
        size_t index = 0;
        JSON_FOR_EACH (record, json_get(file, "records")) {
            const SeenRecord *own = &seen.records[index++];
            assert_true(own->checked);
            assert_int_equal(own->parsed, !json_get(record, "protobuf.error"));
            if (!json_get(record, "label"))
                continue;
            assert_near((double)own->label, json_number(record, "label"), 0);
            assert_near((double)own->image_bytes, json_number(record, "image_bytes"), 0);
        }
        bool bad_payload = strstr(json_key(file), "flipped-payload");
        if (!bad_payload)
            assert_near((double)seen.count, json_number(file, "record_count"), 0);
        assert_int_equal(seen.damage.kind == ERROR_NONE,
                         bad_payload || json_equals(file, "tf_ends_with", "clean EOF"));
        if (seen.damage.kind && json_get(file, "damaged_record_offset"))
            assert_near((double)seen.damage_offset, json_number(file, "damaged_record_offset"), 0);
    }
    json_free(answers);
}

TEST(a_bad_payload_loses_only_its_own_record)
{
    Transcript seen = shard_read("flipped-payload-00000-of-00001", &default_settings);
    assert_int_equal(seen.count, 8);
    for (size_t i = 0; i < seen.count; i++)
        assert_int_equal(seen.records[i].checked, i != 3);
}

TEST(a_bad_length_offers_its_header_for_a_second_reading)
{
    Transcript seen = shard_read("flipped-length-00000-of-00001", &default_settings);
    assert_int_equal(seen.suspect_bytes, 12);
    assert_contains(seen.damage.message, "length fails its CRC-32C");
}

TEST(a_cut_anywhere_but_between_records_is_damage)
{
    Text bytes = sample_load("tfrecord", "plain-00000-of-00001");
    for (size_t size = 0; size < 3000; size++) {
        Transcript seen;
        transcript_take(&seen, plain, &default_settings, bytes.data, size, 0);
        assert_int_equal(seen.damage.kind == ERROR_NONE, size == 0 || size == 2908);
        assert_int_equal(seen.count, size >= 2908);
    }
    text_free(&bytes);
}

TEST(a_record_over_the_limit_is_refused_and_the_next_is_read)
{
    Transcript seen =
        shard_read("plain-00000-of-00001", &(FormatSettings){.max_record_bytes = 2892});
    assert_int_equal(seen.count, 8);
    assert_null(seen.records[0].fault);
    assert_contains(seen.records[2].fault, "--max-record-size");
    assert_int_equal(seen.records[3].label, 128);
    assert_int_equal(seen.damage.kind, ERROR_NONE);
}

TEST(a_length_that_begins_like_gzip_is_still_a_length)
{
    uint8_t header[12] = {0x1F, 0x8B, 0x08};
    uint32_t crc = crc32c_masked(header, 8);
    for (size_t i = 0; i < 4; i++)
        header[8 + i] = (uint8_t)(crc >> 8 * i);
    Container container;
    assert_true(format_detect(header, sizeof header, &container));
    assert_memory_equal(&container, &plain, sizeof plain);
}

TEST(a_shard_is_known_after_any_flip_in_its_first_header)
{
    Text bytes = sample_load("tfrecord", "plain-00000-of-00001");
    uint8_t *head = (uint8_t *)bytes.data;
    for (size_t at = 0; at < 12; at++) {
        head[at] ^= 4;
        Container container;
        assert_false(bytes_detect(&bytes, &container));
        assert_true(format_detect_damaged(head, FORMAT_DETECT_BYTES, &container));
        assert_int_equal(container.kind, FORMAT_TFRECORD);
        head[at] ^= 4;
    }
    text_free(&bytes);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(crc_matches_the_standard_vector_in_any_two_parts),
        cmocka_unit_test(every_sample_gives_what_tensorflow_read),
        cmocka_unit_test(a_bad_payload_loses_only_its_own_record),
        cmocka_unit_test(a_bad_length_offers_its_header_for_a_second_reading),
        cmocka_unit_test(a_cut_anywhere_but_between_records_is_damage),
        cmocka_unit_test(a_record_over_the_limit_is_refused_and_the_next_is_read),
        cmocka_unit_test(a_length_that_begins_like_gzip_is_still_a_length),
        cmocka_unit_test(a_shard_is_known_after_any_flip_in_its_first_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
