#include "study/recommend.h"

#include "advice/advice.h"
#include "base/array.h"
#include "base/units.h"
#include "measure/predict.h"
#include "measure/soundness.h"
#include "model/result.h"
#include "model/workload.h"
#include "study/grid.h"

#include <math.h>
#include <string.h>

enum { DOUBLINGS = 3 };

/* The low estimate loses this much more at each doubling than the last measured one did. */
#define DOUBLING_DOUBT 0.9

static double point_workers(const Json *point)
{
    return json_number(point, "settings.workers");
}

static double usable_cpus(const Json *sweep)
{
    return json_number(sweep, "hosts.0.cpu.usable");
}

/* Of the points that differ from LIKE in workers alone, the one with the most, up to MOST. */
static const Json *most_workers(const Json *sweep, const Json *like, double most)
{
    const Json *found = NULL;
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        if (point_workers(point) <= most && !(point_workers(point) <= point_workers(found)) &&
            points_match(point, like, "workers", ""))
            found = point;
    }
    return found;
}

/* Whether the best point had the most workers, and gained by the last that were added. */
static bool is_still_rising(const Json *sweep, const Json *best)
{
    const Json *fewer = most_workers(sweep, best, point_workers(best) - 1);
    return fewer && most_workers(sweep, best, INFINITY) == best &&
           !estimate_is_near(point_rate(fewer), point_rate(best)) &&
           !study_workers_level_off(sweep, best);
}

/* Workers that wait for their own reads overlap their waits, until the sweep shows otherwise. */
static bool more_workers_may_help(const Json *sweep, const Json *best)
{
    return (json_string(sweep, "conditions.using", NULL) ||
            json_number(best, "summary.storage_wait_ms_per_image") > 0) &&
           !study_workers_level_off(sweep, best);
}

bool sweep_can_extrapolate(const Json *sweep, Choice choice)
{
    const Json *top = most_workers(sweep, choice.best, usable_cpus(sweep));
    const Json *half = most_workers(sweep, choice.best, point_workers(top) / 2);
    return !json_string(sweep, "conditions.using", NULL) &&
           json_equals(top, "summary.bottleneck", "cpu") && !estimate_is_noisy(point_rate(top)) &&
           !estimate_is_noisy(point_rate(half)) &&
           isnan(json_number(top, "summary.accelerator_utilization")) &&
           json_equals(sweep, "workload.until", "decode") && !json_get(top, "settings.until") &&
           !(json_number(sweep, "cluster.launched_ranks") > 1) &&
           estimate_is_near(point_rate(top), point_rate(choice.best));
}

static void extrapolation_put(Json *list, const Json *sweep, const Json *best)
{
    const Json *top = most_workers(sweep, best, usable_cpus(sweep));
    const Json *half = most_workers(sweep, best, point_workers(top) / 2);
    Estimate rate = point_rate(top);
    double growth = point_workers(top) / point_workers(half);
    /* The efficiency of one doubling; 1 where there was none to measure. A part of its loss is
     * the helper threads taking a core that was idle, which does not recur. */
    double kept = fmin(pow(rate.mean / point_rate(half).mean / growth, 1 / log2(growth)), 1);
    double ceiling = json_number(sweep, "storage_ceiling.images_per_second");
    for (int doublings = 1; doublings <= DOUBLINGS; doublings++) {
        double middle = rate.mean * pow(2 * sqrt(kept), doublings);
        double low = fmax(rate.mean - rate.reach, 0) * pow(2 * kept * DOUBLING_DOUBT, doublings);
        Json *row = json_put_object(list, NULL);
        json_put_number(row, "workers", ldexp(point_workers(top), doublings));
        json_put_rounded(row, "images_per_second", fmin(middle, ceiling));
        json_put_rounded(row, "low", fmin(low, ceiling));
        json_put_rounded(row, "high", fmin(ldexp(rate.mean + rate.reach, doublings), ceiling));
        json_put_bool(row, "capped_by_storage", middle > ceiling);
    }
}

