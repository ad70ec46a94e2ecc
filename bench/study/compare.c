#include "study/compare.h"

#include "base/array.h"
#include "base/units.h"
#include "model/result.h"
#include "study/differences.h"
#include "study/points.h"

#include <math.h>
#include <string.h>

#define HIT_RATIO_TOLERANCE 0.2

static const Json *best_point(const Json *sweep)
{
    return points_choose(json_get(sweep, "points"), (Target){0}).best;
}

static Json *headline_rate(const Json *result)
{
    if (json_equals(result, "kind", "run"))
        return estimate_to_json(estimate_of_run(result));
    return json_copy(
        json_get(json_equals(result, "kind", "sweep") ? best_point(result) : result, "rate"));
}

static const char *headline_name(const Json *first, const Json *other)
{
    if (json_equals(first, "kind", "sweep") && json_equals(other, "kind", "sweep"))
        return "Best point";
    if (json_equals(first, "kind", "qualify") && json_equals(other, "kind", "qualify"))
        return "Whole pipeline, cold";
    return "Throughput";
}

static Json *input_describe(const Json *result, const char *path)
{
    Json *input = json_new_object();
    json_put_string(input, "path", path);
    json_put_copy(input, "started", result, "started");
    json_put(input, "rate", headline_rate(result));
    if (json_get(result, "paced"))
        json_put_copy(input, "paced", result, "paced");
    json_put_copy(input, "summary",
                  json_equals(result, "kind", "sweep") ? best_point(result) : result, "summary");
    return input;
}

bool compare_check(const Json *result, Error *error)
{
    if (!json_equals(result, "kind", "run") && !json_equals(result, "kind", "sweep") &&
        !json_equals(result, "kind", "qualify"))
        return error_set(error, ERROR_DATA,
                         "this is a result of kind '%.40s'; compare takes runs, sweeps and "
                         "qualifications",
                         json_string(result, "kind", ""));
    Json *rate = headline_rate(result);
    Estimate estimate = estimate_from_json(rate);
    json_free(rate);
    return (estimate.mean > 0 && estimate.reach >= 0) ||
           error_set(error, ERROR_DATA,
                     "this result holds no rate to compare: it is incomplete, or no image was "
                     "delivered; measure again");
}

static void ratio_put(Json *json, Ratio ratio)
{
    json_put_string(json, "verdict", ratio_verdict(ratio));
    json_put_rounded(json, "ratio", ratio.ratio);
    json_put_rounded(json, "low", ratio.low);
    json_put_rounded(json, "high", ratio.high);
}

static void metric_put(Json *metrics, const char *name, const char *unit, Estimate first,
                       Estimate other)
{
    if (!isfinite(first.mean) || !isfinite(other.mean))
        return;
    Json *metric = json_put_object(metrics, NULL);
    json_put_string(metric, "name", name);
    json_put_string(metric, "unit", unit);
    json_put_number(metric, "first", first.mean);
    json_put_number(metric, "other", other.mean);
    ratio_put(metric, estimate_ratio(first, other));
}

static Estimate bare(const Json *json, const char *path)
{
    return (Estimate){.mean = json_number(json, path), .reach = NAN};
}

/* A short run's summary counts what was read ahead, so its rate has bytes of its own. */
static Estimate headline_bytes(const Json *result)
{
    if (json_equals(result, "kind", "sweep"))
        return bare(best_point(result), "bytes_per_second");
    return bare(result, json_equals(result, "kind", "qualify")
                            ? "measurements.pipeline.bytes_per_second"
                            : "summary.bytes_per_second");
}

static void summaries_compare(Json *metrics, const Json *first, const Json *other)
{
    static const char *const rows[][3] = {
        {"Steady rate", "images/s", "summary.steady.images_per_second"},
        {"CPU per image", "ms", "summary.cpu_ms_per_image"},
        {"Peak memory", "bytes", "summary.peak_rss_bytes"},
        {"Accelerator utilization", "share", "summary.accelerator_utilization"},
        {"Cost per 1,000 images", "", "summary.cost_per_1k_images"},
    };
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        metric_put(metrics, rows[i][0], rows[i][1], bare(first, rows[i][2]),
                   bare(other, rows[i][2]));
}

