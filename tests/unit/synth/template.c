#include "unit.h"

#include "base/array.h"
#include "base/random.h"
#include "image/encode/template.h"

#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

/* Decodes with libjpeg, which warns of a scan that is a bit too short or a byte too long. */
static void assert_decodes_cleanly(const Picture *picture, const uint8_t *jpeg)
{
    struct jpeg_decompress_struct decoder;
    struct jpeg_error_mgr errors;
    decoder.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&decoder);
    jpeg_mem_src(&decoder, jpeg, picture->bytes);
    jpeg_read_header(&decoder, TRUE);
    assert_int_equal(decoder.image_width, picture->width);
    assert_int_equal(decoder.image_height, picture->height);
    assert_int_equal(decoder.num_components, picture->sampling == SAMPLING_GREY ? 1 : 3);
    assert_int_equal(decoder.max_v_samp_factor, picture->sampling == SAMPLING_420 ? 2 : 1);
    jpeg_read_coefficients(&decoder);
    jpeg_finish_decompress(&decoder);
    assert_int_equal(errors.num_warnings, 0);
    assert_int_equal(decoder.src->bytes_in_buffer, 0);
    jpeg_destroy_decompress(&decoder);
}

static uint8_t *copy_make(const JpegTemplate *template, const Picture *picture, uint64_t seed)
{
    uint8_t *jpeg = malloc(jpeg_template_room_bytes(picture));
    assert_non_null(jpeg);
    jpeg_template_copy(template, seed, jpeg);
    return jpeg;
}

TEST(any_picture_in_range_gives_valid_copies_of_its_exact_size)
{
    Random random = {1};
    for (int round = 0; round < 120; round++) {
        Picture picture = {.width = 1 + (uint32_t)random_below(&random, round % 4 ? 120 : 9),
                           .height = 1 + (uint32_t)random_below(&random, 120),
                           .sampling = (Sampling)random_below(&random, 4),
                           .quality = 1 + (int)random_below(&random, 100),
                           .seed = random_next(&random)};
        uint64_t least = picture_least_bytes(&picture);
        uint64_t most = picture_most_bytes(&picture);
        uint64_t choices[] = {least, most, least + random_below(&random, most - least)};
        picture.bytes = choices[round % 3];
        Error error = {0};
        JpegTemplate *template = jpeg_template_create(&picture, &error);
        assert_string_equal(error.message, "");
        for (uint64_t seed = 0; seed < 8; seed++) {
            uint8_t *jpeg = copy_make(template, &picture, seed);
            assert_decodes_cleanly(&picture, jpeg);
            free(jpeg);
        }
        jpeg_template_destroy(template);
    }
}

TEST(a_picture_too_coarse_to_fill_its_bytes_is_still_valid)
{
    Picture picture = {400, 400, SAMPLING_444, .quality = 1};
    picture.bytes = picture_most_bytes(&picture);
    Error error = {0};
    JpegTemplate *template = jpeg_template_create(&picture, &error);
    uint8_t *jpeg = copy_make(template, &picture, 1);
    assert_decodes_cleanly(&picture, jpeg);
    free(jpeg);
    jpeg_template_destroy(template);
}

TEST(copies_share_no_run_past_the_header)
{
    const Picture pictures[] = {{500, 375, SAMPLING_444, 96, 130000, 1},
                                {640, 480, SAMPLING_420, 50, 14000, 2}};
    for (const Picture *picture = pictures; picture < pictures + COUNT_OF(pictures); picture++) {
        Error error = {0};
        JpegTemplate *template = jpeg_template_create(picture, &error);
        uint8_t *one = copy_make(template, picture, 1);
        uint8_t *again = copy_make(template, picture, 1);
        uint8_t *other = copy_make(template, picture, 2);
        assert_memory_equal(one, again, picture->bytes);
        for (size_t at = 512; at + 64 <= picture->bytes; at += 64)
            assert_null(memmem(other, picture->bytes, one + at, 64));
        free(one);
        free(again);
        free(other);
        jpeg_template_destroy(template);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_picture_in_range_gives_valid_copies_of_its_exact_size),
        cmocka_unit_test(a_picture_too_coarse_to_fill_its_bytes_is_still_valid),
        cmocka_unit_test(copies_share_no_run_past_the_header),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
