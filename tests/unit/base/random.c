#include "unit.h"

#include "base/random.h"

enum { DRAWS = 60000 };

TEST(the_sequence_is_splitmix64)
{
    Random random = {0};
    assert_int_equal(random_next(&random), UINT64_C(0xE220A8397B1DCDAF));
    assert_int_equal(random_next(&random), UINT64_C(0x6E789E6AA1B965F4));
}

TEST(derived_streams_differ)
{
    assert_int_not_equal(random_derive(1, 2), random_derive(2, 1));
    assert_int_not_equal(random_derive(random_derive(0, 1), 2),
                         random_derive(random_derive(0, 2), 1));
}

TEST(draws_have_the_stated_range_and_moments)
{
    Random random = {2};
    double uniform_sum = 0, normal_sum = 0, normal_squares = 0;
    for (int i = 0; i < DRAWS; i++) {
        double uniform = random_between(&random, 2, 4);
        double normal = random_normal(&random);
        assert_true(uniform >= 2 && uniform < 4);
        uniform_sum += uniform;
        normal_sum += normal;
        normal_squares += normal * normal;
    }
    assert_near(uniform_sum / DRAWS, 3, 0.01);
    assert_near(normal_sum / DRAWS, 0, 0.02);
    assert_near(normal_squares / DRAWS, 1, 0.03);
    assert_int_equal(random_below(&random, 0), 0);
}

TEST(every_order_is_equally_likely)
{
    Random random = {3};
    double seen[3][3] = {{0}};
    for (int i = 0; i < DRAWS; i++) {
        uint32_t items[] = {0, 1, 2};
        random_shuffle(&random, items, 3);
        seen[items[0]][items[1]]++;
    }
    for (int first = 0; first < 3; first++) {
        for (int second = 0; second < 3; second++)
            assert_near(seen[first][second], first == second ? 0 : DRAWS / 6.0, 400);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sequence_is_splitmix64),
        cmocka_unit_test(derived_streams_differ),
        cmocka_unit_test(draws_have_the_stated_range_and_moments),
        cmocka_unit_test(every_order_is_equally_likely),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
