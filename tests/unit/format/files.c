#include "format/samples.h"

static const Container files = {FORMAT_FILES, COMPRESSION_NONE};

TEST(a_file_is_one_record)
{
    Text bytes = sample_load("tfrecord", "plain-00000-of-00001");
    Transcript seen = read_every_way(files, &default_settings, &bytes);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.records[0].image_crc, crc32c_update(0, bytes.data, bytes.length));
    assert_int_equal(seen.damage.kind, ERROR_NONE);
    seen = read_every_way(files, &(FormatSettings){.max_record_bytes = 100}, &bytes);
    assert_int_equal(seen.count, 1);
    assert_contains(seen.records[0].fault, "larger than the limit");
    text_free(&bytes);
}

TEST(an_empty_file_is_one_faulty_record)
{
    Transcript seen = read_every_way(files, &default_settings, &(Text){0});
    assert_int_equal(seen.count, 1);
    assert_contains(seen.records[0].fault, "empty");
}

TEST(a_file_that_changed_since_it_was_listed_is_damage)
{
    const Format *format = format_get(FORMAT_FILES);
    void *framer = malloc(format_state_bytes());
    Frame frame;
    size_t consumed;
    Error grown = {0};
    format->begin(framer, &default_settings, 2, 7);
    assert_int_equal(format->next(framer, (const uint8_t *)"abc", 3, &consumed, &frame, &grown),
                     FRAME_PAYLOAD);
    assert_int_equal(frame.label, 7);
    assert_int_equal(format->next(framer, (const uint8_t *)"c", 1, &consumed, &frame, &grown),
                     FRAME_DAMAGED);
    Error emptied = {0};
    format->begin(framer, &default_settings, 2, 7);
    assert_int_equal(format->finish(framer, &frame, &emptied), FRAME_DAMAGED);
    free(framer);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_is_one_record),
        cmocka_unit_test(an_empty_file_is_one_faulty_record),
        cmocka_unit_test(a_file_that_changed_since_it_was_listed_is_damage),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
