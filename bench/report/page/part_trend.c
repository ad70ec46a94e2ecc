/* Series of results, by date. */
#include "report/page/parts.h"

#include "base/units.h"
#include "report/terminal/wording.h"

#include <math.h>
#include <string.h>

enum { DAY_LETTERS = sizeof "2026-01-31" - 1, DRAWN_SERIES_MOST = 4, DRAWN_METRICS_MOST = 6 };

static const Json *last_of(const Json *list)
{
    const Json *last = NULL;
    JSON_FOR_EACH (item, list)
        last = item;
    return last;
}

/* The day of INPUT, with its time where OTHER is of the same day. */
static void date_append(const Json *input, const Json *other, Text *text)
{
    const char *started = json_string(input, "started", "");
    if (strncmp(started, json_string(other, "started", ""), DAY_LETTERS) == 0)
        field_format(&(Field){.path = "started", .unit = AS_DATE}, input, text);
    else
        text_format(text, "%.*s", DAY_LETTERS, *started ? started : "some day");
}

/* Of a METRIC of the comparison's last pair; or without one, of that which gave its verdict. */
static void change_describe(const Json *comparison, const Json *metric, Text *text)
{
    const Json *pair = last_of(json_get(comparison, "comparisons"));
    metric = metric ? metric : pair_metric(pair, json_string(pair, "judged_by", NULL));
    bool of_images = wording_is_of_images(comparison);
    const char *name = wording_title(json_string(metric, "name", "The rate"), of_images);
    Quantity change = units_percent(fabs(json_number(metric, "ratio") - 1));
    if (json_equals(metric, "verdict", "slower"))
        text_format(text, "%s: down %s", name, change.text);
    else if (json_equals(metric, "verdict", "faster"))
        text_format(text, "%s: up %s", name, change.text);
    else if (json_is_true(metric, "conclusive"))
        text_format(text, "%s: unchanged, within noise", name);
    else
        text_format(text, "%s: too noisy to tell a change", name);
    const Json *ends[] = {json_get(comparison, "inputs.0"),
                          last_of(json_get(comparison, "inputs"))};
    for (size_t i = 0; i < 2; i++) {
        text_append(text, i ? " to " : ", from ");
        wording_metric(metric, i ? "other" : "first", of_images, text);
        text_append(text, " on ");
        date_append(ends[i], ends[!i], text);
    }
    text_append(text, ".");
}

/* Runs and sweeps have one rate; the other kinds have a row for each thing that storage does. */
static bool is_by_rate(const Json *whole)
{
    return json_equals(whole, "compared_kind", "run") ||
           json_equals(whole, "compared_kind", "sweep");
}

static void rows_describe(const Json *whole, Json *lines)
{
    const Json *pair = last_of(json_get(whole, "comparisons"));
    JSON_FOR_EACH (metric, is_by_rate(whole) ? NULL : json_get(pair, "metrics")) {
        if (!json_string(metric, "verdict", NULL) || json_equals(metric, "unit", "images/s") ||
            json_equals(metric, "name", json_string(pair, "judged_by", "")))
            continue;
        Text text = {0};
        change_describe(whole, metric, &text);
        json_put_string(lines, NULL, text_string(&text));
        text_free(&text);
    }
}

/* The two ends say nothing of a bad month between them. */
static void dip_describe(const Json *whole, Json *lines)
{
    const Json *pairs = json_get(whole, "comparisons");
    const Json *worst = last_of(pairs);
    const Json *input = json_get(whole, "inputs.1");
    const Json *worst_input = NULL;
    for (const Json *pair = json_first(pairs); pair; pair = json_next(pair)) {
        if (json_equals(pair, "verdict", "slower") &&
            json_number(pair, "high") < json_number(last_of(pairs), "ratio") &&
            json_number(pair, "ratio") < json_number(worst, "ratio")) {
            worst = pair;
            worst_input = input;
        }
        input = json_next(input);
    }
    if (!worst_input)
        return;
    Text date = {0};
    date_append(worst_input, json_get(whole, "inputs.0"), &date);
    json_put_format(lines, NULL, "It was lowest on %s, when \"%s\" was %s below the first.",
                    text_string(&date), wording_title(json_string(worst, "judged_by", ""), true),
                    units_percent(1 - json_number(worst, "ratio")).text);
    text_free(&date);
}

