/* Batches that come in bursts, as an even rate. */
#include "unit.h"

#include "python/turns.h"

#include <stdlib.h>

/* Four workers each deliver ten samples at every whole second. */
static Turns *bursts_make(unsigned seconds)
{
    Turns *turns = calloc(1, sizeof *turns);
    assert_non_null(turns);
    for (unsigned second = 1; second <= seconds; second++) {
        for (unsigned worker = 0; worker < 4; worker++)
            turns_add_batch(turns, second, 10, 4);
    }
    return turns;
}

TEST(a_turn_is_spread_over_its_time)
{
    Turns *turns = bursts_make(3);
    assert_int_equal(turns->count, 3);
    assert_near(turns_samples_at(turns, 1.25), 50, 1e-9);
    assert_near(turns_samples_at(turns, 9), 120, 0);
    free(turns);
}

TEST(only_the_end_of_an_epoch_closes_a_short_turn)
{
    Turns *turns = bursts_make(1);
    turns_add_batch(turns, 2, 10, 4);
    assert_near(turns->last.seconds, 1, 0);
    turns_end_epoch(turns);
    turns_end_epoch(turns);
    assert_int_equal(turns->count, 2);
    assert_near(turns->last.samples, 50, 0);
    free(turns);
}

TEST(a_long_run_keeps_its_rate_in_bounded_memory)
{
    Turns *turns = bursts_make(5 * TURN_CAPACITY + 1);
    assert_near(turns->ends[0].seconds, 1, 0);
    assert_near(turns_samples_at(turns, 9000.5), 40 * 9000.5, 1e-6);
    free(turns);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_turn_is_spread_over_its_time),
        cmocka_unit_test(only_the_end_of_an_epoch_closes_a_short_turn),
        cmocka_unit_test(a_long_run_keeps_its_rate_in_bounded_memory),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
