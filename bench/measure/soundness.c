#include "measure/soundness.h"

#include "base/units.h"

#include <math.h>

#define CACHED_RATIO 0.05
#define SURPLUS_TIMES 1.1
#define HEAD_START_SHARE 0.1

/* A run that is repeated for as long as it is told should not fall just short again. */
#define NEEDED_MARGIN 2.0

static Json *doubt_add(Json *doubts, const char *id, double seconds_needed)
{
    Json *doubt = json_put_object(doubts, NULL);
    json_put_string(doubt, "id", id);
    json_put(doubt, "reason", NULL);
    json_put_number(doubt, "seconds_needed", seconds_needed);
    return doubt;
}

static void pause_doubt(Json *doubts, const Json *run)
{
    double seconds = json_number(run, "summary.paused_seconds");
    JSON_FOR_EACH (summary, json_get(run, "repeats.summaries"))
        seconds = fmax(seconds, json_number(summary, "paused_seconds"));
    if (seconds > 0)
        json_put_format(doubt_add(doubts, "paused", NAN), "reason",
                        "The run was paused for %s, as by Ctrl-Z or a scheduler. Measure again.",
                        units_seconds(seconds).text);
}

static double steps_each(const Json *run)
{
    double steps = json_number(run, "accelerators.steps.mean");
    return isnan(steps)
               ? json_number(run, "summary.batches") / json_number(run, "accelerators.count")
               : steps;
}

/* At the pace that the run had: the steps' own, or that at which storage brought their data. */
static double seconds_for_steps(const Json *run, double steps)
{
    double wanted = json_number(run, "accelerators.demand_images_per_second");
    double step_seconds = json_number(run, "accelerators.step_seconds");
    double read = json_number(run, "summary.bytes_per_second") /
                  json_number(run, "dataset.mean_record_bytes");
    double supplied = fmax(read, json_number(run, "summary.images_per_second"));
    double start = json_number(run, "summary.first_batch_seconds");
    if (isnan(start))
        start = fmax(json_number(run, "summary.seconds"),
                     json_number(run, "workload.shuffle_buffer") *
                         json_number(run, "pipeline.loaders") / supplied);
    double seconds = start + steps * step_seconds * fmax(wanted / supplied, 1);
    return ceil(fmax(seconds, NEEDED_MARGIN * json_number(run, "summary.seconds")));
}

/* Storage that brought more than the accelerators want, and yet kept them waiting, was still
 * filling the buffers between them. */
static bool was_still_filling(const Json *run)
{
    double record_bytes = json_number(run, "dataset.bytes") / json_number(run, "dataset.records");
    return json_equals(run, "summary.bottleneck", "storage") &&
           json_number(run, "summary.bytes_per_second") / record_bytes >
               SURPLUS_TIMES * json_number(run, "accelerators.demand_images_per_second");
}

static void steps_doubt(Json *doubts, const Json *run)
{
    double steps = floor(steps_each(run));
    if (!(steps < SOUND_STEPS_LEAST))
        return;
    double needed = seconds_for_steps(run, NEEDED_MARGIN * SOUND_STEPS_LEAST);
    Json *doubt = doubt_add(doubts, "too-short", needed);
    /* Few steps show hunger where there was time for many. */
    double working =
        json_number(run, "summary.seconds") - json_number(run, "summary.first_batch_seconds");
    json_put_bool(doubt, "starved",
                  working >= SOUND_STEPS_LEAST * json_number(run, "accelerators.step_seconds") &&
                      !was_still_filling(run));
    json_put_format(doubt, "reason",
                    "The run was too short: each GPU took %s step%s, and it takes %d to "
                    "tell whether they are fed. Run for %s.",
                    units_count(steps).text, units_plural(steps), SOUND_STEPS_LEAST,
                    isfinite(needed) ? units_seconds(needed).text : "longer");
}

static void filling_doubt(Json *doubts, const Json *run)
{
    if (!was_still_filling(run) || steps_each(run) < SOUND_STEPS_LEAST)
        return;
    double read = json_number(run, "summary.bytes") * json_number(run, "dataset.records") /
                  json_number(run, "dataset.bytes");
    double needed = ceil(SOUND_STEPS_LEAST * (read - json_number(run, "summary.images")) /
                         json_number(run, "accelerators.demand_images_per_second"));
    json_put_format(doubt_add(doubts, "too-short", needed), "reason",
                    "The run was too short: storage brought more than the GPUs want, but "
                    "much of it was still on its way to them. Run for %s.",
                    units_seconds(needed).text);
}

static void turns_doubt(Json *doubts, const Json *run)
{
    double turns = json_number(run, "loader.turns");
    if (!(turns < SOUND_TURNS_LEAST) || floor(steps_each(run)) < SOUND_STEPS_LEAST)
        return;
    double needed = ceil(NEEDED_MARGIN * SOUND_TURNS_LEAST * json_number(run, "summary.seconds") /
                         fmax(turns, 1));
    json_put_format(doubt_add(doubts, "too-short", needed), "reason",
                    "The run was too short: each of the loader's workers made %g batch%s, and it "
                    "takes %d to tell their rate. Run for %s.",
                    turns, turns == 1 ? "" : "es", SOUND_TURNS_LEAST, units_seconds(needed).text);
}

/* What a real loader read before its first batch cannot be seen from outside. It may be a shuffle
 * buffer, on which the accelerators live for a while however slow the storage is. */
