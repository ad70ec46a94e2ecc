#include "report/page/parts.h"

#include "base/units.h"
#include "measure/soundness.h"
#include "report/terminal/wording.h"

/* As many as there are colours that colour-blind readers can tell apart. */
enum { DRAWN_RUNS_MOST = 8 };

static const Field run_fields[] = {
    {"Result", "name", AS_TEXT},
    {"Date", "started", AS_DATE},
    {"Kind", "kind", AS_TEXT},
    {"Workload", "workload", AS_TEXT},
    {"Against the first", "outcome", AS_STATUS},
    {"Sign-off", "signoff", AS_TEXT},
    {"Cold reads", "cold_reads", AS_BANDWIDTH},
    {"A save", "summary.save.seconds", AS_SECONDS},
    {"A restore", "summary.restore.seconds", AS_SECONDS},
    {"Images/s", "summary.images_per_second", AS_NUMBER},
    {"From cache", "summary.cache_hit_ratio", AS_PERCENT},
    {"GPUs busy", "summary.accelerator_utilization", AS_PERCENT},
    {"Bottleneck", "summary.bottleneck", AS_BOTTLENECK},
    {0},
};

static bool document_is_measured(const Json *json)
{
    return json_equals(json, "kind", "run") || json_equals(json, "kind", "sweep") ||
           json_equals(json, "kind", "qualify") || json_equals(json, "kind", "checkpoint");
}

static const char *document_caveat(const Json *document)
{
    if (!result_is_sound(document))
        return "unsound";
    JSON_FOR_EACH (finding, json_get(document, "findings")) {
        if (json_equals(finding, "id", "served-from-cache") && finding_is_alarm(finding))
            return "cached";
    }
    return json_is_true(document, "partial") ? "partial" : NULL;
}

/* The mean over repeats, with its interval, where the document has one. */
static const Json *document_estimate(const Json *document)
{
    if (json_equals(document, "kind", "sweep"))
        return json_get(sweep_recommended_point(document, json_get(document, "points")), "rate");
    return json_get(document,
                    json_equals(document, "kind", "run") ? "repeats.images_per_second" : "rate");
}

static void drawing_add(Json *row, const Json *document)
{
    const Json *run = json_equals(document, "kind", "run") ? document : json_get(document, "run");
    chart_data_copy(json_put_object(row, "timeline"), json_get(run, "timeline"),
                    CHART_PATHS("seconds", "images_per_second", "fetched_bytes_per_second",
                                "accelerator_utilization", "cores_used"));
    chart_data_copy(row, document_estimate(document), CHART_PATHS("low", "high"));
}

static void sweeps_add(Json *outline, const Report *report)
{
    Json *curves = json_new_array();
    size_t count = 0;
    for (size_t i = 0; i < report->count; i++) {
        const Json *sweep = report->documents[i].json;
        if (json_equals(sweep, "kind", "sweep") && ++count <= DRAWN_RUNS_MOST)
            json_put_string(curve_add(curves, json_get(sweep, "points"), NULL), "name",
                            report->documents[i].name);
    }
    if (count > 1)
        json_put(outline_chart(outline, "scaling", NULL, CHART_PATHS(NULL)), "curves", curves);
    else
        json_free(curves);
}

static void outcome_put(Json *row, const Json *comparison)
{
    JSON_FOR_EACH (pair, json_get(comparison, "comparisons")) {
        if (!json_equals(pair, "path", json_string(row, "name", "")) || !pair_outcome(pair))
            continue;
        if (pair_is_incomparable(pair) || json_equals(row, "mark", "unsound")) {
            json_put_string(row, "outcome", "not comparable");
            continue;
        }
        json_put_format(row, "outcome", "%s×, %s", units_number(json_number(pair, "ratio")).text,
                        pair_outcome(pair));
        json_put_string(row, "tone", tone_name(pair_tone(pair)));
    }
}

static void column_drop_if_even(Json *rows, const char *key)
{
    JSON_FOR_EACH (row, rows) {
        if (!json_equals(row, key, json_string(json_first(rows), key, "")))
            return;
    }
    JSON_FOR_EACH (row, rows)
        json_put(row, key, NULL);
}

static Json *rows_make(const Report *report)
{
    Json *rows = json_new_array();
    for (size_t i = 0; i < report->count; i++) {
        const Json *run = report->documents[i].json;
        if (!document_is_measured(run))
            continue;
        Json *row = json_put_object(rows, NULL);
        json_put_string(row, "name", report->documents[i].name ? report->documents[i].name : "run");
        json_put_string(row, "mark", document_caveat(run));
        chart_data_copy(row, run, CHART_PATHS("kind", "started", "summary"));
        json_put_copy(row, "signoff", run, "verdict");
        json_put_copy(row, "workload", run, "workload.name");
        json_put_copy(row, "cold_reads", run, "measurements.read_cold.bytes_per_second");
        double mean = json_number(document_estimate(run), "mean");
        if (mean > 0)
            json_put_number(json_get(row, "summary"), "images_per_second", mean);
        outcome_put(row, report->comparison);
        JSON_FOR_EACH (series, report->history)
            outcome_put(row, json_get(series, "whole"));
        if (json_length(rows) <= DRAWN_RUNS_MOST)
            drawing_add(row, run);
    }
    column_drop_if_even(rows, "kind");
    column_drop_if_even(rows, "workload");
    return rows;
}

static void charts_add(Json *outline, const Report *report, const Json *rows)
{
    outline_text(outline, BLOCK_HEADING, "Laid over each other");
    sweeps_add(outline, report);
    Json *drawn =
        json_put_array(outline_chart(outline, "overlay", NULL, CHART_PATHS(NULL)), "runs");
    JSON_FOR_EACH (row, rows) {
        if (json_get(row, "timeline"))
            json_put(drawn, NULL, json_copy(row));
    }
}

static void limits_add(Json *outline, const Report *report, size_t rows)
{
    if (report->count <= DETAILED_DOCUMENTS_MOST)
        return;
    Text drawn = {0};
    if (rows > DRAWN_RUNS_MOST && !json_first(report->history))
        text_format(&drawn, " The charts draw only the first %d.", DRAWN_RUNS_MOST);
    outline_text(outline, BLOCK_CAUTION, "Only the %s %d of %zu results are shown in detail.%s",
                 report->history ? "latest" : "first", DETAILED_DOCUMENTS_MOST, report->count,
                 text_string(&drawn));
    text_free(&drawn);
}

void part_add_overlay(Json *outline, const Report *report)
{
    Json *rows = rows_make(report);
    if (json_length(rows) > 1) {
        outline_title(outline, "Overview",
                      report->history ? "Results by date" : "Results side by side", NULL);
        if (report->history) {
            part_add_trend_verdict(outline, report->history, json_length(rows));
            part_add_trends(outline, report->history);
            outline_text(outline, BLOCK_HEADING, "Every result");
        } else if (report->comparison) {
            part_add_opening(outline, report->comparison);
        }
        outline_table(outline, "Results", run_fields, rows);
        limits_add(outline, report, json_length(rows));
        part_add_pairs(outline, report->comparison);
        if (!json_first(report->history))
            charts_add(outline, report, rows);
    }
    json_free(rows);
}