void part_add_trend_verdict(Json *outline, const Json *history, size_t result_count)
{
    const Json *whole = json_get(history, "0.whole");
    if (!whole) {
        Json *verdict = outline_verdict(outline, TONE_UNSURE, "These results show no trend.");
        json_put_string(json_get(verdict, "lines"), NULL,
                        "A trend takes two sound results of the same work on the same storage. "
                        "`feedbench compare` says how any two differ.");
        return;
    }
    Text text = {0};
    change_describe(whole, NULL, &text);
    Json *verdict = outline_verdict(outline, pair_tone(last_of(json_get(whole, "comparisons"))),
                                    "%s", text_string(&text));
    text_free(&text);
    Json *lines = json_get(verdict, "lines");
    rows_describe(whole, lines);
    size_t count = json_length(json_get(whole, "inputs"));
    if (count > 2) {
        change_describe(json_get(history, "0.latest"), NULL, &text);
        json_put_format(lines, NULL, "The last two of these %zu results. %s", count,
                        text_string(&text));
        text_free(&text);
    }
    if (is_by_rate(whole))
        verdict_append(verdict, "lines", json_get(history, "0.latest.answer.1"));
    dip_describe(whole, lines);
    wording_cache(json_get(history, "0.latest.inputs.1.summary"), json_get(verdict, "warnings"));
    size_t others = result_count - count;
    if (others > 0)
        json_put_format(json_get(verdict, "warnings"), NULL,
                        "This trend leaves out %zu result%s of other work, of other storage, or "
                        "not sound enough to judge by.",
                        others, units_plural((double)others));
}

static void curve_put(Json *curve, const Json *whole, const Json *metric)
{
    json_put_string(curve, "name", wording_title(json_string(metric, "name", ""), true));
    json_put_copy(curve, "unit", metric, "unit");
    Json *points = json_put_array(curve, "points");
    const Json *pair = NULL;
    JSON_FOR_EACH (input, json_get(whole, "inputs")) {
        Json *point = json_put_object(points, NULL);
        json_put_copy(point, "started", input, "started");
        json_put_copy(point, "value",
                      pair ? pair_metric(pair, json_string(metric, "name", "")) : metric,
                      pair ? "other" : "first");
        pair = pair ? json_next(pair) : json_get(whole, "comparisons.0");
    }
}

static void series_add(Json *outline, const Json *whole)
{
    const Json *pair = last_of(json_get(whole, "comparisons"));
    Json *curves =
        json_put_array(outline_chart(outline, "trend", NULL, CHART_PATHS(NULL)), "curves");
    /* After a sweep's best point come all its others. */
    size_t most = is_by_rate(whole) ? 1 : DRAWN_METRICS_MOST;
    JSON_FOR_EACH (metric, json_get(pair, "metrics")) {
        if (json_string(metric, "verdict", NULL) && json_length(curves) < most)
            curve_put(json_put_object(curves, NULL), whole, metric);
    }
    part_add_differences(outline, pair, json_string(whole, "inputs.0.path", "The first"));
}

void part_add_trends(Json *outline, const Json *history)
{
    size_t count = 0;
    JSON_FOR_EACH (series, history) {
        const Json *whole = json_get(series, "whole");
        if (++count > 1) {
            Text text = {0};
            change_describe(whole, NULL, &text);
            outline_text(outline, BLOCK_HEADING, "Another series, from %s on",
                         json_string(whole, "inputs.0.path", ""));
            outline_text(outline, BLOCK_PARAGRAPH, "%s", text_string(&text));
            text_free(&text);
        }
        if (count <= DRAWN_SERIES_MOST)
            series_add(outline, whole);
    }
}
