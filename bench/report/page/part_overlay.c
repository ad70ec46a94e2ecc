#include "report/page/parts.h"

#include "base/units.h"

#include <math.h>

/* As many as there are colours that colour-blind readers can tell apart. */
enum { DRAWN_RUNS_MOST = 8 };

static const Field run_fields[] = {
    {"Result", "name", AS_TEXT},
    {"Kind", "kind", AS_TEXT},
    {"Workload", "workload.name", AS_TEXT},
    {"Against the first", "ratio", AS_TIMES},
    SUMMARY_FIELDS("summary."),
    {0},
};

static bool document_is_measured(const Json *json)
{
    return json_equals(json, "kind", "run") || json_equals(json, "kind", "sweep") ||
           json_equals(json, "kind", "qualify");
}

static const char *document_caveat(const Json *document)
{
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

static void sweeps_add(Json *outline, const ReportDocument *documents, size_t count)
{
    Json *curves = json_new_array();
    for (size_t i = 0; i < count && json_length(curves) < DRAWN_RUNS_MOST; i++) {
        const Json *sweep = documents[i].json;
        if (json_equals(sweep, "kind", "sweep"))
            json_put_string(curve_add(curves, json_get(sweep, "points"), NULL), "name",
                            documents[i].name);
    }
    if (json_length(curves) > 1)
        json_put(outline_chart(outline, "scaling", NULL, CHART_PATHS(NULL)), "curves", curves);
    else
        json_free(curves);
}

static Json *rows_make(const ReportDocument *documents, size_t count)
{
    Json *rows = json_new_array();
    for (size_t i = 0; i < count; i++) {
        const Json *run = documents[i].json;
        if (!document_is_measured(run))
            continue;
        Json *row = json_put_object(rows, NULL);
        json_put_string(row, "name", documents[i].name ? documents[i].name : "run");
        json_put_string(row, "mark", document_caveat(run));
        chart_data_copy(row, run, CHART_PATHS("kind", "summary", "workload"));
        double mean = json_number(document_estimate(run), "mean");
        if (mean > 0)
            json_put_number(json_get(row, "summary"), "images_per_second", mean);
        json_put_number(row, "ratio",
                        json_number(row, "summary.images_per_second") /
                            json_number(rows, "0.summary.images_per_second"));
        if (json_length(rows) <= DRAWN_RUNS_MOST)
            drawing_add(row, run);
    }
    return rows;
}

static void verdict_add(Json *outline, const Json *rows)
{
    const Json *best = NULL;
    double best_rate = 0;
    JSON_FOR_EACH (row, rows) {
        double rate = json_number(row, "summary.images_per_second");
        best = rate > best_rate ? row : best;
        best_rate = fmax(rate, best_rate);
    }
    if (!best)
        return;
    Text text = {0};
    text_format(&text, "%s has the highest rate, %s images/s", json_string(best, "name", ""),
                units_number(best_rate).text);
    json_put_string(outline_verdict(outline, TONE_PLAIN, text_string(&text)), NULL,
                    "The command feedbench compare tells whether they are comparable, and whether "
                    "a difference is more than noise.");
    text_free(&text);
}

void part_add_overlay(Json *outline, const ReportDocument *documents, size_t count)
{
    Json *rows = rows_make(documents, count);
    if (json_length(rows) > 1) {
        outline_title(outline, "Overview", "Results side by side", NULL);
        verdict_add(outline, rows);
        outline_table(outline, "Results", run_fields, rows);
        sweeps_add(outline, documents, count);
        Json *drawn =
            json_put_array(outline_chart(outline, "overlay", NULL, CHART_PATHS(NULL)), "runs");
        JSON_FOR_EACH (row, rows) {
            if (json_get(row, "timeline"))
                json_put(drawn, NULL, json_copy(row));
        }
    }
    json_free(rows);
}
