#include "unit.h"

#include "base/array.h"
#include "base/random.h"
#include "base/text.h"
#include "format/example.h"

enum { VARINT = 0, BYTES = 2, GROUP_START = 3, GROUP_END = 4, FIXED32 = 5 };
enum { BYTES_LIST = 1, FLOAT_LIST = 2, INT64_LIST = 3 };

static const FormatSettings usual_keys = {.image_key = ""};
static const char *const edge_keys[] = {"image/object/bbox/ymin", "image/object/bbox/xmin",
                                        "image/object/bbox/ymax", "image/object/bbox/xmax"};

static void varint_put(Text *out, uint64_t value)
{
    do {
        uint8_t byte = (uint8_t)((value & 0x7F) | (value > 0x7F ? 0x80 : 0));
        text_append_bytes(out, &byte, 1);
    } while (value >>= 7);
}

/* Appends INNER as a field, and frees it. */
static void message_put(Text *out, uint64_t number, Text *inner)
{
    varint_put(out, number << 3 | BYTES);
    varint_put(out, inner->length);
    text_append_bytes(out, text_string(inner), inner->length);
    text_free(inner);
    *inner = (Text){0};
}

static void string_put(Text *out, uint64_t number, const char *string)
{
    Text inner = {0};
    text_append(&inner, string);
    message_put(out, number, &inner);
}

/* Sometimes appends a field that no reader knows, alone or in a group. */
static void noise_put(Text *out, Random *random)
{
    uint64_t choice = random_below(random, 6);
    if (choice == 0)
        varint_put(out, 900 << 3 | GROUP_START);
    if (choice <= 1)
        string_put(out, 7, "noise");
    if (choice == 0)
        varint_put(out, 900 << 3 | GROUP_END);
}

/* Appends a map entry, in a Features of its own, with the key before or after the value. */
static void feature_put(Text *example, Random *random, const char *key, uint64_t kind, Text *list)
{
    Text feature = {0};
    Text entry = {0};
    Text features = {0};
    noise_put(list, random);
    message_put(&feature, kind, list);
    noise_put(&feature, random);
    bool key_first = random_below(random, 2);
    string_put(&entry, 1, key_first ? key : "replaced");
    noise_put(&entry, random);
    message_put(&entry, 2, &feature);
    if (!key_first)
        string_put(&entry, 1, key);
    noise_put(&features, random);
    message_put(&features, 1, &entry);
    noise_put(example, random);
    message_put(example, 1, &features);
}

static void image_put(Text *example, Random *random, const char *key, const char *image)
{
    Text list = {0};
    string_put(&list, 1, image);
    feature_put(example, random, key, BYTES_LIST, &list);
}

static void label_put(Text *example, Random *random, const char *key, int64_t label)
{
    Text list = {0};
    Text packed = {0};
    if (random_below(random, 2)) {
        varint_put(&list, 1 << 3 | VARINT);
        varint_put(&list, (uint64_t)label);
    } else {
        message_put(&list, 1, &packed); /* an empty chunk comes first */
        varint_put(&packed, (uint64_t)label);
        message_put(&list, 1, &packed);
    }
    feature_put(example, random, key, INT64_LIST, &list);
}

/* Box N has the edges 4N to 4N + 3, in a mix of packed chunks and single values. */
static void edges_put(Text *example, Random *random, size_t edge, size_t count)
{
    Text list = {0};
    Text packed = {0};
    for (size_t i = 0; i < count; i++) {
        float value = (float)(4 * i + edge);
        bool single = random_below(random, 3) == 0;
        if (single) {
            message_put(&list, 1, &packed);
            varint_put(&list, 1 << 3 | FIXED32);
        }
        text_append_bytes(single ? &list : &packed, &value, sizeof value);
    }
    message_put(&list, 1, &packed);
    feature_put(example, random, edge_keys[edge], FLOAT_LIST, &list);
}

static Sample parse(const FormatSettings *settings, const Text *example)
{
    Sample sample = {.label = -1};
    Error error = {0};
    assert_true(
        example_parse(settings, (const uint8_t *)example->data, example->length, &sample, &error));
    return sample;
}

