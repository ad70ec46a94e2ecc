#include "unit.h"

#include "checkpoint/checkpoint.h"
#include "checkpoint/model.h"

enum { BLOCK_BYTES = 4 * CONTENT_PAGE_BYTES };

TEST(any_wrong_byte_is_found_at_its_place)
{
    static uint64_t words[BLOCK_BYTES / sizeof(uint64_t)];
    uint8_t *block = (uint8_t *)words;
    FileContent content = {7, BLOCK_BYTES};
    uint64_t offset = UINT64_C(1) << 40;
    content_fill(content, block);
    content_stamp(content, block, offset);
    assert_int_equal(content_check(content, block, BLOCK_BYTES - 3, offset), BLOCK_BYTES - 3);
    for (size_t at = 0; at < BLOCK_BYTES; at += 61) {
        block[at] ^= 1;
        assert_int_equal(content_check(content, block, BLOCK_BYTES, offset), at);
        block[at] ^= 1;
    }
    /* A block from another place, or of another writer or save, is wrong from its stamp on. */
    assert_true(content_check(content, block, BLOCK_BYTES, offset + BLOCK_BYTES) < 8);
    assert_true(content_check((FileContent){8, BLOCK_BYTES}, block, BLOCK_BYTES, offset) < 8);
}

TEST(the_writers_files_add_up_and_begin_on_pages)
{
    Checkpoint checkpoint = {"folder", .bytes = 16564000000001, .writers = 1023};
    uint64_t total = 0;
    for (unsigned writer = 0; writer < checkpoint.writers; writer++) {
        CheckpointFile file;
        checkpoint_file(&checkpoint, writer, &file);
        assert_int_equal(total % CONTENT_PAGE_BYTES, 0);
        assert_near((double)file.bytes, (double)checkpoint.bytes / 1023, 2 * CONTENT_PAGE_BYTES);
        total += file.bytes;
    }
    assert_int_equal(total, checkpoint.bytes);
}

TEST(fewer_writers_than_a_model_has_ranks_write_their_share)
{
    CheckpointModel model;
    assert_true(checkpoint_model_find("70b", &model, &(Error){0}));
    assert_string_equal(model.title, "Llama 3 70B");
    assert_int_equal(checkpoint_model_share(&model, 8), 122300000000);
    assert_int_equal(checkpoint_model_share(&model, 128), 978400000000);
    assert_true(checkpoint_model_find("1.5B", &model, &(Error){0}));
    assert_int_equal(checkpoint_model_share(&model, 1), 21000000000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_wrong_byte_is_found_at_its_place),
        cmocka_unit_test(the_writers_files_add_up_and_begin_on_pages),
        cmocka_unit_test(fewer_writers_than_a_model_has_ranks_write_their_share),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
