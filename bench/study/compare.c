#include "study/compare.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/units.h"
#include "measure/bottleneck.h"
#include "model/result.h"
#include "study/differences.h"
#include "study/points.h"

#include <math.h>
#include <string.h>

#define HIT_RATIO_TOLERANCE 0.2
#define DATASET_TIMES_TOLERATED 1.25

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

static bool are_qualifications(const Json *first, const Json *other)
{
    return json_equals(first, "kind", "qualify") && json_equals(other, "kind", "qualify");
}

static const char *headline_name(const Json *first, const Json *other)
{
    if (json_equals(first, "kind", "sweep") && json_equals(other, "kind", "sweep"))
        return "Best point";
    return are_qualifications(first, other) ? "Whole pipeline, cold" : "Throughput";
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
        !json_equals(result, "kind", "qualify") && !json_equals(result, "kind", "checkpoint"))
        return error_set(error, ERROR_DATA,
                         "this is a result of kind '%.40s'; compare takes runs, sweeps and "
                         "qualifications, or tests of checkpoints",
                         json_string(result, "kind", ""));
    Json *rate = headline_rate(result);
    Estimate estimate = estimate_from_json(rate);
    json_free(rate);
    return (estimate.mean > 0 && estimate.reach >= 0) ||
           json_number(result, "measurements.read_cold.bytes_per_second") > 0 ||
           json_number(result, "measurements.save.bytes_per_second") > 0 ||
           error_set(error, ERROR_DATA,
                     "this result holds no rate to compare: it is incomplete, or no sample was "
                     "delivered; measure again");
}

static Json *metric_put(Json *metrics, const char *name, const char *unit, Estimate first,
                        Estimate other)
{
    if (!isfinite(first.mean) || !isfinite(other.mean))
        return NULL;
    Json *metric = json_put_object(metrics, NULL);
    json_put_string(metric, "name", name);
    json_put_string(metric, "unit", unit);
    json_put_number(metric, "first", first.mean);
    json_put_number(metric, "other", other.mean);
    Ratio ratio = estimate_ratio(first, other);
    json_put_string(metric, "verdict", ratio_verdict(ratio));
    json_put_rounded(metric, "ratio", ratio.ratio);
    json_put_rounded(metric, "low", ratio.low);
    json_put_rounded(metric, "high", ratio.high);
    bool open = ratio_verdict(ratio) && !ratio_is_conclusive(ratio);
    json_put_bool(metric, "conclusive", ratio_is_conclusive(ratio));
    json_put_number(metric, "repeats_needed",
                    open ? estimate_repeats_to_settle(first, other) : NAN);
    return metric;
}

