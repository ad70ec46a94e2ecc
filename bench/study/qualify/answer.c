#include "study/qualify/answer.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/bottleneck.h"
#include "model/reference.h"
#include "model/result.h"
#include "study/points.h"

#include <math.h>

#define MEMORY_TIMES 2.0
#define COSTING_IMAGES_LEAST 300.0
#define CACHED_RATIO 0.1
#define DISAGREEMENT_TIMES 1.25
#define SHORT_BUDGET_SECONDS 120.0

/* Table 7 of Dell EMC Ready Solutions for AI, Deep Learning with NVIDIA v1.0: one node. */
static const struct {
    const char *name;
    double images_per_second;
    double bytes_per_second;
} study_models[] = {
    {"ResNet-50", STUDY_IMAGES_PER_SECOND, STUDY_BYTES_PER_SECOND},
    {"AlexNet", 7095, 796e6},
    {"VGG-16", 1590, 180e6},
};

static double storage_speed(const Json *result)
{
    return json_number(result, "measurements.read_cold.bytes_per_second");
}

static void reference_put(Json *result)
{
    Json *reference = json_put_object(result, "reference");
    json_put_number(reference, "cpu_ms_per_image", STUDY_CPU_MS_PER_IMAGE);
    Json *list = json_put_array(reference, "models");
    for (size_t i = 0; i < COUNT_OF(study_models); i++) {
        Json *json = json_put_object(list, NULL);
        json_put_string(json, "name", study_models[i].name);
        json_put_number(json, "images_per_second", study_models[i].images_per_second);
        json_put_number(json, "bytes_per_second", study_models[i].bytes_per_second);
        json_put_rounded(json, "pipeline_ratio",
                         json_number(result, "rate.mean") / study_models[i].images_per_second);
        json_put_rounded(json, "storage_ratio",
                         storage_speed(result) / study_models[i].bytes_per_second);
    }
}

/* A starved pipeline may have decoded too few images to show what one costs. */
static void cores_put(Json *result)
{
    const Json *summary = json_get(result, "summary");
    const Json *warm = json_get(result, "measurements.decode_ceiling.summary");
    if (json_number(summary, "images") < fmin(json_number(warm, "images"), COSTING_IMAGES_LEAST) &&
        json_type(warm) == JSON_OBJECT)
        summary = warm;
    JSON_FOR_EACH (model, json_get(result, "accelerators")) {
        double thousands = json_number(model, "images_per_second") / 1e3;
        json_put_rounded(model, "cores_each", thousands * json_number(summary, "cpu_ms_per_image"));
        Json *loaders = json_put_object(model, "stock_loader_cores_each");
        JSON_FOR_EACH (cost, json_get(summary, "predicted_cpu_ms_per_image"))
            json_put_rounded(loaders, json_key(cost), thousands * json_number(cost, ""));
    }
}

static void speeds_explain(Json *answer, const Json *result)
{
    double writing = json_number(result, "measurements.write.bytes_per_second");
    if (isnan(storage_speed(result)))
        return;
    Text text = {0};
    text_format(&text, "%s, on %s from %s, reads %s", json_string(result, "folder", ""),
                json_string(result, "hosts.0.mounts.0.filesystem", "an unknown filesystem"),
                json_string(result, "hosts.0.mounts.0.source", "an unknown source"),
                units_bandwidth(storage_speed(result)).text);
    if (writing > 0)
        text_format(&text, " and writes %s", units_bandwidth(writing).text);
    json_put_format(answer, NULL, "%s.", text_string(&text));
    text_free(&text);
}

static bool client_limited(const Json *measurement)
{
    return bottleneck_is_of_client(json_string(measurement, "summary.bottleneck", ""));
}

bool qualify_checks_held_back(const Json *qualification)
{
    return client_limited(json_get(qualification, "measurements.read_cold")) &&
           json_number(qualification, "measurements.read_fetch.bytes_per_second") >
               DISAGREEMENT_TIMES * storage_speed(qualification);
}

static void ceiling_explain(Json *answer, const Json *result)
{
    if (!client_limited(json_get(result, "measurements.read_cold")))
        return;
    const Json *fetch = json_get(result, "measurements.read_fetch");
    double speed = json_number(fetch, "bytes_per_second");
    if (qualify_checks_held_back(result))
        json_put_format(
            answer, NULL,
            "This client held the reads back: with no byte checked, the storage gave %s%s.",
            client_limited(fetch) ? "at least " : "", units_bandwidth(speed).text);
    else if (isnan(speed) || client_limited(fetch))
        json_put_string(answer, NULL,
                        "This client held the reads back, so the storage may be faster.");
}

static void counts_explain(Json *answer, const Json *result)
{
    const Json *paced = json_get(result, "paced");
    if (json_number(paced, "accelerators") > 0)
        json_put_format(
            answer, NULL, "%g emulated GPU%s, taking %g samples every %s, stayed %s busy.",
            json_number(paced, "accelerators"), units_plural(json_number(paced, "accelerators")),
            json_number(paced, "batch_size"),
            units_seconds(json_number(paced, "step_seconds")).text,
            units_percent(json_number(paced, "utilization")).text);
    Text text = {0};
    JSON_FOR_EACH (model, json_get(result, "accelerators")) {
        double count = json_number(model, "storage.count");
        if (!isnan(count))
            text_format(&text, "%s%s%g %s%s",
                        !text.length       ? ""
                        : json_next(model) ? ", "
                                           : " or ",
                        json_is_true(model, "storage.exact") ? "" : "at least ", count,
                        json_string(model, "name", ""), units_plural(count));
    }
    if (text.length > 0)
        json_put_format(answer, NULL, "It feeds %s training ResNet-50, given the cores to decode.",
                        text_string(&text));
    else
        json_put_format(answer, NULL, "The GPUs that it feeds were not counted: %s.",
                        json_string(result, "accelerators.0.storage.reason", "unknown"));
    text_free(&text);
}

