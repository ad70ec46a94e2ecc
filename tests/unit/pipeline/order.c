/* The order of extents, whether listed or computed. */
#include "unit.h"

#include "pipeline/read/order.h"

static ExtentSequence sequence_of(ExtentOrder order, unsigned loader, uint64_t epoch)
{
    ExtentSequence sequence;
    assert_true(sequence_init(&sequence, &order, loader));
    sequence_begin_epoch(&sequence, epoch);
    return sequence;
}

TEST(loader_r_of_n_takes_every_nth_of_one_permutation)
{
    enum { EXTENTS_MOST = 300 };
    for (uint64_t count = 1; count <= EXTENTS_MOST; count += count < 70 ? 1 : 31) {
        ExtentOrder order = {7, count, true, true, 1, count % 3 > 0};
        ExtentSequence whole = sequence_of(order, 0, 3);
        order.loaders = 1 + (unsigned)(count % 11);
        int reads[EXTENTS_MOST] = {0};
        for (unsigned loader = 0; loader < order.loaders; loader++) {
            ExtentSequence part = sequence_of(order, loader, 3);
            for (uint64_t turn = 0; turn < part.count; turn++) {
                uint64_t extent = sequence_extent(&part, turn);
                assert_int_equal(extent, sequence_extent(&whole, turn * order.loaders + loader));
                reads[extent]++;
            }
            sequence_free(&part);
        }
        for (size_t i = 0; i < count; i++)
            assert_int_equal(reads[i], 1);
        sequence_free(&whole);
    }
}

TEST(each_epoch_and_each_loader_that_reads_all_has_its_own_order)
{
    for (int computed = 0; computed < 2; computed++) {
        ExtentOrder order = {7, 1000, true, false, 2, computed};
        ExtentSequence of[] = {sequence_of(order, 0, 0), sequence_of(order, 1, 0),
                               sequence_of(order, 0, 1)};
        int alike = 0;
        for (uint64_t turn = 0; turn < 1000; turn++)
            alike += (sequence_extent(&of[0], turn) == sequence_extent(&of[1], turn)) +
                     (sequence_extent(&of[0], turn) == sequence_extent(&of[2], turn));
        assert_in_range(alike, 0, 10);
        for (size_t i = 0; i < 3; i++)
            sequence_free(&of[i]);
    }
}

/* The mean distance between two uniform picks is a third of the range. */
TEST(a_trillion_samples_are_scattered_without_a_list)
{
    const uint64_t count = UINT64_C(1000000000000);
    ExtentSequence sequence = sequence_of((ExtentOrder){1, count, true, true, 8, true}, 5, 0);
    assert_null(sequence.listed);
    double distance = 0;
    for (uint64_t turn = 0; turn < 10000; turn++)
        distance += fabs((double)sequence_extent(&sequence, turn) -
                         (double)sequence_extent(&sequence, turn + 1));
    assert_near(distance / 10000 / (double)count, 1.0 / 3, 0.01);
}

/* Between two independent permutations, LRU with a share C of the data hits C + (1 - C) ln(1 - C).
 */
TEST(the_projected_hits_of_a_random_order_are_those_of_theory)
{
    ReuseCurve curve;
    ExtentOrder order = {1, UINT64_C(5000000000), true, true, 2, true};
    assert_true(order_project_reuse(&order, 0, 2, &(Dataset){0}, &curve, &(Error){0}));
    for (int point = 10; point < 100; point += 20) {
        double share = point / 100.0;
        assert_near(curve.hit_bytes[point] / curve.counted_bytes,
                    share + (1 - share) * log(1 - share), 0.01);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(loader_r_of_n_takes_every_nth_of_one_permutation),
        cmocka_unit_test(each_epoch_and_each_loader_that_reads_all_has_its_own_order),
        cmocka_unit_test(a_trillion_samples_are_scattered_without_a_list),
        cmocka_unit_test(the_projected_hits_of_a_random_order_are_those_of_theory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