static void head_start_doubt(Json *doubts, const Json *run)
{
    double start = json_number(run, "accelerators.startup_seconds");
    if (json_length(doubts) > 0 || json_type(json_get(run, "loader")) != JSON_OBJECT ||
        json_number(run, "summary.cache_hit_ratio") >= 1 - CACHED_RATIO ||
        !(start > HEAD_START_SHARE * json_number(run, "summary.seconds")))
        return;
    double needed = ceil(NEEDED_MARGIN * start / HEAD_START_SHARE);
    Json *doubt = doubt_add(doubts, "too-short", needed);
    json_put_bool(doubt, "starved", true); /* a head start can only have flattered it */
    json_put_format(doubt, "reason",
                    "The run was too short: the loader had %s to read ahead before the first "
                    "step, which can hide slow storage. Run for %s.",
                    units_seconds(start).text, units_seconds(needed).text);
}

static void checkpoint_doubt(Json *doubts, const Json *run)
{
    if (json_number(run, "checkpoints.count") != 0)
        return;
    double needed = ceil(NEEDED_MARGIN * fmax(json_number(run, "workload.checkpoint_interval"),
                                              json_number(run, "summary.seconds")));
    json_put_format(doubt_add(doubts, "no-checkpoint", needed), "reason",
                    "The run ended before its first checkpoint was written, so their cost is "
                    "missing. Run for %s.",
                    units_seconds(needed).text);
}

/* Several epochs, or a limit on the cache, ask for the cache to serve those after the first. Trials
 * stay cold with a limit of one byte. A filesystem in memory has nothing colder to offer. */
static void cache_doubt(Json *doubts, const Json *run)
{
    bool asked = (json_number(run, "workload.epochs") > 1 &&
                  !json_is_true(run, "workload.evict_each_epoch")) ||
                 json_number(run, "workload.cache_limit") > 1;
    double hit_ratio = asked ? json_number(run, "epochs.0.cache_hit_ratio")
                             : json_number(run, "summary.cache_hit_ratio");
    if (hit_ratio >= CACHED_RATIO && json_equals(run, "workload.cache", "cold") &&
        !json_equals(run, "cache.method", "memory"))
        json_put_format(doubt_add(doubts, "cached", NAN), "reason",
                        "The page cache served %s of %s that was to be cold, so its figures are "
                        "not the storage's. Use a larger dataset%s.",
                        units_percent(hit_ratio).text, asked ? "a first epoch" : "a run",
                        json_type(json_get(run, "loader")) == JSON_OBJECT ? ""
                                                                          : ", or --cache direct");
}

static void restore_doubt(Json *doubts, const Json *result)
{
    double hit_ratio = json_number(result, "summary.restore.cache_hit_ratio");
    if (hit_ratio >= CACHED_RATIO)
        json_put_format(doubt_add(doubts, "cached", NAN), "reason",
                        "The page cache served %s of the restores, so their time is not the "
                        "storage's.",
                        units_percent(hit_ratio).text);
}

Json *soundness_doubts(const Json *result)
{
    Json *doubts = json_new_array();
    if (json_equals(json_probe(result, "kind"), "", "run")) {
        pause_doubt(doubts, result);
        steps_doubt(doubts, result);
        filling_doubt(doubts, result);
        turns_doubt(doubts, result);
        head_start_doubt(doubts, result);
        checkpoint_doubt(doubts, result);
        cache_doubt(doubts, result);
    } else if (json_equals(json_probe(result, "kind"), "", "checkpoint")) {
        pause_doubt(doubts, result);
        restore_doubt(doubts, result);
    } else {
        JSON_FOR_EACH (doubt, json_get(result, "doubts"))
            json_put(doubts, NULL, json_copy(doubt));
    }
    return doubts;
}

bool result_is_sound(const Json *result)
{
    Json *doubts = soundness_doubts(result);
    bool sound = doubts && json_length(doubts) == 0;
    json_free(doubts);
    return sound;
}

void soundness_inherit(Json *document, const Json *result, const char *subject)
{
    Json *doubts = soundness_doubts(result);
    Json *own = json_get(document, "doubts");
    if (json_type(own) != JSON_ARRAY)
        own = json_put_array(document, "doubts");
    JSON_FOR_EACH (doubt, doubts) {
        Json *copy = json_put(own, NULL, json_copy(doubt));
        if (subject)
            json_put_format(copy, "reason", "%s: %s", subject, json_string(doubt, "reason", ""));
    }
    json_free(doubts);
}

Feeding soundness_feeding(const Json *run, double goal)
{
    double utilization = json_number(run, "summary.accelerator_utilization");
    if (utilization >= goal) {
        const Json *status = json_probe(run, "status");
        bool failed = json_equals(status, "", "failed") || json_equals(status, "", "stalled");
        return result_is_sound(run) && !failed ? FEEDING_FED : FEEDING_UNKNOWN;
    }
    /* A cache, or a checkpoint left out, can only have flattered the run. */
    Json *doubts = soundness_doubts(run);
    bool excused = isnan(utilization);
    JSON_FOR_EACH (doubt, doubts)
        excused |= json_equals(doubt, "id", "paused") ||
                   (json_equals(doubt, "id", "too-short") && !json_is_true(doubt, "starved"));
    json_free(doubts);
    return excused ? FEEDING_UNKNOWN : FEEDING_STARVED;
}
