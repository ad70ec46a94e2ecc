#include "report/page/parts.h"

#include "base/array.h"
#include "report/terminal/wording.h"

enum { DETAILED_PAIRS_MOST = 8 };

static const Field input_fields[] = {
    {"Result", "path", AS_TEXT},
    {"Date", "started", AS_DATE},
    {"Images/s", "rate.mean", AS_NUMBER},
    {"95% interval", "rate", AS_INTERVAL},
    {"From cache", "summary.cache_hit_ratio", AS_PERCENT},
    {"Bottleneck", "summary.bottleneck", AS_BOTTLENECK},
    {0},
};

const Json *pair_metric(const Json *pair, const char *name)
{
    JSON_FOR_EACH (metric, json_get(pair, "metrics")) {
        if (!name || json_equals(metric, "name", name))
            return metric;
    }
    return NULL;
}

static void value_put(Json *row, const char *key, const Json *metric, bool of_images)
{
    Text text = {0};
    wording_metric(metric, key, of_images, &text);
    json_put_string(row, key, text_string(&text));
    text_free(&text);
}

static Json *row_make(const Json *pair, const Json *metric, bool of_images)
{
    Json *row = json_new_object();
    chart_data_copy(row, metric, CHART_PATHS("ratio", "low", "high"));
    json_put_string(row, "name", wording_title(json_string(metric, "name", ""), of_images));
    value_put(row, "first", metric, of_images);
    value_put(row, "other", metric, of_images);
    const char *outcome = wording_outcome(metric);
    json_put_string(row, "outcome",
                    outcome && pair_is_incomparable(pair) ? pair_outcome(pair) : outcome);
    return row;
}

static void figures_add(Json *outline, const Json *pair, const char *first, const char *other,
                        bool of_images)
{
    const Json *metric = pair_metric(pair, json_string(pair, "judged_by", NULL));
    Json *row = metric ? row_make(pair, metric, of_images) : NULL;
    const Headline figures[] = {
        {{first, "first", AS_TEXT}, {"", "name", AS_TEXT}},
        {{other, "other", AS_TEXT}, {"", "name", AS_TEXT}},
        {{"Ratio", "ratio", AS_TIMES}, {"at 95%", "", AS_INTERVAL}},
        {.main = {"Verdict", "outcome", AS_TEXT}},
        {{0}, {0}},
    };
    outline_figures(outline, figures, row);
    json_free(row);
}

void part_add_differences(Json *outline, const Json *pair, const char *first)
{
    const Field fields[] = {
        {"Setting", "key", AS_TEXT},
        {"Of the", "area", AS_TEXT},
        {first, "first", AS_TEXT},
        {json_string(pair, "path", "The other"), "other", AS_TEXT},
        {"Changes the work", "changes_work", AS_TEXT},
        {0},
    };
    if (json_type(json_get(pair, "differences")) == JSON_ARRAY && !json_get(pair, "differences.0"))
        outline_text(outline, BLOCK_PARAGRAPH,
                     "Workload, dataset, host, kernel and mount were the same.");
    outline_table(outline, "What differed", fields, json_get(pair, "differences"));
}

static void pair_add(Json *outline, const Json *pair, const char *first, bool alone, bool of_images)
{
    const char *other = json_string(pair, "path", "The other");
    const Field fields[] = {
        {"Figure", "name", AS_TEXT},
        {first, "first", AS_QUANTITY},
        {other, "other", AS_QUANTITY},
        {"Ratio", "ratio", AS_TIMES},
        {"95% interval", "", AS_INTERVAL},
        {"Verdict", "outcome", AS_TEXT},
        {0},
    };
    if (!alone)
        outline_text(outline, BLOCK_HEADING, "%s against %s", other, first);
    figures_add(outline, pair, first, other, of_images);
    outline_sentences(outline, BLOCK_CAUTION, alone ? NULL : json_get(pair, "warnings"), "");
    part_add_differences(outline, pair, first);
    Json *rows = json_new_array();
    JSON_FOR_EACH (metric, json_get(pair, "metrics"))
        json_put(rows, NULL, row_make(pair, metric, of_images));
    outline_table(outline, "Figures", fields, rows);
    json_put(outline_chart(outline, "ratios", NULL, CHART_PATHS(NULL)), "rows", rows);
}

void part_add_pairs(Json *outline, const Json *comparison)
{
    const char *first = json_string(comparison, "inputs.0.path", "the first");
    size_t count = json_length(json_get(comparison, "comparisons"));
    const Json *pair = json_first(json_get(comparison, "comparisons"));
    for (size_t i = 0; i < MIN(count, DETAILED_PAIRS_MOST); i++, pair = json_next(pair))
        pair_add(outline, pair, first, count == 1, wording_is_of_images(comparison));
    if (count > DETAILED_PAIRS_MOST)
        outline_text(outline, BLOCK_CAUTION, "Only the first %d of %zu pairs are shown in detail.",
                     DETAILED_PAIRS_MOST, count);
}

void part_add_comparison(Json *outline, const Json *comparison)
{
    part_add_opening(outline, comparison);
    part_add_pairs(outline, comparison);
    part_add_findings(outline, comparison);
    outline_text(outline, BLOCK_HEADING, "The results");
    outline_chart(outline, "comparison", comparison, CHART_PATHS("inputs"));
    outline_table(outline, "Each result", input_fields, json_get(comparison, "inputs"));
    part_add_setup(outline, comparison);
}
