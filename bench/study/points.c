#include "study/points.h"

#include "study/repeat.h"

#include <math.h>
#include <string.h>

enum { SAMPLES_MOST = 1024 };

#define UTILIZATION_NOISE 0.02

/* A sample that delivered nothing has no rate in its result, but counts here. */
static size_t sample_rates(const Json *point, double rates[SAMPLES_MOST])
{
    size_t count = 0;
    JSON_FOR_EACH (sample, json_get(point, "samples")) {
        if (count < SAMPLES_MOST)
            rates[count++] = fmax(json_number(sample, "rate.mean"), 0);
    }
    return count;
}

size_t point_median_sample(const Json *point)
{
    double rates[SAMPLES_MOST];
    return repeat_find_median(rates, sample_rates(point, rates));
}

void point_sum_up(Json *point)
{
    double rates[SAMPLES_MOST];
    size_t count = sample_rates(point, rates);
    const Json *median = json_first(json_get(point, "samples"));
    for (size_t i = repeat_find_median(rates, count); i > 0; i--)
        median = json_next(median);
    json_put_copy(point, "summary", median, "summary");
    json_put_copy(point, "bytes_per_second", median, "bytes_per_second");
    json_put_copy(point, "rate", median, "rate");
    if (count > 1)
        json_put(point, "rate", estimate_to_json(estimate_of_repeats(rates, count)));
    json_put_copy(point, "batch_wait_p95_seconds", median, "batch_wait_p95_seconds");
    json_put(point, "doubts", soundness_doubts(median));
}

Estimate point_rate(const Json *point)
{
    return estimate_from_json(json_get(point, "rate"));
}

static bool values_equal(const Json *value, const Json *other)
{
    if (json_type(value) == JSON_STRING)
        return json_equals(other, "", json_string(value, "", ""));
    if (json_type(value) == JSON_NUMBER)
        return json_number(value, "") == json_number(other, "");
    return json_type(value) == json_type(other) &&
           json_is_true(value, "") == json_is_true(other, "");
}

bool points_match(const Json *point, const Json *other, const char *key, const char *other_key)
{
    const Json *settings = json_get(other, "settings");
    JSON_FOR_EACH (value, json_get(point, "settings")) {
        const char *name = json_key(value) ? json_key(value) : "";
        if (strcmp(name, key) != 0 && strcmp(name, other_key) != 0 &&
            !values_equal(value, json_get(settings, name)))
            return false;
    }
    return json_length(settings) == json_length(json_get(point, "settings"));
}

/* Workers times ranks, of those that vary; NAN for a word such as "auto". */
static double point_threads(const Json *point)
{
    const Json *workers = json_get(point, "settings.workers");
    const Json *ranks = json_get(point, "settings.ranks");
    if (!workers && !ranks)
        return NAN;
    return (workers ? json_number(workers, "") : 1) * (ranks ? json_number(ranks, "") : 1);
}

void points_relate(Json *points)
{
    JSON_FOR_EACH (point, points) {
        const Json *least = point;
        JSON_FOR_EACH (other, points) {
            if (point_threads(other) < point_threads(least) &&
                points_match(point, other, "workers", "ranks"))
                least = other;
        }
        double rate = point_rate(point).mean;
        json_put_number(point, "speed_up", rate / point_rate(json_first(points)).mean);
        json_put_number(point, "efficiency",
                        rate / point_rate(least).mean * point_threads(least) /
                            point_threads(point));
    }
}

/* A word, or no limit on the cache, is larger than any number; another setting that is off is 0. */
static double setting_size(const Json *point, const char *key)
{
    const Json *value = json_get(json_get(point, "settings"), key);
    bool unlimited = strcmp(key, "cache_limit") == 0 && !(json_number(value, "") > 0);
    return unlimited || json_type(value) == JSON_STRING ? INFINITY
                                                        : fmax(json_number(value, ""), 0);
}

/* Ranks and workers cost most, so they decide first. */
static bool point_is_smaller(const Json *point, const Json *other)
{
    for (const char *const *key = (const char *const[]){"ranks", "workers", NULL}; *key; key++) {
        if (setting_size(point, *key) != setting_size(other, *key))
            return setting_size(point, *key) < setting_size(other, *key);
    }
    JSON_FOR_EACH (value, json_get(point, "settings")) {
        const char *key = json_key(value);
        if (setting_size(point, key) != setting_size(other, key))
            return setting_size(point, key) < setting_size(other, key);
    }
    return false;
}

static double point_utilization(const Json *point)
{
    return json_number(point, "summary.accelerator_utilization");
}

static bool point_is_fed(const Json *point, double goal)
{
    return soundness_feeding(point, goal) == FEEDING_FED;
}

/* No noise in the rates excuses starving accelerators that the best point feeds. */
static bool point_meets(const Json *point, Target target, const Json *best)
{
    if (target.utilization > 0)
        return point_is_fed(point, target.utilization);
    if (target.images_per_second > 0)
        return point_rate(point).mean >= target.images_per_second && result_is_sound(point);
    return estimate_is_near(point_rate(point), point_rate(best)) &&
           (point_is_fed(point, UTILIZATION_GOAL) || !point_is_fed(best, UTILIZATION_GOAL));
}

static const Json *smallest_meeting(const Json *points, Target target, const Json *best)
{
    const Json *chosen = NULL;
    JSON_FOR_EACH (point, points) {
        double more = setting_size(point, "accelerators") - setting_size(chosen, "accelerators");
        if (target.utilization == 0)
            more = 0;
        if (point_meets(point, target, best) &&
            (!chosen || more > 0 || (more == 0 && point_is_smaller(point, chosen))))
            chosen = point;
    }
    return chosen;
}

Choice points_choose(const Json *points, Target target)
{
    Choice choice = {0};
    double utilization = 0;
    JSON_FOR_EACH (point, points) {
        if (point_rate(point).mean > fmax(point_rate(choice.best).mean, 0))
            choice.best = point;
        utilization = fmax(utilization, point_utilization(point));
    }
    if (!choice.best)
        return choice;
    choice.point = smallest_meeting(points, target, choice.best);
    choice.met = choice.point != NULL;
    Target nearest = {.utilization =
                          target.utilization > 0 ? utilization * (1 - UTILIZATION_NOISE) : 0};
    if (!choice.met)
        choice.point = smallest_meeting(points, nearest, choice.best);
    if (!choice.point) /* the nearest were all unsound */
        choice.point = choice.best;
    return choice;
}

size_t points_find(Json *const *points, size_t count, const Json *wanted)
{
    size_t index = 0;
    while (index + 1 < count && !points_match(points[index], wanted, "", ""))
        index++;
    return index;
}