static void points_compare(Json *metrics, const Json *first, const Json *other)
{
    JSON_FOR_EACH (point, json_get(first, "points")) {
        JSON_FOR_EACH (match, json_get(other, "points")) {
            if (points_match(point, match, "", ""))
                metric_put(metrics, json_string(point, "label", ""), "images/s", point_rate(point),
                           point_rate(match));
        }
    }
}

static void qualifications_compare(Json *metrics, const Json *first, const Json *other)
{
    JSON_FOR_EACH (measurement, json_get(first, "measurements")) {
        const char *key = json_key(measurement) ? json_key(measurement) : "";
        const Json *match = json_get(json_get(other, "measurements"), key);
        const char *title = json_string(measurement, "title", key);
        if (strcmp(key, "write") == 0)
            metric_put(metrics, title, "bytes/s", bare(measurement, "bytes_per_second"),
                       bare(match, "bytes_per_second"));
        else if (strcmp(key, "pipeline") != 0)
            metric_put(metrics, title, "images/s", point_rate(measurement), point_rate(match));
    }
    const Json *match = json_first(json_get(other, "accelerators"));
    JSON_FOR_EACH (model, json_get(first, "accelerators")) {
        for (size_t storage = 0; storage < 2; storage++) {
            const char *path = storage ? "storage.count" : "pipeline.count";
            Text name = {0};
            text_format(&name, "%ss fed%s", json_string(model, "name", ""),
                        storage ? " by storage" : "");
            metric_put(metrics, text_string(&name), "count", bare(model, path), bare(match, path));
            text_free(&name);
        }
        match = json_next(match);
    }
}

/* A sweep's workload is its first point's, but it meets another kind of result with its best. */
static Json *headline_setup(const Json *result, const Json *rival)
{
    Json *setup = json_copy(result);
    if (json_is_true(result, "generated") && json_is_true(rival, "generated"))
        json_put(json_get(setup, "dataset"), "paths", NULL); /* scratch folders, of random names */
    JSON_FOR_EACH (value, json_equals(rival, "kind", "sweep")
                              ? NULL
                              : json_get(best_point(result), "settings")) {
        if (json_key(value))
            json_put(json_get(setup, "workload"), json_key(value), json_copy(value));
    }
    return setup;
}

static Json *setups_compare(const Json *first, const Json *other)
{
    Json *setups[] = {headline_setup(first, other), headline_setup(other, first)};
    Json *differences = differences_list(setups[0], setups[1]);
    json_free(setups[0]);
    json_free(setups[1]);
    return differences;
}

static void headline_describe(const Json *result, Text *text)
{
    if (json_equals(result, "kind", "sweep"))
        text_format(text, "a sweep's best point (%s), without its start-up",
                    json_string(best_point(result), "label", ""));
    else if (json_equals(result, "kind", "qualify"))
        text_append(text, "a qualification's whole pipeline, without its start-up");
    else
        text_append(text, "a run, from its first open to its last batch");
}

static void kinds_warn(Json *warnings, const Json *first, const Json *other)
{
    Text text = {0};
    text_append(&text, "The first rate is of ");
    headline_describe(first, &text);
    text_append(&text, "; the other is of ");
    headline_describe(other, &text);
    json_put_format(warnings, NULL, "%s. Measure both with the same command.", text_string(&text));
    text_free(&text);
}

static void warnings_put(Json *pair, const Json *first, const Json *other,
                         const Json *const inputs[2])
{
    Json *warnings = json_put_array(pair, "warnings");
    if (!json_equals(other, "kind", json_string(first, "kind", "")))
        kinds_warn(warnings, first, other);
    if (json_is_true(first, "partial") || json_is_true(other, "partial"))
        json_put_string(warnings, NULL, "A result is partial: it ended early.");
    JSON_FOR_EACH (difference, json_get(pair, "differences")) {
        if (json_is_true(difference, "changes_work"))
            json_put_format(warnings, NULL, "They did different work: %s was %s, then %s.",
                            json_string(difference, "key", ""),
                            json_string(difference, "first", ""),
                            json_string(difference, "other", ""));
    }
    double hits[] = {json_number(inputs[0], "summary.cache_hit_ratio"),
                     json_number(inputs[1], "summary.cache_hit_ratio")};
    if (fabs(hits[0] - hits[1]) > HIT_RATIO_TOLERANCE)
        json_put_format(warnings, NULL, "The page cache served %s of one and %s of the other.",
                        units_percent(hits[0]).text, units_percent(hits[1]).text);
    json_put_bool(pair, "comparable", json_length(warnings) == 0);
}

