#include "base/units.h"
#include "report/terminal/prose.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"
#include "report/terminal/wording.h"

#include <math.h>

static void figure_add(Table *table, const Json *metric, const char *key, bool of_images)
{
    Text text = {0};
    wording_metric(metric, key, of_images, &text);
    table_cell(table, ALIGN_RIGHT, "%s", text_string(&text));
    text_free(&text);
}

static void metrics_print(FILE *stream, const Json *metrics, bool of_images)
{
    Table table = {.key_columns = 1};
    table_headings(&table, ALIGN_LEFT, (const char *const[]){"", NULL});
    for (const char *const *heading = (const char *const[]){"A", "B", "B/A", "95% interval", NULL};
         *heading; heading++)
        table_cell(&table, ALIGN_RIGHT, "%s", *heading);
    JSON_FOR_EACH (metric, metrics) {
        table_row(&table, json_equals(metric, "verdict", "slower") ? STYLE_WARN : STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s",
                   wording_title(json_string(metric, "name", ""), of_images));
        figure_add(&table, metric, "first", of_images);
        figure_add(&table, metric, "other", of_images);
        if (isfinite(json_number(metric, "ratio")))
            table_cell(&table, ALIGN_RIGHT, "%s", units_number(json_number(metric, "ratio")).text);
        if (json_string(metric, "verdict", NULL)) {
            table_cell(&table, ALIGN_RIGHT, "%s to %s",
                       units_number(json_number(metric, "low")).text,
                       units_number(json_number(metric, "high")).text);
            table_cell(&table, ALIGN_LEFT, "%s", wording_outcome(metric));
        }
    }
    table_print(&table, stream);
}

static void differences_print(FILE *stream, const Json *differences)
{
    console_blank(stream);
    console_line(stream, STYLE_PLAIN, "%s",
                 json_length(differences)
                     ? "What differed, from A to B:"
                     : "Workload, dataset, host, kernel and mount were the same.");
    JSON_FOR_EACH (difference, differences)
        console_field(stream, json_string(difference, "area", ""), "%s: %s -> %s",
                      json_string(difference, "key", ""), json_string(difference, "first", ""),
                      json_string(difference, "other", ""));
}

void terminal_print_comparison(FILE *stream, const Json *comparison)
{
    terminal_print_opening(stream, comparison);
    JSON_FOR_EACH (pair, json_get(comparison, "comparisons")) {
        console_blank(stream);
        console_wrap(stream, STYLE_PLAIN, 0, "A: %s", json_string(comparison, "inputs.0.path", ""));
        console_wrap(stream, STYLE_PLAIN, 0, "B: %s", json_string(pair, "path", ""));
        console_blank(stream);
        metrics_print(stream, json_get(pair, "metrics"), wording_is_of_images(comparison));
        differences_print(stream, json_get(pair, "differences"));
        if (!json_get(comparison, "comparisons.1"))
            continue; /* the opening has said why */
        if (pair_is_incomparable(pair)) {
            console_blank(stream);
            console_line(stream, STYLE_WARN, "Why A and B are not comparable:");
        }
        JSON_FOR_EACH (warning, json_get(pair, "warnings"))
            console_wrap(stream, STYLE_WARN, 0, "%s", json_string(warning, "", ""));
    }
    terminal_print_sentences(stream, STYLE_DIM, json_get(comparison, "notes"));
}
