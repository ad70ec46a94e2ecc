#include "report/page/parts.h"

static const Field input_fields[] = {
    {"Result", "path", AS_TEXT},
    {"Started", "started", AS_TEXT},
    {"Images/s", "rate.mean", AS_NUMBER},
    {"95% low", "rate.low", AS_NUMBER},
    {"95% high", "rate.high", AS_NUMBER},
    {"From cache", "summary.cache_hit_ratio", AS_PERCENT},
    {"Bottleneck", "summary.bottleneck", AS_TEXT},
    {0},
};

static const Field metric_fields[] = {
    {"Figure", "name", AS_TEXT},
    {"Unit", "unit", AS_TEXT},
    {"First", "first", AS_NUMBER},
    {"This one", "other", AS_NUMBER},
    {"Ratio", "ratio", AS_TIMES},
    {"95% low", "low", AS_TIMES},
    {"95% high", "high", AS_TIMES},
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

static const Figure figures[] = {
    {.main = {"Verdict", "verdict", AS_TEXT}},
    {.main = {"Last against first", "ratio", AS_TIMES}},
    {.main = {"95% interval, from", "low", AS_TIMES}},
    {.main = {"95% interval, to", "high", AS_TIMES}},
    {{0}, {0}},
};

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
    JSON_FOR_EACH (other, json_get(comparison, "comparisons")) {
        outline_text(outline, BLOCK_HEADING, "%s against the first",
                     json_string(other, "path", "Another"));
        outline_table(outline, "Figures", metric_fields, json_get(other, "metrics"));
        outline_table(outline, "What differed", difference_fields, json_get(other, "differences"));
    }
    part_add_setup(outline, comparison);
}
