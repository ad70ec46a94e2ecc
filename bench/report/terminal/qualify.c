#include "base/units.h"
#include "report/terminal/run.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"

#include <math.h>

static void rate_add(Table *table, double value, Quantity (*show)(double))
{
    table_cell(table, ALIGN_RIGHT, "%s", isnan(value) ? "" : show(value).text);
}

static void measurement_add(Table *table, const char *title, double images, double bytes,
                            const Json *json)
{
    table_row(table, STYLE_PLAIN);
    table_cell(table, ALIGN_LEFT, "%s", title);
    rate_add(table, images, units_number);
    rate_add(table, bytes, units_byte_rate);
    rate_add(table, json_number(json, "summary.cores_used"), units_number);
}

static void measurements_print(FILE *stream, const Json *result)
{
    Table table = {0};
    table_row(&table, STYLE_DIM);
    for (const char *const *heading = (const char *const[]){"", "images/s", "data", "cores", NULL};
         *heading; heading++)
        table_cell(&table, ALIGN_RIGHT, "%s", *heading);
    JSON_FOR_EACH (json, json_get(result, "measurements")) {
        measurement_add(&table, json_string(json, "title", ""),
                        json_number(json, "images_per_second"),
                        json_number(json, "bytes_per_second"), json);
        if (json_string(json, "reason", NULL))
            table_cell(&table, ALIGN_LEFT, "not measured: %s", json_string(json, "reason", ""));
    }
    table_print(&table, stream);
}

static void tuning_print(FILE *stream, const Json *result)
{
    const Json *best = json_get(result, "best_read");
    Text grid = {0};
    double slowest = NAN;
    double fastest = NAN;
    JSON_FOR_EACH (point, json_get(result, "read_grid")) {
        slowest = fmin(slowest, json_number(point, "bytes_per_second"));
        fastest = fmax(fastest, json_number(point, "bytes_per_second"));
    }
    if (json_type(best) == JSON_OBJECT)
        text_format(&grid, "%s at a queue depth of %g",
                    units_bytes_binary(json_number(best, "read_size")).text,
                    json_number(best, "queue_depth"));
    if (slowest < fastest)
        text_format(&grid, "; the %zu tried ran from %s to %s",
                    json_length(json_get(result, "read_grid")), units_byte_rate(slowest).text,
                    units_byte_rate(fastest).text);
    console_field(stream, "Best reads", "%s", grid.length ? text_string(&grid) : "not measured");
    text_free(&grid);

    const Json *epoch = json_get(result, "second_epoch");
    if (json_string(epoch, "reason", NULL))
        console_field(stream, "Second epoch", "not measured: %s", json_string(epoch, "reason", ""));
    else
        console_field(stream, "Second epoch",
                      "%s times the first's rate, with %s from the page cache",
                      units_number(json_number(epoch, "gain")).text,
                      units_percent(json_number(epoch, "cache_hit_ratio")).text);
}

static void trials_add(Table *table, const Json *scope)
{
    Text text = {0};
    JSON_FOR_EACH (trial, json_get(scope, "trials"))
        text_format(&text, "%s%g: %s", text.length ? ", " : "", json_number(trial, "accelerators"),
                    units_percent(json_number(trial, "utilization")).text);
    table_cell(table, ALIGN_LEFT, "%s", text.length ? text_string(&text) : "not measured");
    text_free(&text);
}

static void accelerators_print(FILE *stream, const Json *result)
{
    Table table = {0};
    table_row(&table, STYLE_DIM);
    table_cell(&table, ALIGN_LEFT, "paced runs");
    table_cell(&table, ALIGN_LEFT, "whole pipeline (count: busy)");
    table_cell(&table, ALIGN_LEFT, "storage alone");
    JSON_FOR_EACH (model, json_get(result, "accelerators")) {
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(model, "name", ""));
        trials_add(&table, json_get(model, "pipeline"));
        trials_add(&table, json_get(model, "storage"));
    }
    table_print(&table, stream);
}

void terminal_print_qualification(FILE *stream, const Json *qualification)
{
    Text dataset = {0};
    terminal_describe_dataset(qualification, &dataset);
    console_wrap(stream, STYLE_BOLD, 0, "%s: %s %s", json_string(qualification, "folder", ""),
                 json_is_true(qualification, "generated") ? "generated" : "found",
                 text_string(&dataset));
    text_free(&dataset);
    if (json_is_true(qualification, "partial"))
        console_wrap(stream, STYLE_WARN, 0, "Partial result (%s).",
                     json_string(qualification, "status", ""));
    console_blank(stream);
    measurements_print(stream, qualification);
    console_blank(stream);
    tuning_print(stream, qualification);
    console_blank(stream);
    accelerators_print(stream, qualification);
    terminal_print_sentences(stream, STYLE_DIM, json_get(qualification, "notes"));
}

void terminal_print_blind_spots(FILE *stream, const Json *document)
{
    const Json *spots = json_get(document, "blind_spots");
    if (json_length(spots) == 0)
        return;
    console_blank(stream);
    console_line(stream, STYLE_PLAIN, "What this test could not see:");
    JSON_FOR_EACH (spot, spots) {
        console_print(stream, STYLE_PLAIN, "- ");
        console_wrap(stream, STYLE_PLAIN, 2, "%s", json_string(spot, "", ""));
    }
}
