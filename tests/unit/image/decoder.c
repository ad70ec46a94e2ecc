#include "shard_images.h"

#include <unistd.h>

enum { MARKER_RESTART_1 = 0xD1, MARKER_END = 0xD9, MARKER_SCAN = 0xDA, MARKER_TABLES = 0xDB };

/* The hash of the pixels, or NAN with the error set. */
static double decode(const Text *file, Window window, DctMethod dct, bool strict, Error *error)
{
    DecoderMemory memory = {0};
    DecodeRequest request = request_for(file, &window, &memory);
    request.window_only = window.width > 0;
    request.dct = dct;
    request.strict = strict;
    Pixels pixels;
    double hash = NAN;
    if (decoder_run(&request, &(ImageFacts){0}, &pixels, error))
        hash = hash_rows(pixels.data, (size_t)pixels.width * 3, pixels.stride, pixels.height);
    else
        assert_int_equal(error->kind, ERROR_DATA);
    decoder_memory_free(&memory);
    return hash;
}

static void assert_decodes(const Text *file, bool strict)
{
    Error error = {0};
    if (isnan(decode(file, (Window){0}, DCT_FAST, strict, &error)))
        fail_msg("%s", error.message);
}

static void assert_refused(const Text *file, bool strict, const char *cause)
{
    Error error = {0};
    assert_true(isnan(decode(file, (Window){0}, DCT_FAST, strict, &error)));
    assert_contains(error.message, cause);
}

static void check_outcome(const char *name, const Text *file, const Json *expected, const char *key)
{
    Error error = {0};
    Window window = reference_window(expected);
    DctMethod dct = strcmp(key, "accurate") == 0 ? DCT_ACCURATE : DCT_FAST;
    double hash = decode(file, window, dct, window.width == 0, &error);
    double expected_hash = json_number(expected, key);
    if (hash != expected_hash && !(isnan(hash) && isnan(expected_hash)))
        fail_msg("%s, %s, %u wide: %.0f, not %.0f. %s", name, key, window.width, hash,
                 expected_hash, error.message);
}

static void check_shard(const char *section, const char *shard_name)
{
    Json *cases = reference_cases("tensorflow.json", section);
    size_t index = 0;
    JSON_FOR_EACH (expected, cases) {
        Text file = shard_image(shard_name, index++);
        const char *name = json_string(expected, "name", "");
        check_outcome(name, &file, expected, "fast");
        check_outcome(name, &file, expected, "accurate");
        JSON_FOR_EACH (crop, json_get(expected, "crops"))
            check_outcome(name, &file, crop, "hash");
        text_free(&file);
    }
    json_free(cases);
}

TEST(unusual_jpegs_give_tensorflows_pixels_whole_and_cropped)
{
    check_shard("variants", "variants-00000-of-00001");
}

TEST(damaged_images_fail_where_tensorflow_fails)
{
    check_shard("badimages", "badimages-00000-of-00001");
}

TEST(every_kind_of_png_gives_tensorflows_pixels)
{
    Json *cases = reference_cases("tensorflow.json", "pngs");
    JSON_FOR_EACH (expected, cases) {
        const char *name = json_string(expected, "file", "");
        Text file = reference_file("images", name);
        check_outcome(name, &file, expected, "hash");
        text_free(&file);
    }
    json_free(cases);
}

TEST(a_window_of_a_png_is_that_part_of_the_whole)
{
    Text file = variant_image(VARIANT_PNG);
    DecoderMemory memory = {0};
    DecodeRequest request = request_for(&file, &(Window){0}, &memory);
    Pixels whole;
    Error error = {0};
    assert_true(decoder_run(&request, &(ImageFacts){0}, &whole, &error));
    assert_near(decode(&file, (Window){7, 9, 50, 20}, DCT_FAST, false, &error),
                hash_rows(whole.data + 9 * whole.stride + 7 * 3, 50 * 3, whole.stride, 20), 0);
    decoder_memory_free(&memory);
    text_free(&file);
}

TEST(a_whole_decode_notices_a_cut_anywhere)
{
    for (size_t index = 0; index < VARIANT_COUNT; index++) {
        Text file = variant_image(index);
        for (Text cut = file; cut.length > 40;) {
            cut.length -= file.length - cut.length < 16 ? 1 : 29;
            assert_refused(&cut, false, "cut short");
        }
        text_free(&file);
    }
}

TEST(only_a_strict_decode_refuses_what_libjpeg_paints_over)
{
    Text file = variant_image(VARIANT_420);
    memcpy(find_marker(&file, MARKER_SCAN) + 500, (uint8_t[]){0xFF, MARKER_END}, 2);
    assert_decodes(&file, false);
    assert_refused(&file, true, "premature end of data segment");
    text_free(&file);

    file = variant_image(VARIANT_RESTART);
    find_marker(&file, MARKER_RESTART_1)[1] += 4;
    assert_decodes(&file, false);
    assert_refused(&file, true, "instead of RST1");
    text_free(&file);
}

