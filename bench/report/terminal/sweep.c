#include "base/array.h"
#include "base/units.h"
#include "measure/bottleneck.h"
#include "model/result.h"
#include "report/terminal/csv.h"
#include "report/terminal/prose.h"
#include "report/terminal/run.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"
#include "report/terminal/wording.h"

#include <math.h>
#include <string.h>

/* The margins, the rate and the remark take BAR_COMPANY columns beside a label and its bar. */
enum { BAR_COLUMNS_LEAST = 8, BAR_COLUMNS_MOST = 30, BAR_COMPANY = 30 };

static Quantity milliseconds_show(double milliseconds)
{
    return units_seconds(milliseconds / 1e3);
}

static const struct {
    const char *heading;
    const char *path;
    Quantity (*show)(double);
    const char *unknown; /* "" drops a column that does not apply to this sweep */
} columns[] = {
    {"speed-up", "speed_up", units_number, "-"},
    {"efficiency", "efficiency", units_percent, ""},
    {"CPU/image", "summary.cpu_ms_per_image", milliseconds_show, "-"},
    {"p95 wait", "batch_wait_p95_seconds", units_seconds, "-"},
    {"memory", "summary.peak_rss_bytes", units_bytes, "-"},
    {"GPUs busy", "summary.accelerator_utilization", units_percent, ""},
    {"cost/1k", "summary.cost_per_1k_images", units_number, ""},
};

static bool is_recommended(const Json *sweep, size_t index)
{
    return json_number(sweep, "recommendation.point") == (double)index;
}

static void interval_add(Table *table, const Json *rate)
{
    double reach = json_number(rate, "high") / json_number(rate, "mean") - 1;
    if (reach <= NOISY_REACH)
        table_cell(table, ALIGN_RIGHT, "+-%s", units_percent(reach).text);
    else
        table_cell(table, ALIGN_RIGHT, "%s", isnan(reach) ? "-" : "noisy");
}

static void points_print(FILE *stream, const Json *sweep)
{
    Table table = {.key_columns = json_length(json_get(sweep, "points.0.typed"))};
    table_row(&table, STYLE_DIM);
    JSON_FOR_EACH (value, json_get(sweep, "points.0.typed"))
        table_cell(&table, ALIGN_RIGHT, "%s", json_key(value));
    table_cell(&table, ALIGN_RIGHT, "%ss/s", result_noun(sweep));
    table_cell(&table, ALIGN_RIGHT, "noise");
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        table_cell(&table, ALIGN_RIGHT, "%s",
                   wording_title(columns[i].heading, wording_is_of_images(sweep)));
    table_cell(&table, ALIGN_LEFT, "bottleneck");
    size_t index = 0;
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        table_row(&table, is_recommended(sweep, index++) ? STYLE_GOOD : STYLE_PLAIN);
        JSON_FOR_EACH (value, json_get(point, "typed"))
            table_cell(&table, ALIGN_RIGHT, "%s", json_string(value, "", ""));
        table_cell(&table, ALIGN_RIGHT, "%s", units_number(json_number(point, "rate.mean")).text);
        interval_add(&table, json_get(point, "rate"));
        for (size_t i = 0; i < COUNT_OF(columns); i++) {
            double value = json_number(point, columns[i].path);
            table_cell(&table, ALIGN_RIGHT, "%s",
                       isnan(value) ? columns[i].unknown : columns[i].show(value).text);
        }
        table_cell(&table, ALIGN_LEFT, "%s",
                   bottleneck_title(json_string(point, "summary.bottleneck", "")));
    }
    table_print(&table, stream);
}

static void bar_add(Table *table, double rate, double rate_per_column, const char *remark)
{
    Text bar = {0};
    for (int i = 0; i + 0.5 < rate / rate_per_column; i++)
        text_append(&bar, "#");
    table_cell(table, ALIGN_LEFT, "%s %s%s", text_string(&bar), units_number(rate).text, remark);
    text_free(&bar);
}

/* An estimate has no bar, which would dwarf those that were measured. */
static void estimate_add(Table *table, const Json *row)
{
    Quantity rate = units_number(json_number(row, "images_per_second"));
    table_row(table, STYLE_DIM);
    table_cell(table, ALIGN_LEFT, "%g cores", json_number(row, "workers"));
    if (json_is_true(row, "capped_by_storage"))
        table_cell(table, ALIGN_LEFT, "estimate: %s, as much as was read without decoding",
                   rate.text);
    else
        table_cell(table, ALIGN_LEFT, "estimate: %s (%s to %s)", rate.text,
                   units_number(json_number(row, "low")).text,
                   units_number(json_number(row, "high")).text);
}