Json *stock_loaders_predict(const Json *summary, double images_per_second)
{
    Json *json = json_new_object();
    json_put_number(json, "images_per_second", images_per_second);
    JSON_FOR_EACH (cost, json_get(summary, "predicted_cpu_ms_per_image")) {
        double cores = images_per_second * json_number(cost, "") / 1e3;
        Json *loader = json_put_object(json, json_key(cost));
        json_put_number(loader, "cpu_ms_per_image", json_number(cost, ""));
        json_put_rounded(loader, "cores", cores);
        /* tf.data prefetches, while each of PyTorch's workers waits for its own reads. */
        double wait_ms = strcmp(json_key(cost), "pytorch") == 0
                             ? json_number(summary, "storage_wait_ms_per_image")
                             : NAN;
        json_put_number(loader, "wait_ms_per_image", wait_ms);
        json_put_number(loader, "workers",
                        ceil(cores + images_per_second * fmax(wait_ms, 0) / 1e3));
    }
    return json;
}

static Json *saturation_describe(const Json *points, const Json *best)
{
    if (!json_get(best, "settings.ranks"))
        return NULL;
    const Json *fewest = best;
    double most = 0;
    JSON_FOR_EACH (point, points) {
        double ranks = json_number(point, "settings.ranks");
        most = fmax(most, ranks);
        if (ranks < json_number(fewest, "settings.ranks") &&
            estimate_is_near(point_rate(point), point_rate(best)))
            fewest = point;
    }
    Json *json = json_new_object();
    json_put_bool(json, "saturated",
                  json_number(fewest, "settings.ranks") < most &&
                      json_equals(best, "summary.bottleneck", "storage"));
    json_put_copy(json, "ranks", fewest, "settings.ranks");
    json_put_copy(json, "images_per_second", fewest, "rate.mean");
    json_put_copy(json, "bytes_per_second", fewest, "bytes_per_second");
    return json;
}

static void index_put(Json *json, const char *key, const Json *points, const Json *wanted)
{
    size_t index = 0;
    for (const Json *point = json_first(points); point != wanted; point = json_next(point))
        index++;
    json_put_count(json, key, index);
}

static Json *recommendation_describe(const Json *points, Choice choice, Target target)
{
    if (!choice.point)
        return NULL;
    Json *json = json_new_object();
    index_put(json, "point", points, choice.point);
    index_put(json, "best_point", points, choice.best);
    const char *rule = target.images_per_second > 0 ? "target-rate" : "within-noise";
    json_put_string(json, "rule", target.utilization > 0 ? "target-utilization" : rule);
    double aim = target.utilization > 0 ? target.utilization : target.images_per_second;
    json_put_number(json, "target", aim > 0 ? aim : NAN);
    json_put_bool(json, "met", choice.met && result_is_sound(choice.point));
    json_put_copy(json, "bottleneck", choice.best, "summary.bottleneck");
    return json;
}

static const char *loader_describe(const Json *sweep)
{
    const char *using = json_string(sweep, "conditions.using", NULL);
    if (!using)
        return "feedbench's own loader";
    return strchr(using, ':') ? "your loader" : "the built-in loader";
}

static void choice_explain(Json *answer, const Json *sweep, Choice choice, Target target)
{
    Text text = {0};
    if (!result_is_sound(choice.point))
        text_append(&text, "No setting is proven; the nearest is");
    else
        text_append(&text, choice.met ? "Use" : "No setting meets the target; the nearest is");
    JSON_FOR_EACH (value, json_get(choice.point, "typed")) {
        const Option *option = workload_option(json_key(value), &(size_t){0});
        bool joined = option && option->type == OPTION_SWITCH;
        const char *keyword = grid_keyword(json_key(value));
        text_format(&text, " --%s%s%s", keyword ? "set " : "", keyword ? keyword : json_key(value),
                    joined || keyword ? "=" : " ");
        text_append_shell_word(&text, json_string(value, "", ""));
    }
    Contrast rate = units_contrast_numbers(point_rate(choice.point).mean, target.images_per_second);
    Contrast busy = units_contrast_percents(
        json_number(choice.point, "summary.accelerator_utilization"), target.utilization);
    text_format(&text, ": %s gives %s %ss/s", loader_describe(sweep), rate.value.text,
                result_noun(sweep));
    if (target.utilization > 0)
        text_format(&text, ", with the GPUs %s busy against a target of %s.", busy.value.text,
                    busy.limit.text);
    else if (target.images_per_second > 0)
        text_format(&text, ", against a target of %s.", rate.limit.text);
    else if (choice.point == choice.best)
        text_append(&text, ", the best measured.");
    else
        text_format(&text, ", within noise of the best (%s with %s).",
                    units_number(point_rate(choice.best).mean).text,
                    json_string(choice.best, "label", ""));
    json_put_string(answer, NULL, text_string(&text));
    text_free(&text);
}