TEST(a_flipped_bit_in_a_png_is_noticed)
{
    Text file = variant_image(VARIANT_PNG);
    file.data[file.length / 2] ^= 1;
    assert_refused(&file, false, "the PNG cannot be decoded");
    text_free(&file);
}

TEST(a_jpeg_with_too_many_scans_is_refused)
{
    Text file = variant_image(VARIANT_PROGRESSIVE);
    const uint8_t *scan = find_marker(&file, MARKER_SCAN);
    Text many = {0};
    text_append_bytes(&many, file.data, (size_t)(scan - (uint8_t *)file.data));
    for (int i = 0; i <= JPEG_SCAN_LIMIT; i++)
        text_append_bytes(&many, scan, 2U + scan[3]);
    text_append(&many, "\xFF\xD9");
    assert_refused(&many, false, "limit of 100 scans");
    text_free(&many);
    text_free(&file);
}

TEST(the_libraries_print_nothing)
{
    FILE *capture = tmpfile();
    assert_non_null(capture);
    int saved = dup(STDERR_FILENO);
    dup2(fileno(capture), STDERR_FILENO);
    Random random = {3};
    int failures = 0;
    for (size_t index = 0; index < VARIANT_COUNT; index++) {
        Text file = variant_image(index);
        ImageFacts facts;
        for (int round = 0; round < 60; round++) {
            char *byte = file.data + random_below(&random, file.length);
            char original = *byte;
            *byte = (char)random_next(&random);
            if (image_inspect((uint8_t *)file.data, file.length, &facts, &(Error){0}) &&
                facts.width * facts.height < 100000)
                failures +=
                    isnan(decode(&file, (Window){0}, DCT_FAST, round % 2, &(Error){0})) != 0;
            *byte = original;
        }
        text_free(&file);
    }
    dup2(saved, STDERR_FILENO);
    close(saved);
    assert_true(failures > 50);
    assert_int_equal(lseek(fileno(capture), 0, SEEK_END), 0);
    fclose(capture);
}

TEST(headers_tell_size_chroma_and_progression)
{
    static const Chroma chromas[VARIANT_COUNT] = {
        CHROMA_444,  CHROMA_420,  CHROMA_422, CHROMA_OTHER, CHROMA_OTHER, CHROMA_GREY,
        CHROMA_CMYK, CHROMA_CMYK, CHROMA_420, CHROMA_420,   CHROMA_420,   CHROMA_420,
        CHROMA_PNG,  CHROMA_444,  CHROMA_420, CHROMA_420,
    };
    enum { VARIANT_ONE_PIXEL = 11 };
    for (size_t index = 0; index < VARIANT_COUNT; index++) {
        Text file = variant_image(index);
        ImageFacts facts;
        assert_true(image_recognize((uint8_t *)file.data, 8));
        assert_true(image_inspect((uint8_t *)file.data, file.length, &facts, &(Error){0}));
        assert_int_equal(facts.width, index == VARIANT_ONE_PIXEL ? 1 : 97);
        assert_int_equal(facts.height, index == VARIANT_ONE_PIXEL ? 1 : 61);
        assert_int_equal(facts.chroma, chromas[index]);
        assert_int_equal(facts.progressive, index == VARIANT_PROGRESSIVE);
        text_free(&file);
    }
    assert_false(image_recognize((const uint8_t *)"GIF89a..", 8));
    assert_false(image_recognize(NULL, 0));
}

static int quality_of(const Text *file)
{
    ImageFacts facts;
    assert_true(image_inspect((uint8_t *)file->data, file->length, &facts, &(Error){0}));
    return facts.quality;
}

TEST(the_quality_is_the_encoders)
{
    Text wide = reference_file("images", "wide.jpg");
    Text tall = reference_file("images", "tall.jpg");
    assert_int_equal(quality_of(&wide), 60);
    assert_int_equal(quality_of(&tall), 85);
    find_marker(&tall, MARKER_TABLES)[1] = 0xFE; /* now a comment */
    assert_int_equal(quality_of(&tall), 0);
    assert_refused(&tall, false, "Quantization table");
    text_free(&wide);
    text_free(&tall);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(unusual_jpegs_give_tensorflows_pixels_whole_and_cropped),
        cmocka_unit_test(damaged_images_fail_where_tensorflow_fails),
        cmocka_unit_test(every_kind_of_png_gives_tensorflows_pixels),
        cmocka_unit_test(a_window_of_a_png_is_that_part_of_the_whole),
        cmocka_unit_test(a_whole_decode_notices_a_cut_anywhere),
        cmocka_unit_test(only_a_strict_decode_refuses_what_libjpeg_paints_over),
        cmocka_unit_test(a_flipped_bit_in_a_png_is_noticed),
        cmocka_unit_test(a_jpeg_with_too_many_scans_is_refused),
        cmocka_unit_test(the_libraries_print_nothing),
        cmocka_unit_test(headers_tell_size_chroma_and_progression),
        cmocka_unit_test(the_quality_is_the_encoders),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