/* As in "B is slower than A: 0.8 times its rate (95% interval 0.7 to 0.9)." */
static void ratio_explain(Json *answer, const char *opening, const Json *ratio,
                          const Json *const inputs[2])
{
    const char *relation = "is the same, within noise, as";
    if (json_equals(ratio, "verdict", "faster"))
        relation = "is faster than";
    else if (json_equals(ratio, "verdict", "slower"))
        relation = "is slower than";
    else if (json_number(ratio, "high") > (1 + NOISY_REACH) * json_number(ratio, "ratio"))
        relation = "cannot be told, in this much noise, from";
    json_put_format(answer, NULL, "%s%s %s %s: %s times its rate (95%% interval %s to %s).",
                    opening, json_string(inputs[1], "path", ""), relation,
                    json_string(inputs[0], "path", ""),
                    units_number(json_number(ratio, "ratio")).text,
                    units_number(json_number(ratio, "low")).text,
                    units_number(json_number(ratio, "high")).text);
}

/* Two qualifications show their storage apart from their CPUs. */
static void reading_explain(Json *answer, const Json *first, const Json *other,
                            const Json *const inputs[2])
{
    Json *ratio = json_new_object();
    ratio_put(ratio, estimate_ratio(point_rate(json_get(first, "measurements.read_cold")),
                                    point_rate(json_get(other, "measurements.read_cold"))));
    if (json_string(ratio, "verdict", NULL))
        ratio_explain(answer, "In cold reads alone, ", ratio, inputs);
    json_free(ratio);
}

static void limits_explain(Json *answer, const Json *const inputs[2])
{
    const char *limits[] = {json_string(inputs[0], "summary.bottleneck", "inconclusive"),
                            json_string(inputs[1], "summary.bottleneck", "inconclusive")};
    if (strcmp(limits[0], "inconclusive") == 0 || strcmp(limits[1], "inconclusive") == 0)
        return;
    if (strcmp(limits[0], limits[1]) != 0)
        json_put_format(answer, NULL, "The bottleneck moved from %s to %s.", limits[0], limits[1]);
    else if (strcmp(limits[0], "cpu") == 0 || strcmp(limits[0], "accelerator") == 0)
        json_put_format(
            answer, NULL,
            "Both had the bottleneck \"%s\", so this rate says little of their storage.",
            limits[0]);
}

void compare_fill(Json *comparison, const Json *const *results, const char *const *paths,
                  size_t count)
{
    const Json *first = results[0];
    json_put_copy(comparison, "compared_kind", first, "kind");
    Json *inputs = json_put_array(comparison, "inputs");
    Json *pairs = json_put_array(comparison, "comparisons");
    Json *answer = json_put_array(comparison, "answer");
    Json *notes = json_put_array(comparison, "notes");
    const Json *both[2] = {json_put(inputs, NULL, input_describe(first, paths[0]))};
    bool single = json_number(both[0], "rate.count") < 2;
    for (size_t i = 1; i < count; i++) {
        both[1] = json_put(inputs, NULL, input_describe(results[i], paths[i]));
        single |= json_number(both[1], "rate.count") < 2;
        Ratio ratio = estimate_ratio(point_rate(both[0]), point_rate(both[1]));
        Json *pair = json_put_object(pairs, NULL);
        json_put_string(pair, "path", paths[i]);
        ratio_put(pair, ratio);
        ratio_put(comparison, ratio);
        Json *metrics = json_put_array(pair, "metrics");
        metric_put(metrics, headline_name(first, results[i]), "images/s", point_rate(both[0]),
                   point_rate(both[1]));
        points_compare(metrics, first, results[i]);
        qualifications_compare(metrics, first, results[i]);
        metric_put(metrics, "Data rate", "bytes/s", headline_bytes(first),
                   headline_bytes(results[i]));
        summaries_compare(metrics, both[0], both[1]);
        json_put(pair, "differences", setups_compare(first, results[i]));
        warnings_put(pair, first, results[i], both);
        ratio_explain(answer, "", pair, both);
        limits_explain(answer, both);
        reading_explain(answer, first, results[i], both);
    }
    if (single)
        json_put_string(notes, NULL,
                        "A result without repeats has its noise estimated from its epochs or its "
                        "timeline, and taken to be at least 3% of its rate. Measure with `run "
                        "--repeat 5` to tell smaller differences.");
}