/* Without a target of utilization, the choice's own sentence does not tell. */
static void hunger_explain(Json *answer, const Json *sweep, const Json *point)
{
    double goal = json_number(sweep, "workload.least_utilization");
    if (soundness_feeding(point, goal > 0 ? goal : UTILIZATION_GOAL) == FEEDING_STARVED)
        json_put_format(answer, NULL, "That does not feed the GPUs: they were %s busy.",
                        units_percent(json_number(point, "summary.accelerator_utilization")).text);
}

static void noise_explain(Json *answer, const Json *points)
{
    size_t noisy = 0;
    JSON_FOR_EACH (point, points)
        noisy += estimate_is_noisy(point_rate(point));
    if (noisy > 0)
        json_put_format(answer, NULL,
                        "This is unsure: %zu of %zu settings had a noisy rate, not known to within "
                        "%s. Raise --repeat or --duration, or measure when the host is quiet.",
                        noisy, json_length(points), units_percent(NOISY_REACH).text);
}

static void limit_explain(Json *answer, const Json *sweep, const Json *best, bool enough)
{
    if (!result_is_sound(sweep) || (enough && is_still_rising(sweep, best)))
        return;
    const Json *summary = json_get(best, "summary");
    bool cpus_are_full =
        json_equals(summary, "bottleneck", "cpu") && point_workers(best) >= usable_cpus(sweep);
    if (is_still_rising(sweep, best) && !cpus_are_full &&
        !json_equals(summary, "bottleneck", "accelerator") &&
        !json_equals(summary, "bottleneck", "loader-main"))
        json_put_format(answer, NULL,
                        "The rate was still rising at %g workers, the most that were tried, so "
                        "they may be too few: try --workers %g,%g.",
                        point_workers(best), 2 * point_workers(best), 4 * point_workers(best));
    else if (json_equals(summary, "bottleneck", "storage") && more_workers_may_help(sweep, best))
        json_put_format(answer, NULL,
                        "Storage is the limit, at %s, but each worker waits for its own reads, so "
                        "more may help: sweep a wider range of --workers.",
                        units_byte_rate(json_number(best, "bytes_per_second")).text);
    else if (json_equals(summary, "bottleneck", "storage"))
        json_put_format(answer, NULL, "Storage is the limit, at %s: more workers will not help.",
                        units_byte_rate(json_number(best, "bytes_per_second")).text);
    else if (json_equals(summary, "bottleneck", "cpu"))
        json_put_format(
            answer, NULL, "The CPU is the limit: each %s costs %s ms, and %s has %g CPU%s to use.",
            result_noun(sweep), units_number(json_number(summary, "cpu_ms_per_image")).text,
            json_number(sweep, "cluster.launched_ranks") > 1 ? "a rank" : "this host",
            usable_cpus(sweep), units_plural(usable_cpus(sweep)));
    else if (json_equals(summary, "bottleneck", "accelerator"))
        json_put_string(answer, NULL, "The GPUs are the limit, as they should be.");
    else if (json_equals(summary, "bottleneck", "loader-main"))
        json_put_string(answer, NULL,
                        "The loader's one main process is the limit: more workers will not help.");
    else if (json_equals(summary, "bottleneck", "harness"))
        json_put_string(
            answer, NULL,
            "feedbench's own reader threads are the limit, not the storage: try more --readers.");

    const Json *saturation = json_get(sweep, "saturation");
    double ranks = json_number(saturation, "ranks");
    if (ranks > 0)
        json_put_format(answer, NULL, "The storage %s %g rank%s and %s.",
                        json_is_true(saturation, "saturated")
                            ? "saturates at"
                            : "was not seen to saturate; it reached",
                        ranks, units_plural(ranks),
                        units_byte_rate(json_number(saturation, "bytes_per_second")).text);
}

