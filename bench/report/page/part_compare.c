#include "report/page/parts.h"

#include "base/array.h"

static const Field input_fields[] = {
    {"Result", "path", AS_TEXT},
    {"Started", "started", AS_TEXT},
    {"Images/s", "rate.mean", AS_NUMBER},
    {"95% interval", "rate", AS_INTERVAL},
    {"From cache", "summary.cache_hit_ratio", AS_PERCENT},
    {"Bottleneck", "summary.bottleneck", AS_TEXT},
    {0},
};

static const Field metric_fields[] = {
    {"Figure", "name", AS_TEXT},
    {"First", "first_text", AS_TEXT},
    {"This one", "other_text", AS_TEXT},
    {"Ratio", "ratio", AS_TIMES},
    {"95% interval", "", AS_INTERVAL},
    {"Verdict", "verdict", AS_TEXT},
    {0},
};

static const Field difference_fields[] = {
    {"Area", "area", AS_TEXT},
    {"Setting", "key", AS_TEXT},
    {"First", "first", AS_TEXT},
    {"This one", "other", AS_TEXT},
    {"Changes the work", "changes_work", AS_TEXT},
    {0},
};

static const Headline figures[] = {
    {{"The first result", "inputs.0.rate.mean", AS_IMAGE_RATE}, {"", "inputs.0.path", AS_TEXT}},
    {{"The last against it", "ratio", AS_TIMES}, {"with 95% confidence", "", AS_INTERVAL}},
    {.main = {"Verdict", "verdict", AS_TEXT}},
    {{0}, {0}},
};

static FieldUnit metric_unit(const Json *metric)
{
    static const struct {
        const char *name;
        FieldUnit unit;
    } units[] = {
        {"images/s", AS_IMAGE_RATE}, {"bytes/s", AS_BYTE_RATE}, {"bytes", AS_BYTES},
        {"ms", AS_MILLISECONDS},     {"share", AS_PERCENT},
    };
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (json_equals(metric, "unit", units[i].name))
            return units[i].unit;
    }
    return AS_NUMBER;
}

static void other_add(Json *outline, const Json *other)
{
    Json *metrics = json_copy(json_get(other, "metrics"));
    JSON_FOR_EACH (metric, metrics) {
        FieldUnit unit = metric_unit(metric);
        field_put(metric, "first_text", &(Field){.path = "first", .unit = unit}, metric);
        field_put(metric, "other_text", &(Field){.path = "other", .unit = unit}, metric);
    }
    outline_text(outline, BLOCK_HEADING, "%s against the first",
                 json_string(other, "path", "Another"));
    outline_table(outline, "Figures", metric_fields, metrics);
    outline_table(outline, "What differed", difference_fields, json_get(other, "differences"));
    json_free(metrics);
}

void part_add_comparison(Json *outline, const Json *comparison)
{
    Tone tone = json_equals(comparison, "verdict", "slower") ? TONE_BAD : TONE_PLAIN;
    if (json_equals(comparison, "verdict", "faster"))
        tone = TONE_GOOD;
    part_add_answer(outline, comparison, tone, "This comparison has no answer");
    outline_figures(outline, figures, comparison);
    part_add_status(outline, comparison);
    JSON_FOR_EACH (other, json_get(comparison, "comparisons"))
        outline_sentences(outline, BLOCK_CAUTION, json_get(other, "warnings"), "");
    part_add_findings(outline, comparison);

    outline_text(outline, BLOCK_HEADING, "Rates");
    outline_chart(outline, "comparison", comparison, CHART_PATHS("inputs", "comparisons"));
    outline_table(outline, "The results", input_fields, json_get(comparison, "inputs"));
    JSON_FOR_EACH (other, json_get(comparison, "comparisons"))
        other_add(outline, other);
    part_add_setup(outline, comparison);
}
