#include "base/array.h"
#include "base/units.h"
#include "report/terminal/prose.h"
#include "report/terminal/run.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"

#include <math.h>

static void rate_add(Table *table, double value, Quantity (*show)(double))
{
    table_cell(table, ALIGN_RIGHT, "%s", isnan(value) ? "" : show(value).text);
}

static void measurements_print(FILE *stream, const Json *result)
{
    Table table = {0};
    table_headings(&table, ALIGN_RIGHT,
                   (const char *const[]){"", "images/s", "data", "cores", NULL});
    JSON_FOR_EACH (json, json_get(result, "measurements")) {
        if (json_string(json, "reason", NULL))
            continue;
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(json, "title", ""));
        rate_add(&table, json_number(json, "images_per_second"), units_number);
        rate_add(&table, json_number(json, "bytes_per_second"), units_byte_rate);
        rate_add(&table, json_number(json, "summary.cores_used"), units_number);
    }
    table_print(&table, stream);
}

static void omissions_print(FILE *stream, const Json *result)
{
    const char *label = "Not measured";
    JSON_FOR_EACH (json, json_get(result, "measurements")) {
        if (!json_string(json, "reason", NULL))
            continue;
        console_field(stream, label, "%s: %s", json_string(json, "title", ""),
                      json_string(json, "reason", ""));
        label = "";
    }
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
        text_format(&grid, ", the smallest within noise of the best of %zu (%s to %s)",
                    json_length(json_get(result, "read_grid")), units_byte_rate(slowest).text,
                    units_byte_rate(fastest).text);
    double usual = json_number(result, "measurements.read_cold.bytes_per_second");
    if (usual > fastest)
        text_format(&grid, "; none beat the workload's own, at %s", units_byte_rate(usual).text);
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

/* Of the paced runs that were FED, the largest; or of the others, the smallest. */
static void trial_add(Table *table, const Json *scope, bool fed)
{
    double most_fed = fmax(json_number(scope, "count"), 0);
    const Json *nearest = NULL;
    JSON_FOR_EACH (trial, json_get(scope, "trials")) {
        double count = json_number(trial, "accelerators");
        if (fed ? count == most_fed
                : count > most_fed && !(count > json_number(nearest, "accelerators")))
            nearest = trial;
    }
    if (nearest)
        table_cell(table, ALIGN_RIGHT, "%g, %4s busy", json_number(nearest, "accelerators"),
                   units_percent(json_number(nearest, "utilization")).text);
    else
        table_cell(table, ALIGN_RIGHT, "%s",
                   fed && json_number(scope, "count") == 0 ? "none" : "-");
}

static void accelerators_print(FILE *stream, const Json *result)
{
    static const char *const scopes[][2] = {{"pipeline", "whole pipeline"},
                                            {"storage", "storage alone"}};
    if (!json_get(result, "accelerators.0.pipeline.trials.0"))
        return; /* the search begins with that run, and the answer says why there was none */
    console_blank(stream);
    Table table = {0};
    table_headings(&table, ALIGN_LEFT, (const char *const[]){"emulated", "fed by", NULL});
    table_cell(&table, ALIGN_RIGHT, "most kept %s busy",
               units_percent(json_number(result, "utilization_goal")).text);
    table_cell(&table, ALIGN_RIGHT, "fewest that starved");
    for (size_t i = 0; i < COUNT_OF(scopes); i++) {
        JSON_FOR_EACH (model, json_get(result, "accelerators")) {
            table_row(&table, STYLE_PLAIN);
            table_cell(&table, ALIGN_LEFT, "%s", json_string(model, "name", ""));
            table_cell(&table, ALIGN_LEFT, "%s", scopes[i][1]);
            trial_add(&table, json_get(model, scopes[i][0]), true);
            trial_add(&table, json_get(model, scopes[i][0]), false);
        }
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
    terminal_print_doubts(stream, qualification);
    if (json_is_true(qualification, "partial"))
        console_wrap(stream, STYLE_WARN, 0, "Partial result (%s).",
                     json_string(qualification, "status", ""));
    terminal_print_answer(stream, qualification);
    console_blank(stream);
    measurements_print(stream, qualification);
    console_blank(stream);
    tuning_print(stream, qualification);
    omissions_print(stream, qualification);
    accelerators_print(stream, qualification);
    terminal_print_sentences(stream, STYLE_DIM, json_get(qualification, "notes"));
}