static void predictions_explain(Json *answer, const Json *sweep, Choice choice, Target target)
{
    JSON_FOR_EACH (row, choice.met ? NULL : json_get(sweep, "extrapolation")) {
        if (target.images_per_second > 0 &&
            json_number(row, "images_per_second") >= target.images_per_second) {
            double cores = json_number(row, "workers") * target.images_per_second /
                           json_number(row, "images_per_second");
            json_put_format(answer, NULL, "Estimate: about %g cores like these would meet it.",
                            ceil(cores));
            break;
        }
    }
    const Json *loaders = json_get(sweep, "stock_loaders");
    static const char *const names[][2] = {{"pytorch", "PyTorch DataLoader workers"},
                                           {"tensorflow", "tf.data threads"}};
    Text needs = {0};
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        const Json *need = json_get(loaders, names[i][0]);
        const Json *basis =
            json_get(json_get(choice.point, "summary.prediction_basis"), names[i][0]);
        double cores = json_number(need, "cores");
        double waiting = json_number(loaders, "images_per_second") *
                         fmax(json_number(need, "wait_ms_per_image"), 0) / 1e3;
        if (!(cores > 0))
            continue;
        text_append(&needs, needs.length ? ", or " : "");
        double least = ceil(PREDICTION_LOW * cores + waiting);
        double most = ceil(PREDICTION_HIGH * cores + waiting);
        if (json_equals(basis, "source", "user") || least == most)
            text_format(&needs, "%g %s", json_number(need, "workers"), names[i][1]);
        else
            text_format(&needs, "%g to %g %s", least, most, names[i][1]);
    }
    if (needs.length > 0)
        json_put_format(
            answer, NULL, "Predicted for %s images/s%s: %s. Measure yours with --using.",
            units_number(json_number(loaders, "images_per_second")).text,
            isnan(json_number(loaders, "pytorch.wait_ms_per_image")) ? " and no wait for storage"
                                                                     : "",
            text_string(&needs));
    text_free(&needs);
}

void sweep_recommend(Json *sweep, Target target)
{
    const Json *points = json_get(sweep, "points");
    Choice choice = points_choose(points, target);
    json_put_copy(sweep, "recommended", choice.point, "settings");
    json_put(sweep, "recommendation", recommendation_describe(points, choice, target));
    json_put_copy(sweep, "summary", choice.point, "summary");
    json_put_array(sweep, "doubts");
    soundness_inherit(sweep, choice.point, json_string(choice.point, "label", NULL));
    json_put(sweep, "saturation", saturation_describe(points, choice.best));
    double rate =
        target.images_per_second > 0 ? target.images_per_second : point_rate(choice.point).mean;
    json_put(sweep, "stock_loaders",
             stock_loaders_predict(json_get(choice.point, "summary"), rate));
    Json *extrapolation = json_put_array(sweep, "extrapolation");
    Json *answer = json_put_array(sweep, "answer");
    if (!choice.point) {
        json_put_string(answer, NULL, "No setting delivered a sample, so none is recommended.");
        return;
    }
    if (sweep_can_extrapolate(sweep, choice))
        extrapolation_put(extrapolation, sweep, choice.best);
    choice_explain(answer, sweep, choice, target);
    if (target.utilization == 0)
        hunger_explain(answer, sweep, choice.point);
    noise_explain(answer, points);
    limit_explain(answer, sweep, choice.best,
                  choice.met && (target.images_per_second > 0 || target.utilization > 0));
    predictions_explain(answer, sweep, choice, target);
}
