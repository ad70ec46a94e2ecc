#include "study/made_up.h"

#include "study/qualify/answer.h"
#include "study/qualify/search.h"

#define GOAL 0.9

/* Against storage that feeds SUPPLY accelerators fully. Gives the number of runs. */
static unsigned search_finish(Search *search, double supply)
{
    unsigned runs = 0;
    for (; search->next > 0; runs++)
        search_learn(search, fmin(supply / search->next, 1), GOAL);
    return runs;
}

TEST(the_count_agrees_with_the_supply_however_wrong_the_guess)
{
    const double errors[] = {NAN, 0.1, 0.7, 1, 1.4, 9};
    for (unsigned step = 0; step < 60; step++) {
        double supply = 0.13 * pow(1.15, step);
        for (size_t i = 0; i < sizeof errors / sizeof *errors; i++) {
            Search search = search_begin(supply * errors[i], GOAL, 1024);
            unsigned runs = search_finish(&search, supply);
            assert_int_equal(search.fed, (unsigned)(supply / GOAL));
            assert_int_equal(search.starved, search.fed + 1);
            assert_in_range(runs, 1, 14);
        }
    }
}

TEST(a_good_guess_takes_two_runs)
{
    Search search = search_begin(5.2, GOAL, 1024);
    assert_int_equal(search_finish(&search, 5.2), 2);
}

TEST(the_search_stops_at_its_limit_and_at_a_run_that_fed_nothing)
{
    Search search = search_begin(3, GOAL, 8);
    search_finish(&search, 100);
    assert_int_equal(search.fed, 8);
    assert_int_equal(search.starved, 0);

    search = search_begin(0.5, GOAL, 8);
    search_learn(&search, NAN, GOAL);
    assert_int_equal(search.fed + search.next, 0);
}

static bool trials_are_doubted(double utilization_of_four)
{
    Json *result =
        document_parse("{\"accelerators\": [{\"name\": \"V100\", \"storage\": {\"trials\": ["
                       "{\"accelerators\": 6, \"utilization\": 0.55},"
                       "{\"accelerators\": 4}]}}]}");
    json_put_number(json_get(result, "accelerators.0.storage.trials.1"), "utilization",
                    utilization_of_four);
    qualify_conclude(result);
    bool doubted = strstr(json_string(result, "blind_spots.0", ""), "speed varied") != NULL;
    json_free(result);
    return doubted;
}

TEST(paced_runs_that_contradict_each_other_are_pointed_out)
{
    assert_true(trials_are_doubted(0.5));
    assert_false(trials_are_doubted(0.8));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_count_agrees_with_the_supply_however_wrong_the_guess),
        cmocka_unit_test(a_good_guess_takes_two_runs),
        cmocka_unit_test(the_search_stops_at_its_limit_and_at_a_run_that_fed_nothing),
        cmocka_unit_test(paced_runs_that_contradict_each_other_are_pointed_out),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