static void limit_explain(Json *answer, const Json *result)
{
    static const char *const limits[][2] = {
        {"storage", "The storage limits"},
        {"cpu", "The CPU limits"},
        {"harness", "feedbench's own reader threads limit"},
    };
    if (isnan(json_number(result, "rate.mean")))
        return;
    const char *limit = "No one part clearly limits";
    for (size_t i = 0; i < COUNT_OF(limits); i++)
        limit = json_equals(result, "summary.bottleneck", limits[i][0]) ? limits[i][1] : limit;
    json_put_format(answer, NULL, "%s the whole pipeline here, to %s %ss/s: %s.", limit,
                    units_number(json_number(result, "rate.mean")).text, result_noun(result),
                    json_string(result, "run.bottleneck.evidence", ""));
}

static void caches_doubt(Json *spots, const Json *result)
{
    double bytes = json_number(result, "dataset.bytes");
    double hit_ratio = json_number(result, "measurements.read_cold.summary.cache_hit_ratio");
    if (hit_ratio > CACHED_RATIO)
        json_put_format(
            spots, NULL,
            "This client's memory served %s of the cold reads, so they do not show the storage.",
            units_percent(hit_ratio).text);
    else if (isnan(hit_ratio))
        json_put_string(spots, NULL,
                        "It could not be checked that cold reads came from the storage.");
    if (json_is_true(result, "flushed"))
        return;
    if (bytes < MEMORY_TIMES * json_number(result, "hosts.0.usable_memory_bytes"))
        json_put_format(
            spots, NULL,
            "The dataset, %s, is small enough for the cache of a server or a drive, "
            "which may have served it. Use a --size beyond that cache, or --flush-command.",
            units_bytes(bytes).text);
    else
        json_put_format(spots, NULL,
                        "The storage's own cache was not flushed: if it holds much of %s, a larger "
                        "dataset may read more slowly.",
                        units_bytes(bytes).text);
}

/* How many accelerators a paced run would have kept fully busy. */
static double trial_supply(const Json *trial)
{
    return json_number(trial, "accelerators") * json_number(trial, "utilization");
}

/* The smallest run that starved ends a search, so a slow spell during it lowers the count. */
static bool trials_doubt(Json *spots, const Json *model, const char *scope)
{
    const Json *starved = NULL;
    const Json *best = NULL;
    JSON_FOR_EACH (trial, json_get(json_get(model, scope), "trials")) {
        if (json_number(trial, "utilization") < UTILIZATION_GOAL &&
            !(json_number(trial, "accelerators") > json_number(starved, "accelerators")))
            starved = trial;
        if (!(trial_supply(trial) < trial_supply(best)))
            best = trial;
    }
    if (!(trial_supply(best) > DISAGREEMENT_TIMES * trial_supply(starved)))
        return false;
    json_put_format(spots, NULL,
                    "The speed varied between runs, so the counts may be too low: with %g "
                    "%s, utilization was %s, yet with %g it was %s. Measure again when client and "
                    "storage are quiet, or with a longer --duration.",
                    json_number(starved, "accelerators"), json_string(model, "name", ""),
                    units_percent(json_number(starved, "utilization")).text,
                    json_number(best, "accelerators"),
                    units_percent(json_number(best, "utilization")).text);
    return true;
}

static void blind_spots_put(Json *result)
{
    Json *spots = json_put_array(result, "blind_spots");
    JSON_FOR_EACH (model, json_get(result, "accelerators")) {
        if (trials_doubt(spots, model, "pipeline") || trials_doubt(spots, model, "storage"))
            break;
    }
    caches_doubt(spots, result);
    if (json_length(json_get(result, "hosts")) == 1)
        json_put_string(spots, NULL,
                        "One client may not saturate shared storage, and others would compete "
                        "for it. Add --hosts to see several.");
    if (bottleneck_is_of_client(json_string(result, "accelerators.0.storage.bottleneck", "")))
        json_put_string(spots, NULL,
                        "Even without decoding, the client's CPUs gave out before the storage "
                        "did, so the storage may feed more than was counted.");
    if (!json_equals(result, "workload.until", "decode"))
        json_put_string(spots, NULL, "The workload decodes nothing, so the CPU's part is missing.");
    if (json_number(result, "budget_seconds") < SHORT_BUDGET_SECONDS)
        json_put_format(
            spots, NULL,
            "In %s the runs were short: they miss burst credits that run out, and slow spells.",
            units_seconds(json_number(result, "budget_seconds")).text);
}

void qualify_conclude(Json *qualification)
{
    reference_put(qualification);
    cores_put(qualification);
    blind_spots_put(qualification);
    Json *answer = json_put_array(qualification, "answer");
    speeds_explain(answer, qualification);
    ceiling_explain(answer, qualification);
    counts_explain(answer, qualification);
    limit_explain(answer, qualification);
}
