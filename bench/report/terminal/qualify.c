#include "base/array.h"
#include "base/units.h"
#include "measure/predict.h"
#include "report/terminal/prose.h"
#include "report/terminal/run.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"

#include <math.h>
#include <string.h>

static void rate_add(Table *table, double value, Quantity (*show)(double))
{
    table_cell(table, ALIGN_RIGHT, "%s", isnan(value) ? "" : show(value).text);
}

bool measurement_is_of_client(const Json *measurement)
{
    return strcmp(json_key(measurement), "pipeline") == 0 ||
           strstr(json_key(measurement), "_ceiling");
}

double measurement_count(const Json *measurement)
{
    if (measurement_is_of_client(measurement) || strcmp(json_key(measurement), "small_files") == 0)
        return json_number(measurement, "images_per_second");
    double count = json_number(measurement, "operations_per_second");
    return isnan(count) ? json_number(measurement, "summary.reads_per_second") : count;
}

/* The storage's rows, or those that are as much the CLIENT's. */
static void measurements_print(FILE *stream, const Json *result, bool client)
{
    Table table = {0};
    table_headings(&table, ALIGN_LEFT,
                   (const char *const[]){client ? "This client" : "Storage", NULL});
    table_cell(&table, ALIGN_RIGHT, "data");
    table_cell(&table, ALIGN_RIGHT, client ? "samples/s" : "operations/s");
    table_cell(&table, ALIGN_RIGHT, "cores");
    JSON_FOR_EACH (json, json_get(result, "measurements")) {
        if (json_string(json, "reason", NULL) || client != measurement_is_of_client(json))
            continue;
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(json, "title", ""));
        rate_add(&table, json_number(json, "bytes_per_second"), units_bandwidth);
        rate_add(&table, measurement_count(json), units_number);
        rate_add(&table, client ? json_number(json, "summary.cores_used") : NAN, units_number);
    }
    console_blank(stream);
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
    if (grid.length && slowest < fastest)
        text_format(&grid, ", the smallest within noise of the best of %zu (%s to %s)",
                    json_length(json_get(result, "read_grid")), units_byte_rate(slowest).text,
                    units_byte_rate(fastest).text);
    double usual = json_number(result, "measurements.read_cold.bytes_per_second");
    if (grid.length && usual > fastest)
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

static void count_add(Table *table, const Json *scope)
{
    double count = json_number(scope, "count");
    if (isnan(count))
        table_cell(table, ALIGN_RIGHT, "unknown");
    else
        table_cell(table, ALIGN_RIGHT, "%s%g", json_is_true(scope, "exact") ? "" : "at least ",
                   count);
}

static void accelerators_print(FILE *stream, const Json *result)
{
    if (!json_get(result, "accelerators.0.pipeline.trials.0"))
        return; /* the search begins with that run, and the answer says why there was none */
    console_blank(stream);
    Table table = {0};
    table_headings(&table, ALIGN_LEFT, (const char *const[]){"GPUs fed", NULL});
    for (const char *const *heading = (const char *const[]){"by the storage", "with decoding here",
                                                            "cores each in PyTorch", NULL};
         *heading; heading++)
        table_cell(&table, ALIGN_RIGHT, "%s", *heading);
    JSON_FOR_EACH (model, json_get(result, "accelerators")) {
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(model, "name", ""));
        count_add(&table, json_get(model, "storage"));
        count_add(&table, json_get(model, "pipeline"));
        rate_add(&table, json_number(model, "stock_loader_cores_each.pytorch"), prediction_range);
    }
    table_print(&table, stream);
    console_wrap(stream, STYLE_DIM, 0,
                 "Fed is %s busy or more, at ResNet-50's pace. The cores are predicted; `feedbench "
                 "sweep --using` measures them.",
                 units_percent(json_number(result, "utilization_goal")).text);
}

static void metadata_print(FILE *stream, const Json *result)
{
    if (!json_get(result, "metadata.tests"))
        return;
    Table table = {0};
    table_headings(&table, ALIGN_RIGHT,
                   (const char *const[]){"", "a second", "99% took under", NULL});
    JSON_FOR_EACH (test, json_get(result, "metadata.tests")) {
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(test, "title", ""));
        table_cell(&table, ALIGN_RIGHT, "%s",
                   units_number(json_number(test, "operations_per_second")).text);
        table_cell(&table, ALIGN_RIGHT, "%s", units_seconds(json_number(test, "p99_seconds")).text);
    }
    console_blank(stream);
    table_print(&table, stream);
}

