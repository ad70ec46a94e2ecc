#include "advice/cases.h"

static const char sweep[] =
    "{'kind':'sweep','axes':[{'key':'workers'}],'recommendation':{'point':1},'points':["
    "{'settings':{'workers':1,'cache':'cold'},'rate':{'mean':500,'low':490,'high':510}},"
    "{'settings':{'workers':2,'cache':'cold'},'rate':{'mean':990,'low':970,'high':1010},"
    "'summary':{'bottleneck':'cpu'}},"
    "{'settings':{'workers':4,'cache':'cold'},'rate':{'mean':1000,'low':980,'high':1020}}],"
    "'run':{'summary':{'bottleneck':'cpu'},'workload':{'until':'decode'},"
    "'pipeline':{'workers':2,'cpus':8}}}";

static const char qualification[] =
    "{'kind':'qualify','summary':{'bottleneck':'storage'},'run':null,"
    "'workload':{'read_size':262144,'queue_depth':4},"
    "'best_read':{'read_size':1048576,'queue_depth':4},'read_grid':["
    "{'settings':{'read_size':262144,'queue_depth':4},'rate':{'mean':100,'low':90,'high':110}},"
    "{'settings':{'read_size':1048576,'queue_depth':4},'rate':{'mean':300,'low':280,'high':320}}]}";

#define LAST_IS_OTHER "points.2.settings.cache='warm' "

TEST(a_sweep_shows_what_other_worker_counts_do)
{
    static const Case cases[] = {
        {"too-many-workers", "info", "", "--workers 2"},
        {"too-many-workers", "warn", "points.2.rate={'mean':700,'high':720}", NULL},
        {"too-many-workers", NULL, "points.2.rate.mean=1900", NULL},
        {"too-many-workers", NULL, LAST_IS_OTHER, NULL},
        {"too-few-workers", "info", LAST_IS_OTHER, "--workers 8"},
        {"too-few-workers", "info", LAST_IS_OTHER "run.pipeline.cpus=2", "more cores"},
        {"too-few-workers", "warn", LAST_IS_OTHER "recommendation.met=false", NULL},
        {"too-few-workers", NULL, LAST_IS_OTHER "points.0.rate.high=980", NULL},
        {"too-few-workers", NULL, "", NULL},
    };
    cases_check(sweep, cases, COUNT_OF(cases));
}

#define WAITING                                                                                    \
    "run.loader={'worker_time':{'storage':0.9}} run.summary.bottleneck='storage' "                 \
    "points.1.summary.bottleneck='storage' "

TEST(advice_on_a_waiting_loaders_workers_follows_what_the_sweep_measured)
{
    static const Case cases[] = {
        {"storage-bound", "warn", WAITING, "stop helping"},
        {"storage-bound", "warn", WAITING, "\"try\":null"},
        {"too-few-workers", NULL, WAITING, NULL},
        {"storage-bound", "warn", WAITING LAST_IS_OTHER, "Start more"},
        {"too-few-workers", "info", WAITING LAST_IS_OTHER, "--workers 4"},
        {"storage-bound", "warn", WAITING "axes=[] points=[]", "--workers 4"},
        {"too-many-workers", NULL,
         WAITING "points.1.settings.workers=15 points.2.settings.workers=16", NULL},
    };
    cases_check(sweep, cases, COUNT_OF(cases));
}

TEST(the_run_inside_a_study_is_judged_too)
{
    static const Case cases[] = {
        {"served-from-cache", "high", "run.summary.cache_hit_ratio=1", NULL},
        {"too-few-workers", "warn", "axes=[] points=[]", NULL},
    };
    cases_check(sweep, cases, COUNT_OF(cases));
    assert_findings("{'kind':'sweep','run':null}", "", "");
}

TEST(a_qualification_names_faster_read_settings)
{
    static const Case cases[] = {
        {"read-tuning", "warn", "", "\"ratio\":3,"},
        {"read-tuning", "info", "summary.bottleneck='cpu'", NULL},
        {"read-tuning", NULL, "best_read.read_size=262144", NULL},
        {"read-tuning", NULL, "read_grid.0.rate.high=290", NULL},
    };
    cases_check(qualification, cases, COUNT_OF(cases));
    assert_unknowns_fire_nothing(qualification);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sweep_shows_what_other_worker_counts_do),
        cmocka_unit_test(advice_on_a_waiting_loaders_workers_follows_what_the_sweep_measured),
        cmocka_unit_test(the_run_inside_a_study_is_judged_too),
        cmocka_unit_test(a_qualification_names_faster_read_settings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
