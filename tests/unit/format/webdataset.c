#include "format/samples.h"

#include <stdio.h>

enum { BLOCK = 512 };

static const Container plain = {FORMAT_WEBDATASET, COMPRESSION_NONE};
static const char zeros[2 * BLOCK];

/* The size is written in base 256, which no sample file has. */
static void member_put(Text *tar, char type, const char *name, const char *content)
{
    char header[BLOCK] = {0};
    size_t size = strlen(content);
    snprintf(header, 100, "%s", name);
    header[124] = (char)0x80;
    header[134] = (char)(size >> 8);
    header[135] = (char)size;
    header[156] = type;
    unsigned sum = 8 * ' ';
    for (size_t i = 0; i < BLOCK; i++)
        sum += (uint8_t)header[i];
    snprintf(header + 148, 8, "%06o", sum);
    text_append_bytes(tar, header, BLOCK);
    text_append(tar, content);
    text_append_bytes(tar, zeros, round_up(size, BLOCK) - size);
}

/* MEMBERS are names and contents in turn, and then NULL. */
static Transcript members_read(const FormatSettings *settings, const char *const *members)
{
    Text tar = {0};
    for (; *members; members += 2)
        member_put(&tar, '0', members[0], members[1]);
    text_append_bytes(&tar, zeros, sizeof zeros);
    Transcript seen = read_every_way(plain, settings, &tar);
    assert_string_equal(seen.damage.message, "");
    text_free(&tar);
    return seen;
}

#define READ(settings, ...) members_read(settings, (const char *const[]){__VA_ARGS__, NULL})

TEST(every_writer_s_tar_gives_what_webdataset_read)
{
    Json *answers = answers_load("webdataset");
    assert_true(json_length(answers) >= 7);
    JSON_FOR_EACH (file, answers) {
        Text bytes = sample_load("webdataset", json_key(file));
        Container container;
        assert_true(bytes_detect(&bytes, &container));
        assert_int_equal(container.kind, FORMAT_WEBDATASET);
        Transcript seen = read_every_way(container, &default_settings, &bytes);
        assert_string_equal(seen.damage.message, "");
        assert_int_equal(seen.count, json_length(file));
        const SeenRecord *own = seen.records;
        JSON_FOR_EACH (record, file) {
            assert_null(own->fault);
            assert_near((double)own->label, json_number(record, "label"), 0);
            assert_near((double)own++->image_bytes, json_number(record, "image_bytes"), 0);
        }
        text_free(&bytes);
    }
    json_free(answers);
}

TEST(a_cut_before_the_end_marker_is_damage)
{
    Text tar = {0};
    member_put(&tar, 'x', "pax", "14 path=1.jpg\n");
    member_put(&tar, '0', "short", "image");
    member_put(&tar, '0', "1.cls", "12");
    size_t whole = tar.length + BLOCK;
    text_append_bytes(&tar, zeros, sizeof zeros);
    for (size_t size = 1; size <= tar.length; size++) {
        Transcript seen;
        transcript_take(&seen, plain, &default_settings, tar.data, size, 0);
        assert_int_equal(seen.count, size >= whole);
        assert_int_equal(seen.damage.kind == ERROR_NONE, size >= whole);
    }
    text_free(&tar);
}

TEST(a_flipped_or_blanked_header_is_damage_and_no_end)
{
    Text tar = {0};
    member_put(&tar, '0', "1.jpg", "a");
    member_put(&tar, '0', "2.jpg", "b");
    member_put(&tar, '0', "3.jpg", "c");
    text_append_bytes(&tar, zeros, sizeof zeros);
    tar.data[4 * BLOCK] ^= 1;
    Transcript seen = read_every_way(plain, &default_settings, &tar);
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.suspect_bytes, BLOCK);
    assert_contains(seen.damage.message, "offset 2048 fails its checksum");
    memset(tar.data + 4 * BLOCK, 0, BLOCK);
    assert_contains(read_every_way(plain, &default_settings, &tar).damage.message, "offset 2560");
    text_free(&tar);
}

TEST(a_checksum_of_signed_bytes_is_accepted)
{
    Text tar = {0};
    member_put(&tar, '0', "\xE9.jpg", "a"); /* the size has a high byte too */
    text_append_bytes(&tar, zeros, sizeof zeros);
    snprintf(tar.data + 148, 8, "%06o",
             (unsigned)(strtoul(tar.data + 148, NULL, 8) - 512) & 0xFFFF);
    assert_int_equal(read_every_way(plain, &default_settings, &tar).count, 1);
    text_free(&tar);
}

TEST(joined_archives_are_read_to_the_end)
{
    Text one = sample_load("webdataset", "python-gnu.tar");
    Text two = sample_load("webdataset", "webdataset.tar");
    text_append_bytes(&one, two.data, two.length);
    assert_int_equal(read_every_way(plain, &default_settings, &one).count, 8);
    text_free(&one);
    text_free(&two);
}

