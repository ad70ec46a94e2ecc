#include "unit.h"

#include "measure/bottleneck.h"

/* Ten seconds of one worker on four otherwise idle cores, all read from storage. */
static Snapshot span_of(double busy, double on_storage, double on_readers)
{
    return (Snapshot){{
        [COUNTER_SECONDS] = 10,
        [COUNTER_BYTES] = 1e9,
        [COUNTER_FETCHED_BYTES] = 1e9,
        [COUNTER_CPU_USER] = busy,
        [COUNTER_HOST_CPU_BUSY] = busy,
        [COUNTER_HOST_CPU_TOTAL] = 40,
        [COUNTER_WORKER_BUSY] = busy,
        [COUNTER_WORKER_STARVED] = on_storage + on_readers,
        [COUNTER_WORKER_STORAGE] = on_storage,
        [COUNTER_WORKER_READER] = on_readers,
    }};
}

static Bottleneck judged(Snapshot span, bool overlapped)
{
    return bottleneck_judge(&span, 4, overlapped).bottleneck;
}

TEST(what_the_workers_waited_for_is_the_limit)
{
    assert_int_equal(judged(span_of(9.8, 0.1, 0.1), true), BOTTLENECK_CPU);
    assert_int_equal(judged(span_of(7, 2.9, 0.1), true), BOTTLENECK_STORAGE);
    assert_int_equal(judged(span_of(5, 1, 4), true), BOTTLENECK_HARNESS);
    assert_int_equal(judged(span_of(8.2, 1, 0.8), true), BOTTLENECK_INCONCLUSIVE);
}

TEST(where_reading_and_working_took_turns_the_longer_wins)
{
    assert_int_equal(judged(span_of(7, 2.9, 0.1), false), BOTTLENECK_CPU);
    assert_int_equal(judged(span_of(3, 6.9, 0.1), false), BOTTLENECK_STORAGE);
    assert_int_equal(judged(span_of(5, 5, 0), false), BOTTLENECK_INCONCLUSIVE);
}

TEST(storage_is_never_blamed_for_reads_that_the_cache_served)
{
    Snapshot span = span_of(2, 8, 0);
    span.of[COUNTER_FETCHED_BYTES] = 0;
    assert_int_equal(judged(span, true), BOTTLENECK_HARNESS);
}

TEST(saturated_cores_are_the_limit_whoever_uses_them)
{
    Snapshot span = span_of(4, 1, 5);
    span.of[COUNTER_HOST_CPU_BUSY] = 39;
    BottleneckVerdict crowded = bottleneck_judge(&span, 4, true);
    assert_int_equal(crowded.bottleneck, BOTTLENECK_CPU);
    assert_contains(crowded.evidence, "other programs");
    span.of[COUNTER_CPU_SYSTEM] = 34;
    assert_contains(bottleneck_judge(&span, 4, true).evidence, "95% of the CPU time allowed");
}

TEST(fed_accelerators_are_the_limit_and_starved_ones_point_upstream)
{
    Snapshot span = span_of(1, 9, 0);
    span.of[COUNTER_ACCELERATOR_COMPUTE] = 9.9;
    span.of[COUNTER_ACCELERATOR_WAIT] = span.of[COUNTER_STALL_CPU] = 0.1;
    assert_int_equal(judged(span, true), BOTTLENECK_ACCELERATOR);
    span.of[COUNTER_ACCELERATOR_WAIT] = span.of[COUNTER_STALL_CPU] = 4;
    assert_int_equal(judged(span, true), BOTTLENECK_CPU);
}

TEST(a_wait_that_is_not_over_is_charged_by_the_readers_states)
{
    Snapshot span = span_of(0.1, 0, 0);
    span.of[COUNTER_WORKER_STARVED] = span.of[COUNTER_READER_STORAGE] = 9.9;
    assert_int_equal(judged(span, true), BOTTLENECK_STORAGE);
    span.of[COUNTER_ACCELERATOR_WAIT] = 9.9;
    assert_int_equal(judged(span, true), BOTTLENECK_STORAGE);
}

TEST(a_moment_tells_nothing)
{
    Snapshot span = span_of(0.01, 0, 0);
    span.of[COUNTER_SECONDS] = 0.01;
    span.of[COUNTER_IMAGES] = 1;
    assert_int_equal(judged(span, true), BOTTLENECK_INCONCLUSIVE);
    Snapshot filling = span_of(0, 0.1, 0);
    filling.of[COUNTER_SECONDS] = 0.1;
    assert_int_equal(judged(filling, false), BOTTLENECK_INCONCLUSIVE);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_the_workers_waited_for_is_the_limit),
        cmocka_unit_test(where_reading_and_working_took_turns_the_longer_wins),
        cmocka_unit_test(storage_is_never_blamed_for_reads_that_the_cache_served),
        cmocka_unit_test(saturated_cores_are_the_limit_whoever_uses_them),
        cmocka_unit_test(fed_accelerators_are_the_limit_and_starved_ones_point_upstream),
        cmocka_unit_test(a_wait_that_is_not_over_is_charged_by_the_readers_states),
        cmocka_unit_test(a_moment_tells_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