static void chart_print(FILE *stream, const Json *sweep)
{
    double most = 0;
    double room = BAR_COLUMNS_MOST;
    double width = console_width(stream);
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        most = fmax(most, json_number(point, "rate.mean"));
        room = fmin(room, width - BAR_COMPANY - (double)strlen(json_string(point, "label", "")));
    }
    Table table = {0};
    table_headings(
        &table, ALIGN_LEFT,
        (const char *const[]){"", wording_is_of_images(sweep) ? "images/s" : "samples/s", NULL});
    size_t index = 0;
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        bool recommended = is_recommended(sweep, index++);
        table_row(&table, recommended ? STYLE_GOOD : STYLE_PLAIN);
        table_cell(&table, ALIGN_LEFT, "%s", json_string(point, "label", ""));
        bar_add(&table, json_number(point, "rate.mean"), most / fmax(room, BAR_COLUMNS_LEAST),
                recommended ? "  <- recommended" : "");
    }
    JSON_FOR_EACH (row, json_get(sweep, "extrapolation"))
        estimate_add(&table, row);
    table_print(&table, stream);
}

static void paste_print(FILE *stream, const Json *paste)
{
    if (json_length(json_get(paste, "lines")) == 0)
        return;
    console_blank(stream);
    console_wrap(stream, STYLE_BOLD, 0, "To paste (the memory is the loader's alone):");
    JSON_FOR_EACH (line, json_get(paste, "lines"))
        console_field(stream, json_string(line, "for", ""), "%s", json_string(line, "text", ""));
}

void terminal_print_sweep(FILE *stream, const Json *sweep)
{
    terminal_print_opening(stream, sweep);
    if (json_is_true(sweep, "partial"))
        console_wrap(stream, STYLE_WARN, 0,
                     "%zu of %g settings have run. The same command with --resume and the saved "
                     "result goes on from here.",
                     json_length(json_get(sweep, "points")), json_number(sweep, "planned_points"));
    console_blank(stream);
    terminal_print_subject(stream, sweep);
    console_blank(stream);
    points_print(stream, sweep);
    console_blank(stream);
    chart_print(stream, sweep);
    terminal_print_sentences(stream, STYLE_DIM, json_get(sweep, "notes"));
    paste_print(stream, json_get(sweep, "paste"));
}

void sweep_to_csv(const Json *sweep, Text *csv)
{
    static const char *const fields[][2] = {
        {"images_per_second", "rate.mean"},
        {"low", "rate.low"},
        {"high", "rate.high"},
        {"repeats", "rate.count"},
        {"speed_up", "speed_up"},
        {"efficiency", "efficiency"},
        {"bytes_per_second", "bytes_per_second"},
        {"cpu_ms_per_image", "summary.cpu_ms_per_image"},
        {"batch_wait_p95_seconds", "batch_wait_p95_seconds"},
        {"peak_rss_bytes", "summary.peak_rss_bytes"},
        {"cache_hit_ratio", "summary.cache_hit_ratio"},
        {"accelerator_utilization", "summary.accelerator_utilization"},
        {"cost_per_1k_images", "summary.cost_per_1k_images"},
    };
    csv_put_text(csv, "sweep_point");
    JSON_FOR_EACH (axis, json_get(sweep, "axes"))
        csv_put_text(csv, json_string(axis, "key", ""));
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        csv_put_text(csv, fields[i][0]);
    csv_put_text(csv, "bottleneck");
    csv_put_text(csv, "recommended");
    csv_end_line(csv);
    size_t index = 0;
    JSON_FOR_EACH (point, json_get(sweep, "points")) {
        csv_put_number(csv, (double)index);
        const Json *typed = json_first(json_get(point, "typed"));
        JSON_FOR_EACH (value, json_get(point, "settings")) {
            if (json_type(value) == JSON_NUMBER)
                csv_put_number(csv, json_number(value, ""));
            else
                csv_put_text(csv, json_string(typed, "", ""));
            typed = json_next(typed);
        }
        for (size_t i = 0; i < COUNT_OF(fields); i++)
            csv_put_number(csv, json_number(point, fields[i][1]));
        csv_put_text(csv, json_string(point, "summary.bottleneck", ""));
        csv_put_number(csv, is_recommended(sweep, index++));
        csv_end_line(csv);
    }
}