TEST(malformed_extended_headers_are_damage)
{
    char long_name[5000] = {0};
    memset(long_name, 'a', sizeof long_name - 1);
    const char *const contents[] = {"99 path=a\n",  "x\n", "7 path\n",
                                    "11 size=-1\n", "1 ",  long_name};
    for (size_t i = 0; i < COUNT_OF(contents); i++) {
        Text tar = {0};
        member_put(&tar, contents[i] == long_name ? 'L' : 'x', "pax", contents[i]);
        assert_contains(read_every_way(plain, &default_settings, &tar).damage.message,
                        "the extended tar header at offset 0");
        text_free(&tar);
    }
}

/* A sample whose member, of TYPE, follows a pax header of one LINE. */
static Transcript extended_read(const char *line, char type)
{
    Text tar = {0};
    member_put(&tar, 'x', "pax", line);
    member_put(&tar, type, "1.jpg", "image");
    text_append_bytes(&tar, zeros, sizeof zeros);
    Transcript seen = read_every_way(plain, &default_settings, &tar);
    text_free(&tar);
    return seen;
}

TEST(a_sparse_member_is_refused_in_every_form)
{
    const char *const lines[] = {"22 GNU.sparse.major=1\n", "22 GNU.sparse.map=0,5\n",
                                 "26 GNU.sparse.numblocks=1\n"};
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        Transcript seen = extended_read(lines[i], '0');
        assert_int_equal(seen.count, 0);
        assert_contains(seen.damage.message, "member at offset 0 is sparse");
    }
    assert_contains(extended_read("11 mtime=1\n", 'S').damage.message, "is sparse");
    assert_int_equal(extended_read("17 GNU.sparser=1\n", '0').count, 1);
    assert_int_equal(extended_read("12 sizes=99\n", '0').records[0].image_bytes, 5);
}

TEST(members_of_no_sample_are_passed_over)
{
    Transcript seen = READ(&default_settings, "__meta__/a.jpg", "x", "README", "x", "1.JPG", "ab",
                           "._1.cls", "x", ".DS_Store", "x", "1.cls", " 7\r\n");
    assert_int_equal(seen.count, 1);
    assert_int_equal(seen.records[0].offset, 4 * BLOCK);
    assert_int_equal(seen.records[0].image_bytes, 2);
    assert_int_equal(seen.records[0].label, 7);
}

TEST(the_payload_of_other_samples_is_their_data_or_the_named_member)
{
    Transcript seen = READ(&default_settings, "1.json", "a", "1.npy", "bb", "1.wav", "ccc");
    assert_int_equal(seen.records[0].image_bytes, 2);
    assert_int_equal(seen.records[0].label, -1);
    FormatSettings named = {.image_key = "wav", .label_key = "id", .max_record_bytes = 9};
    seen = READ(&named, "1.cls", "1", "1.id", "5", "1.jpg", "bb", "1.WAV", "ccc");
    assert_int_equal(seen.records[0].image_bytes, 3);
    assert_int_equal(seen.records[0].label, 5);
}

TEST(a_wrong_choice_of_payload_is_refused_and_then_learnt)
{
    const char *const members[] = {"1.depth.png", "a",     "1.jpg", "bb", "2.depth.png",
                                   "a",           "2.jpg", "bb",    NULL};
    Transcript seen = members_read(&default_settings, members);
    assert_contains(seen.records[0].fault, "--image-key");
    assert_int_equal(seen.records[1].image_bytes, 2);
    seen = members_read(&(FormatSettings){.max_record_bytes = 9, .payload_rank = MEMBER_IMAGE},
                        members);
    assert_null(seen.records[0].fault);
    assert_int_equal(seen.records[0].image_bytes, 2);
}

TEST(a_faulty_sample_loses_only_itself)
{
    Transcript seen = READ(&(FormatSettings){.max_record_bytes = 3}, "1.jpg", "a", "1.cls", "cat",
                           "2.jpg", "a", "2.jpg", "a", "3.jpg", "large", "4.jpg", "abc");
    assert_int_equal(seen.count, 4);
    assert_contains(seen.records[0].fault, "not a whole number");
    assert_contains(seen.records[1].fault, "same name");
    assert_contains(seen.records[2].fault, "limit");
    assert_null(seen.records[3].fault);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_writer_s_tar_gives_what_webdataset_read),
        cmocka_unit_test(a_cut_before_the_end_marker_is_damage),
        cmocka_unit_test(a_flipped_or_blanked_header_is_damage_and_no_end),
        cmocka_unit_test(a_checksum_of_signed_bytes_is_accepted),
        cmocka_unit_test(joined_archives_are_read_to_the_end),
        cmocka_unit_test(malformed_extended_headers_are_damage),
        cmocka_unit_test(a_sparse_member_is_refused_in_every_form),
        cmocka_unit_test(members_of_no_sample_are_passed_over),
        cmocka_unit_test(the_payload_of_other_samples_is_their_data_or_the_named_member),
        cmocka_unit_test(a_wrong_choice_of_payload_is_refused_and_then_learnt),
        cmocka_unit_test(a_faulty_sample_loses_only_itself),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
