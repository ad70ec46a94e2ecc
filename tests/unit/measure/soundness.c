#include "advice/cases.h"

#include "measure/soundness.h"

/* Four accelerators, fed from storage for 40 steps. */
static const char sound[] =
    "{'kind':'run','status':'complete','workload':{'cache':'cold','epochs':0,'cache_limit':0},"
    "'summary':{'seconds':10,'first_batch_seconds':1,'images_per_second':1600,'batches':160,"
    "'accelerator_utilization':0.99,'cache_hit_ratio':0,'paused_seconds':0},"
    "'epochs':[{'cache_hit_ratio':0}],'cache':{'method':'accounting'},"
    "'accelerators':{'count':4,'step_seconds':0.25,'demand_images_per_second':1600,"
    "'steps':{'mean':40}}}";

#define CACHED "summary.cache_hit_ratio=0.9 "
#define STARVED "summary.accelerator_utilization=0.5 "

static void assert_judged(const char *changes, const char *doubt, Feeding feeding)
{
    Json *run = document_make(sound, changes);
    Json *doubts = soundness_doubts(run);
    assert_string_equal(json_string(doubts, "0.id", ""), doubt);
    assert_int_equal(result_is_sound(run), !*doubt);
    assert_int_equal(soundness_feeding(run, UTILIZATION_GOAL), feeding);
    json_free(doubts);
    json_free(run);
}

TEST(only_a_sound_run_feeds_its_accelerators)
{
    assert_judged("", "", FEEDING_FED);
    assert_judged(STARVED, "", FEEDING_STARVED);
    assert_judged("status='stalled'", "", FEEDING_UNKNOWN);
    assert_judged("accelerators=null summary.accelerator_utilization=null", "", FEEDING_UNKNOWN);
    assert_judged("accelerators.steps.mean=9.5", "too-short", FEEDING_UNKNOWN);
    assert_judged(STARVED "accelerators.steps.mean=3", "too-short", FEEDING_STARVED);
    assert_judged(STARVED "accelerators.steps.mean=3 summary.seconds=2", "too-short",
                  FEEDING_UNKNOWN);
    assert_judged(STARVED "summary.bottleneck='storage' summary.bytes_per_second=2000 "
                          "dataset={'bytes':100,'records':100}",
                  "too-short", FEEDING_UNKNOWN);
    assert_judged("accelerators.steps=null summary.batches=4", "too-short", FEEDING_UNKNOWN);
    assert_judged(STARVED "summary.paused_seconds=4", "paused", FEEDING_UNKNOWN);
    assert_judged("repeats={'summaries':[{'paused_seconds':4}]}", "paused", FEEDING_UNKNOWN);
    assert_judged("checkpoints={'count':0}", "no-checkpoint", FEEDING_UNKNOWN);
    assert_judged("checkpoints={'count':1}", "", FEEDING_FED);
}

TEST(the_cache_is_wrong_only_where_nobody_asked_for_it)
{
    assert_judged(CACHED, "cached", FEEDING_UNKNOWN);
    assert_judged(CACHED STARVED, "cached", FEEDING_STARVED);
    assert_judged(CACHED "workload.cache='warm'", "", FEEDING_FED);
    assert_judged(CACHED "workload.cache='keep'", "", FEEDING_FED);
    assert_judged(CACHED "workload.epochs=9", "", FEEDING_FED);
    assert_judged(CACHED "workload.epochs=9 epochs.0.cache_hit_ratio=1", "cached", FEEDING_UNKNOWN);
    assert_judged(CACHED "cache.method='memory'", "", FEEDING_FED);
}

TEST(a_short_run_is_told_how_long_its_steps_would_take_at_its_own_pace)
{
    Json *run = document_make(sound, "accelerators.steps.mean=1 summary.images_per_second=160");
    Json *study = json_new_object();
    soundness_inherit(study, run, "workers 2");
    assert_near(json_number(study, "doubts.0.seconds_needed"), 1 + 20 * 0.25 * 10, 0);
    assert_contains(json_string(study, "doubts.0.reason", ""), "workers 2: The run was too short");
    assert_false(result_is_sound(study));
    json_free(study);
    json_free(run);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_sound_run_feeds_its_accelerators),
        cmocka_unit_test(the_cache_is_wrong_only_where_nobody_asked_for_it),
        cmocka_unit_test(a_short_run_is_told_how_long_its_steps_would_take_at_its_own_pace),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
