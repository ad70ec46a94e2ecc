/* The arena, the shuffle buffer and the ring of batches. */
#include "unit.h"

#include "base/units.h"
#include "pipeline/queue/batches.h"
#include "pipeline/queue/shuffle.h"
#include "pipeline/read/arena.h"

TEST(the_arena_keeps_bytes_apart_and_does_not_creep)
{
    enum { LIVE = 2000, MEAN_BYTES = 2000 };
    static uint8_t *blocks[LIVE];
    static size_t sizes[LIVE];
    Arena *arena = arena_create((size_t)(1.12 * LIVE * MEAN_BYTES), GIB);
    size_t mapped_bytes = arena_mapped_bytes(arena);
    Random random = {1};
    for (int step = 0; step < 100000; step++) {
        size_t slot = random_below(&random, LIVE);
        if (blocks[slot]) {
            assert_int_equal(blocks[slot][0], (uint8_t)slot);
            assert_int_equal(blocks[slot][sizes[slot] - 1], (uint8_t)slot);
            arena_give_back(arena, blocks[slot]);
        }
        sizes[slot] = 1 + random_below(&random, 2 * (uint64_t)MEAN_BYTES);
        blocks[slot] = arena_take(arena, sizes[slot]);
        memset(blocks[slot], (uint8_t)slot, sizes[slot]);
    }
    assert_int_equal(arena_mapped_bytes(arena), mapped_bytes);
    for (size_t slot = 0; slot < LIVE; slot++)
        arena_give_back(arena, blocks[slot]);
    assert_non_null(arena_take(arena, mapped_bytes - 4096));
    assert_int_equal(arena_mapped_bytes(arena), mapped_bytes);
    arena_destroy(arena);
}

TEST(the_arena_grows_to_its_limit_and_no_further)
{
    Arena *arena = arena_create(0, 32 * MIB);
    assert_non_null(arena_take(arena, 20 * MIB));
    assert_null(arena_take(arena, 20 * MIB));
    assert_null(arena_take(arena, SIZE_MAX));
    arena_destroy(arena);
}

TEST(the_shuffle_gives_each_record_once_and_keeps_epochs_apart)
{
    enum { CAPACITY = 50, RECORDS = 1000 };
    Shuffle shuffle;
    assert_true(shuffle_init(&shuffle, CAPACITY, CAPACITY));
    static int seen[2][RECORDS];
    size_t drawn = 0;
    size_t in_place = 0;
    for (uint32_t epoch = 0; epoch < 3; epoch++) {
        shuffle_begin_epoch(&shuffle, epoch, epoch);
        for (uint64_t next = 0; epoch < 2 ? next < RECORDS : shuffle_count(&shuffle) > 0;) {
            if (epoch < 2 && shuffle_count(&shuffle) < CAPACITY) {
                shuffle_push(&shuffle, &(Record){.shard = epoch, .index = next++});
                continue;
            }
            Record record = shuffle_draw(shuffle_due(&shuffle));
            assert_int_equal(record.shard, drawn / RECORDS);
            assert_true(record.index < drawn % RECORDS + CAPACITY);
            in_place += record.index == drawn++ % RECORDS;
            seen[record.shard][record.index]++;
        }
        assert_true(shuffle_end_epoch(&shuffle));
    }
    for (size_t i = 0; i < RECORDS; i++)
        assert_true(seen[0][i] == 1 && seen[1][i] == 1);
    assert_in_range(in_place, 0, RECORDS / 20);
    shuffle_free(&shuffle);
}

static BatchSlot slot_claim(Batches *batches, uint64_t count, size_t bytes)
{
    BatchSlot slot;
    assert_int_equal(batches_claim(batches, count, bytes, false, &slot), CLAIM_GRANTED);
    return slot;
}

TEST(batches_complete_in_order_and_the_last_may_be_partial)
{
    Batches batches;
    assert_true(batches_init(&batches, &(BatchLayout){2, 4, 0, true, 0}));
    BatchSlot first = slot_claim(&batches, 9, 0);
    BatchSlot second = slot_claim(&batches, 5, 0);
    assert_int_equal(batches_claim(&batches, 1, 0, false, &(BatchSlot){0}), CLAIM_FULL);
    batches_commit(&batches, &second);
    assert_int_equal(batches.completed, 0);
    batches_commit(&batches, &first);
    assert_int_equal(batches.completed, 2);

    Batch batch;
    assert_true(batches_take(&batches, &batch));
    BatchSlot last = slot_claim(&batches, 1, 0);
    batches_commit(&batches, &last);
    batches_finish(&batches);
    assert_true(batches_take(&batches, &batch) && !batch.partial && batch.claimed == 4);
    assert_true(batches_take(&batches, &batch) && batch.partial && batch.claimed == 1);
    assert_false(batches_take(&batches, &batch));
    batches_free(&batches);
}

TEST(a_batch_ends_where_the_next_tensor_would_pass_its_budget)
{
    Batches batches;
    assert_true(batches_init(&batches, &(BatchLayout){2, 100, 1000, false, 2000}));
    BatchSlot slots[] = {slot_claim(&batches, 1, 600), slot_claim(&batches, 1, 300),
                         slot_claim(&batches, 1, 200)};
    assert_ptr_equal(slots[1].tensor, batches.tensors + 600);
    assert_ptr_equal(slots[2].tensor, batches.tensors + 1000);
    assert_int_equal(slots[2].batch, 1);
    batches_free(&batches);
}

TEST(a_short_ring_never_lends_the_memory_of_an_unfinished_batch)
{
    Batches batches;
    assert_true(batches_init(&batches, &(BatchLayout){2, 4, 400, false, 500}));
    BatchSlot late = slot_claim(&batches, 1, 100);
    for (size_t place = 1; place < 5; place++) {
        BatchSlot slot = slot_claim(&batches, 1, 100);
        assert_ptr_equal(slot.tensor, batches.tensors + 100 * place);
        batches_commit(&batches, &slot);
    }
    assert_int_equal(batches_claim(&batches, 1, 100, false, &(BatchSlot){0}), CLAIM_FULL);
    batches_commit(&batches, &late);
    BatchSlot wrapped = slot_claim(&batches, 1, 100);
    assert_ptr_equal(wrapped.tensor, batches.tensors);
    assert_int_equal(wrapped.batch, 1);
    batches_free(&batches);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_arena_keeps_bytes_apart_and_does_not_creep),
        cmocka_unit_test(the_arena_grows_to_its_limit_and_no_further),
        cmocka_unit_test(the_shuffle_gives_each_record_once_and_keeps_epochs_apart),
        cmocka_unit_test(batches_complete_in_order_and_the_last_may_be_partial),
        cmocka_unit_test(a_batch_ends_where_the_next_tensor_would_pass_its_budget),
        cmocka_unit_test(a_short_ring_never_lends_the_memory_of_an_unfinished_batch),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
