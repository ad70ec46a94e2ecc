#include "report/terminal/wording.h"

#include "base/array.h"
#include "base/units.h"
#include "format/format.h"
#include "job/estimate.h"
#include "measure/predict.h"
#include "measure/soundness.h"

#include <string.h>

#define PARTLY_CACHED_RATIO 0.2
#define MOSTLY_CACHED_RATIO 0.8

Json *wording_doubts(const Json *result)
{
    Json *sentences = json_new_array();
    Json *doubts = soundness_doubts(result);
    if (json_first(doubts))
        json_put_string(sentences, NULL, "Do not judge by this result.");
    JSON_FOR_EACH (doubt, doubts)
        json_put_string(sentences, NULL, json_string(doubt, "reason", ""));
    json_free(doubts);
    return sentences;
}

void wording_cache(const Json *summary, Json *sentences)
{
    double hit_ratio = json_number(json_probe(summary, "cache_hit_ratio"), "");
    if (hit_ratio >= PARTLY_CACHED_RATIO)
        json_put_format(
            sentences, NULL,
            "The page cache served %s of the bytes, so these are %s the storage's figures.",
            units_percent(hit_ratio).text,
            hit_ratio >= MOSTLY_CACHED_RATIO ? "not" : "only in part");
}

Json *wording_cautions(const Json *result)
{
    Json *sentences = json_new_array();
    if (json_is_true(result, "partial"))
        json_put_format(sentences, NULL, "Partial result (%s): the figures cover only what ran.",
                        json_string(result, "status", "ended early"));
    JSON_FOR_EACH (rank, json_get(result, "cluster.lost_ranks"))
        json_put_format(sentences, NULL, "Rank %g sent no figures.", json_number(rank, ""));
    wording_cache(json_get(result, "summary"), sentences);
    return sentences;
}

bool wording_is_of_images(const Json *result)
{
    return strcmp(format_named(json_string(result, "dataset.format", ""))->noun, "sample") != 0;
}

const char *wording_noun(const Json *result)
{
    return wording_is_of_images(result) ? "image" : "sample";
}

void wording_prediction(const Json *summary, Text *text)
{
    static const char *const loaders[][2] = {{"tensorflow", "tf.data"}, {"pytorch", "PyTorch"}};
    for (size_t i = 0; i < COUNT_OF(loaders); i++) {
        double ms = json_number(json_get(summary, "predicted_cpu_ms_per_image"), loaders[i][0]);
        const Json *basis = json_get(json_get(summary, "prediction_basis"), loaders[i][0]);
        if (!(ms > 0))
            continue;
        text_format(text, "%s%s ", text->length ? ", " : "", loaders[i][1]);
        if (json_equals(basis, "source", "user"))
            text_format(text, "%s ms (your figure)", units_number(ms).text);
        else
            text_format(text, "%s ms", prediction_range(ms).text);
    }
    if (text->length > 0)
        text_append(text, "; measure with --using");
}

bool pair_is_incomparable(const Json *pair)
{
    return pair && !json_is_true(pair, "comparable");
}

const char *wording_outcome(const Json *compared)
{
    Ratio ratio = {json_number(compared, "ratio"), json_number(compared, "low"),
                   json_number(compared, "high")};
    const Json *said = json_get(compared, "conclusive");
    bool conclusive = said ? json_is_true(said, "") : ratio_is_conclusive(ratio);
    return json_equals(compared, "verdict", "same") && !conclusive
               ? "cannot tell"
               : json_string(compared, "verdict", NULL);
}

void wording_metric(const Json *metric, const char *key, Text *text)
{
    static const struct {
        const char *name;
        Quantity (*format)(double value);
        const char *ending;
    } units[] = {
        {"", units_number, ""},
        {"images/s", units_number, " images/s"},
        {"operations/s", units_number, " ops/s"},
        {"ms", units_number, " ms"},
        {"bytes/s", units_bandwidth, ""},
        {"bytes", units_bytes, ""},
        {"share", units_percent, ""},
        {"count", units_count, ""},
    };
    size_t unit = COUNT_OF(units) - 1;
    while (unit > 0 && !json_equals(metric, "unit", units[unit].name))
        unit--;
    const Json *qualifier =
        json_get(metric, strcmp(key, "first") == 0 ? "first_qualifier" : "other_qualifier");
    bool is_bound = json_equals(qualifier, "", "at least");
    text_format(text, "%s%s%s", is_bound ? "at least " : "",
                units[unit].format(json_number(metric, key)).text, units[unit].ending);
    if (!is_bound && json_string(qualifier, "", NULL))
        text_format(text, " (%s)", json_string(qualifier, "", ""));
}