/* A pair, and the whole comparison, take their verdict from one metric. */
static void verdict_adopt(Json *json, const Json *metric)
{
    static const char *const keys[] = {"verdict", "ratio", "low", "high", "repeats_needed"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_put_copy(json, keys[i], metric, keys[i]);
    json_put_bool(json, "conclusive", json_is_true(metric, "conclusive"));
    json_put_copy(json, "judged_by", metric, "name");
}

static bool metric_is_open(const Json *metric)
{
    return json_equals(metric, "verdict", "same") && !json_is_true(metric, "conclusive");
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

/* Words that a figure is wrong without, or NULL. Figures that have any give no ratio. */
static void metric_qualify(Json *metric, const char *first, const char *other)
{
    json_put_string(metric, "first_qualifier", first);
    json_put_string(metric, "other_qualifier", other);
    if (first || other)
        json_put(metric, "ratio", NULL);
}

static const char *steady_qualifier(const Json *input)
{
    return json_is_true(input, "summary.steady.settled") ? NULL : "not settled";
}

static const char *count_qualifier(const Json *model, bool storage)
{
    return json_is_true(model, storage ? "storage.exact" : "pipeline.exact") ? NULL : "at least";
}

static void summaries_compare(Json *metrics, const Json *first, const Json *other)
{
    static const char *const rows[][3] = {
        {"CPU per image", "ms", "summary.cpu_ms_per_image"},
        {"Peak memory", "bytes", "summary.peak_rss_bytes"},
        {"Accelerator utilization", "share", "summary.accelerator_utilization"},
        {"Cost per 1,000 images", "", "summary.cost_per_1k_images"},
    };
    const char *steady = "summary.steady.images_per_second";
    metric_qualify(
        metric_put(metrics, "Steady rate", "images/s", bare(first, steady), bare(other, steady)),
        steady_qualifier(first), steady_qualifier(other));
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

/* The measurements of a qualification that are the client's rather than the storage's. */
static bool is_of_client(const char *key)
{
    return strcmp(key, "pipeline") == 0 || ends_with(key, strlen(key), "_ceiling");
}

/* The figure at PATH, with the noise of the run that it came from. */
static Estimate measurement_estimate(const Json *measurement, const char *path)
{
    Estimate rate = point_rate(measurement);
    double value = json_number(measurement, path);
    if (!(rate.mean > 0))
        return estimate_of_figure(value);
    return (Estimate){value, rate.reach * value / rate.mean,
                      rate.standard_error * value / rate.mean, rate.count, NULL};
}

static Json *storage_row_put(Json *metrics, const char *key, const Json *first, const Json *other)
{
    const char *path = "bytes_per_second";
    if (json_number(first, "operations_per_second") > 0)
        path = "operations_per_second";
    else if (strcmp(key, "small_files") == 0)
        path = "images_per_second";
    return metric_put(metrics, json_string(first, "title", key),
                      starts_with(path, "bytes") ? "bytes/s" : "operations/s",
                      measurement_estimate(first, path), measurement_estimate(other, path));
}

/* Any row that is slower is a regression. Without one, the two that every job needs, and that are
 * measured longest, decide whether it is too noisy to tell. */
static int storage_row_weight(const char *key, const Json *metric)
{
    bool main = strcmp(key, "read_cold") == 0 || strcmp(key, "write") == 0 ||
                strcmp(key, "save") == 0 || strcmp(key, "restore") == 0;
    if (json_equals(metric, "verdict", "slower"))
        return 5;
    if (main && metric_is_open(metric) && json_number(metric, "ratio") < 1)
        return 4;
    if (json_equals(metric, "verdict", "faster"))
        return 3;
    return main ? 1 + metric_is_open(metric) : 0;
}

/* Gives the row that decides, or NULL if the two have none in common. */
static const Json *storage_compare(Json *metrics, const Json *first, const Json *other)
{
    const Json *deciding = NULL;
    int heaviest = -1;
    JSON_FOR_EACH (measurement, json_get(first, "measurements")) {
        const char *key = json_key(measurement) ? json_key(measurement) : "";
        const Json *match = json_get(json_get(other, "measurements"), key);
        const Json *row =
            is_of_client(key) ? NULL : storage_row_put(metrics, key, measurement, match);
        int weight = storage_row_weight(key, row);
        bool further =
            fabs(log(json_number(row, "ratio"))) > fabs(log(json_number(deciding, "ratio")));
        if (row && (weight > heaviest || (weight == heaviest && further))) {
            deciding = row;
            heaviest = weight;
        }
    }
    return deciding;
}

/* Measured too briefly to judge by, so these rows have no verdict. */
static void metadata_compare(Json *metrics, const Json *first, const Json *other)
{
    const Json *match = json_first(json_get(other, "metadata.tests"));
    JSON_FOR_EACH (test, json_get(first, "metadata.tests")) {
        metric_put(metrics, json_string(test, "title", ""), "operations/s",
                   bare(test, "operations_per_second"), bare(match, "operations_per_second"));
        match = json_next(match);
    }
}

static void clients_compare(Json *metrics, const Json *first, const Json *other)
{
    JSON_FOR_EACH (measurement, json_get(first, "measurements")) {
        const char *key = json_key(measurement) ? json_key(measurement) : "";
        if (ends_with(key, strlen(key), "_ceiling"))
            metric_put(metrics, json_string(measurement, "title", key), "images/s",
                       point_rate(measurement),
                       point_rate(json_get(json_get(other, "measurements"), key)));
    }
    const Json *match = json_first(json_get(other, "accelerators"));
    JSON_FOR_EACH (model,
                   json_equals(first, "kind", "qualify") ? json_get(first, "accelerators") : NULL) {
        for (size_t storage = 0; storage < 2; storage++) {
            const char *path = storage ? "storage.count" : "pipeline.count";
            Text name = {0};
            text_format(&name, "%ss fed%s", json_string(model, "name", ""),
                        storage ? " by storage" : "");
            metric_qualify(metric_put(metrics, text_string(&name), "count", bare(model, path),
                                      bare(match, path)),
                           count_qualifier(model, storage), count_qualifier(match, storage));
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
        text_format(text, "a sweep's best setting (%s), without its start-up",
                    json_string(best_point(result), "label", ""));
    else if (json_equals(result, "kind", "qualify"))
        text_append(text, "a qualification's whole pipeline, without its start-up");
    else if (json_equals(result, "kind", "checkpoint"))
        text_append(text, "a test of checkpoints");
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
    /* A test of checkpoints has no workload, so every setting of the other's would differ. */
    bool alike =
        json_equals(first, "kind", "checkpoint") == json_equals(other, "kind", "checkpoint");
    JSON_FOR_EACH (difference, json_get(pair, "differences")) {
        if (alike && json_is_true(difference, "changes_work"))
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
    double sizes[] = {json_number(first, "dataset.bytes"), json_number(other, "dataset.bytes")};
    if (are_qualifications(first, other) &&
        fabs(log(sizes[1] / sizes[0])) > log(DATASET_TIMES_TOLERATED))
        json_put_format(warnings, NULL,
                        "Their datasets were of %s and %s, and a cache favours the smaller. Give "
                        "both the same --size.",
                        units_bytes(sizes[0]).text, units_bytes(sizes[1]).text);
    json_put_bool(pair, "comparable", json_length(warnings) == 0);
}

/* As in "B is slower than A: 0.8 times its rate (95% interval 0.7 to 0.9)." */
static void metric_explain(Json *answer, const Json *metric, bool storage,
                           const Json *const inputs[2])
{
    const char *first = json_string(inputs[0], "path", "");
    const char *other = json_string(inputs[1], "path", "");
    Text text = {0};
    if (metric_is_open(metric))
        text_format(&text, "In this much noise, one cannot tell %s from %s", other, first);
    else if (json_equals(metric, "verdict", "same"))
        text_format(&text, "%s is the same, within noise, as %s", other, first);
    else
        text_format(&text, "%s is %s than %s", other, json_string(metric, "verdict", ""), first);
    if (storage)
        text_format(&text, " in \"%s\"", json_string(metric, "name", ""));
    text_format(&text, ": %s times its rate (95%% interval %s to %s).",
                units_number(json_number(metric, "ratio")).text,
                units_number(json_number(metric, "low")).text,
                units_number(json_number(metric, "high")).text);
    json_put_string(answer, NULL, text_string(&text));
    text_free(&text);
    if (metric_is_open(metric) && json_get(inputs[0], "summary.save"))
        json_put_format(answer, NULL, "About %g times the --saves would settle it.",
                        json_number(metric, "repeats_needed"));
    else if (metric_is_open(metric))
        json_put_format(answer, NULL,
                        storage ? "About %g times the --duration would settle it."
                                : "Measuring both with --repeat %g would settle it.",
                        json_number(metric, "repeats_needed"));
}

/* Every other row of the storage that differs, since they may not all point one way. */
static void storage_explain(Json *answer, const Json *metrics, const Json *deciding)
{
    Text text = {0};
    JSON_FOR_EACH (metric, metrics) {
        if (metric != deciding && !json_equals(metric, "verdict", "same"))
            text_format(&text, "%s%s in \"%s\" (%s times)", text.length ? ", " : "It is ",
                        json_string(metric, "verdict", ""), json_string(metric, "name", ""),
                        units_number(json_number(metric, "ratio")).text);
    }
    if (text.length > 0)
        json_put_format(answer, NULL, "%s.", text_string(&text));
    text_free(&text);
}

static void limits_explain(Json *answer, const Json *const inputs[2])
{
    const char *limits[] = {json_string(inputs[0], "summary.bottleneck", "inconclusive"),
                            json_string(inputs[1], "summary.bottleneck", "inconclusive")};
    if (strcmp(limits[0], "inconclusive") == 0 || strcmp(limits[1], "inconclusive") == 0)
        return;
    if (strcmp(limits[0], limits[1]) != 0)
        json_put_format(answer, NULL, "The bottleneck moved from %s to %s.",
                        bottleneck_title(limits[0]), bottleneck_title(limits[1]));
    else if (strcmp(limits[0], "cpu") == 0 || strcmp(limits[0], "accelerator") == 0)
        json_put_format(
            answer, NULL,
            "Both had the bottleneck \"%s\", so this rate says little of their storage.",
            bottleneck_title(limits[0]));
}

/* Two qualifications are judged by their storage, apart from their CPUs. */
static void pair_fill(Json *comparison, Json *pair, const Json *first, const Json *other,
                      const Json *const inputs[2])
{
    Json *answer = json_get(comparison, "answer");
    Json *metrics = json_put_array(pair, "metrics");
    const Json *row = storage_compare(metrics, first, other);
    if (row) {
        metric_explain(answer, row, true, inputs);
        storage_explain(answer, metrics, row);
    }
    const Json *headline = metric_put(metrics, headline_name(first, other), "images/s",
                                      point_rate(inputs[0]), point_rate(inputs[1]));
    if (!row && headline) {
        metric_explain(answer, headline, false, inputs);
        limits_explain(answer, inputs);
    }
    verdict_adopt(pair, row ? row : headline);
    verdict_adopt(comparison, row ? row : headline);
    points_compare(metrics, first, other);
    clients_compare(metrics, first, other);
    metadata_compare(metrics, first, other);
    metric_put(metrics, "Data rate", "bytes/s", headline_bytes(first), headline_bytes(other));
    summaries_compare(metrics, inputs[0], inputs[1]);
    json_put(pair, "differences", setups_compare(first, other));
    warnings_put(pair, first, other, inputs);
}

void compare_fill(Json *comparison, const Json *const *results, const char *const *paths,
                  size_t count)
{
    const Json *first = results[0];
    json_put_copy(comparison, "compared_kind", first, "kind");
    Json *inputs = json_put_array(comparison, "inputs");
    Json *pairs = json_put_array(comparison, "comparisons");
    json_put_array(comparison, "answer");
    const char *counted = "image";
    for (size_t i = 0; i < count; i++) {
        soundness_inherit(comparison, results[i], paths[i]);
        counted = strcmp(counted, result_noun(results[i])) == 0 ? counted : "sample";
    }
    json_put_string(comparison, "counted", counted);
    Json *notes = json_put_array(comparison, "notes");
    const Json *both[2] = {json_put(inputs, NULL, input_describe(first, paths[0]))};
    bool single = json_number(both[0], "rate.count") < 2;
    for (size_t i = 1; i < count; i++) {
        both[1] = json_put(inputs, NULL, input_describe(results[i], paths[i]));
        single |= json_number(both[1], "rate.count") < 2;
        Json *pair = json_put_object(pairs, NULL);
        json_put_string(pair, "path", paths[i]);
        pair_fill(comparison, pair, first, results[i], both);
    }
    if (single && !json_get(first, "measurements"))
        json_put_string(notes, NULL,
                        "A result without repeats has its noise estimated from its epochs or its "
                        "timeline, and taken to be at least 3% of its rate. Measure with `run "
                        "--repeat 5` to tell smaller differences.");
}