TEST(every_legal_encoding_gives_the_same_sample)
{
    for (uint64_t seed = 0; seed < 300; seed++) {
        Random random = {seed};
        int64_t label = (int64_t)random_next(&random) >> random_below(&random, 64);
        size_t box_count = random_below(&random, FORMAT_BOX_LIMIT + 50);
        Text example = {0};
        label_put(&example, &random, "image/class/label", 5);
        image_put(&example, &random, "image/encoded", "overridden");
        for (size_t edge = 4; edge-- > 0;)
            edges_put(&example, &random, edge, box_count);
        image_put(&example, &random, "image/encoded", "pixels");
        label_put(&example, &random, "image/class/label", label);
        Sample sample = parse(&usual_keys, &example);
        assert_int_equal(sample.image_bytes, 6);
        assert_ptr_equal(sample.image, memmem(example.data, example.length, "pixels", 6));
        assert_int_equal(sample.label, label);
        assert_int_equal(sample.box_count, MIN(box_count, FORMAT_BOX_LIMIT));
        for (size_t box = 0; box < sample.box_count; box++)
            for (size_t edge = 0; edge < 4; edge++)
                assert_int_equal(sample.boxes[box][edge], 4 * box + edge);
        text_free(&example);
    }
}

TEST(named_keys_replace_the_usual_ones)
{
    Random random = {1};
    Text example = {0};
    image_put(&example, &random, "image", "usual");
    image_put(&example, &random, "scan", "own");
    label_put(&example, &random, "label", 1);
    label_put(&example, &random, "grade", 2);
    Sample sample = parse(&(FormatSettings){.image_key = "scan", .label_key = "grade"}, &example);
    assert_int_equal(sample.image_bytes, 3);
    assert_int_equal(sample.label, 2);
    sample = parse(&(FormatSettings){.image_key = "absent", .label_key = "absent"}, &example);
    assert_null(sample.image);
    assert_int_equal(sample.label, -1);
    sample = parse(&usual_keys, &example);
    assert_int_equal(sample.image_bytes, 5);
    assert_int_equal(sample.label, 1);
    text_free(&example);
}

TEST(features_of_the_wrong_kind_or_length_are_missing)
{
    Random random = {2};
    Text example = {0};
    label_put(&example, &random, "image", 4);
    image_put(&example, &random, "label", "cat");
    for (size_t edge = 0; edge < 4; edge++)
        edges_put(&example, &random, edge, edge == 1 ? 3 : 2);
    Sample sample = parse(&usual_keys, &example);
    assert_null(sample.image);
    assert_int_equal(sample.label, -1);
    assert_int_equal(sample.box_count, 0);
    text_free(&example);
}

static void assert_refused(const void *data, size_t size)
{
    Sample sample;
    Error error = {0};
    assert_false(example_parse(&usual_keys, data, size, &sample, &error));
    assert_contains(error.message, "not a tf.train.Example");
}

TEST(bytes_that_are_no_protobuf_are_refused)
{
    assert_refused("\x00\x00", 2);                                          /* field 0 */
    assert_refused("\x0a\x05\x0a", 3);                                      /* past the end */
    assert_refused("\x0f", 1);                                              /* wire type 7 */
    assert_refused("\x0c", 1);                                              /* a stray group end */
    assert_refused("\x0b\x14", 2);                                          /* another's end */
    assert_refused("\x08\x80\x80\x80\x80\x80\x80\x80\x80\x80\x80\x01", 12); /* a long varint */
    uint8_t nested[2000];
    memset(nested, 0x0B, 1000);
    memset(nested + 1000, 0x0C, 1000);
    assert_refused(nested, sizeof nested);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_legal_encoding_gives_the_same_sample),
        cmocka_unit_test(named_keys_replace_the_usual_ones),
        cmocka_unit_test(features_of_the_wrong_kind_or_length_are_missing),
        cmocka_unit_test(bytes_that_are_no_protobuf_are_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