static void assessment_print(FILE *stream, const Json *result)
{
    measurements_print(stream, result, false);
    metadata_print(stream, result);
    accelerators_print(stream, result);
    measurements_print(stream, result, true);
    console_blank(stream);
    Text dataset = {0};
    text_append(&dataset, json_is_true(result, "generated") ? "generated " : "found ");
    terminal_describe_dataset(result, &dataset);
    terminal_flush_field(stream, "Dataset", &dataset);
    tuning_print(stream, result);
    omissions_print(stream, result);
    if (json_string(result, "metadata.reason", NULL))
        console_field(stream, "Metadata", "not measured: %s",
                      json_string(result, "metadata.reason", ""));
}

static Quantity check_figure(const Json *check, const char *key)
{
    double value = json_number(check, key);
    Quantity shown = units_bandwidth(value);
    if (isnan(value))
        return (Quantity){"-"};
    if (!json_equals(check, "unit", "bytes/s"))
        snprintf(shown.text, sizeof shown.text, "%.30s/s", units_number(value).text);
    return shown;
}

CheckCells check_cells(const Json *check)
{
    const char *outcome = json_equals(check, "verdict", "fail") ? "FAIL" : "not proven";
    return (CheckCells){check_figure(check, "needed"), check_figure(check, "measured"),
                        json_equals(check, "verdict", "pass") ? "pass" : outcome};
}

static Style verdict_style(const Json *json)
{
    if (json_equals(json, "verdict", "pass"))
        return STYLE_GOOD;
    return json_equals(json, "verdict", "fail") ? STYLE_BAD : STYLE_WARN;
}

/* A reason wraps under itself, which no table's cell does. */
static void checks_print(FILE *stream, const Json *checks)
{
    enum { FIGURE_COLUMNS = 11 };
    int width = 0;
    JSON_FOR_EACH (check, checks)
        width = MAX(width, (int)strlen(json_string(check, "title", "")));
    console_blank(stream);
    console_line(stream, STYLE_DIM, "  %*s%*s%*s", width, "", FIGURE_COLUMNS, "needs",
                 FIGURE_COLUMNS, "measured");
    JSON_FOR_EACH (check, checks) {
        CheckCells cells = check_cells(check);
        bool passed = json_equals(check, "verdict", "pass");
        console_print(stream, STYLE_PLAIN, "  %-*s%*s%*s  ", width, json_string(check, "title", ""),
                      FIGURE_COLUMNS, cells.needed.text, FIGURE_COLUMNS, cells.measured.text);
        console_wrap(stream, verdict_style(check), (unsigned)width + 2 * FIGURE_COLUMNS + 4,
                     "%s%s%s", cells.outcome, passed ? "" : ": ",
                     passed ? "" : json_string(check, "reason", ""));
    }
}

static void signoff_print(FILE *stream, const Json *result)
{
    const char *command = json_string(result, "cache_caveat.command", NULL);
    if (command)
        console_line(stream, STYLE_PLAIN, "  %s", command);
    checks_print(stream, json_get(result, "checks"));
    JSON_FOR_EACH (job, json_get(result, "decoding")) {
        Text text = {0};
        text_format(&text, "%s in feedbench", units_number(json_number(job, "cores_each")).text);
        if (json_number(job, "loader_cores_each.pytorch") > 0)
            text_format(&text, ", and a predicted %s in PyTorch (measure it with --using)",
                        prediction_range(json_number(job, "loader_cores_each.pytorch")).text);
        console_blank(stream);
        console_wrap(stream, STYLE_PLAIN, 0,
                     "Apart from storage, each GPU needs cores like these to decode %s: %s.",
                     json_string(job, "job", ""), text_string(&text));
        text_free(&text);
    }
}

void terminal_print_qualification(FILE *stream, const Json *qualification)
{
    bool has_target = json_get(qualification, "checks") != NULL;
    terminal_print_opening(stream, qualification);
    (has_target ? signoff_print : assessment_print)(stream, qualification);
    terminal_print_sentences(stream, STYLE_DIM, json_get(qualification, "notes"));
}
