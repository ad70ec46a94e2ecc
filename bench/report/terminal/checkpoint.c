#include "base/units.h"
#include "report/terminal/prose.h"
#include "report/terminal/study.h"
#include "report/terminal/table.h"

#include <math.h>

static void setup_print(FILE *stream, const Json *result)
{
    const Json *mount = json_get(result, "hosts.0.mounts.0");
    Text text = {0};
    text_append(&text, json_string(result, "folder", ""));
    if (mount)
        text_format(&text, ", on %s (%s)", json_string(mount, "filesystem", ""),
                    json_string(mount, "source", ""));
    terminal_flush_field(stream, "Folder", &text);

    double writers = json_number(result, "summary.writers");
    double hosts = (double)json_length(json_get(result, "hosts"));
    text_append(&text, units_bytes(json_number(result, "summary.bytes")).text);
    if (json_string(result, "checkpoint.model", NULL))
        text_format(&text, " of %s", json_string(result, "checkpoint.model", ""));
    text_format(&text, ", from %s writer%s on %s host%s; pattern %s", units_count(writers).text,
                units_plural(writers), units_count(hosts).text, units_plural(hosts),
                json_string(result, "checkpoint.pattern", ""));
    terminal_flush_field(stream, "Checkpoint", &text);
}

/* Leaves TEXT empty where there was none. */
static void spread_describe(const Json *summary, Text *text)
{
    if (isnan(json_number(summary, "seconds")))
        return;
    text_format(text, "%s at %s", units_seconds(json_number(summary, "seconds")).text,
                units_bandwidth(json_number(summary, "bytes_per_second")).text);
    if (json_number(summary, "least_seconds") < json_number(summary, "greatest_seconds"))
        text_format(text, " (%s to %s)", units_seconds(json_number(summary, "least_seconds")).text,
                    units_seconds(json_number(summary, "greatest_seconds")).text);
}

static void summary_print(FILE *stream, const Json *result)
{
    Text text = {0};
    spread_describe(json_get(result, "summary.save"), &text);
    terminal_flush_field(stream, "Save", &text);
    spread_describe(json_get(result, "summary.restore"), &text);
    double hit_ratio = json_number(result, "summary.restore.cache_hit_ratio");
    if (text.length > 0 && isnan(hit_ratio))
        text_append(&text, "; what a cache served is unknown");
    else if (text.length > 0)
        text_format(&text, "; the page cache served %s", units_percent(hit_ratio).text);
    if (text.length > 0 && !json_is_true(result, "partial"))
        text_append(&text, "; every byte was right");
    terminal_flush_field(stream, "Restore", &text);
}

static void rows_add(Table *table, const Json *transfers, const char *noun, bool with_hosts)
{
    size_t number = 0;
    JSON_FOR_EACH (transfer, transfers) {
        bool flattered = json_is_true(transfer, "flattered");
        table_row(table, flattered ? STYLE_WARN : STYLE_PLAIN);
        table_cell(table, ALIGN_LEFT, "%s %zu", noun, ++number);
        table_cell(table, ALIGN_RIGHT, "%s", units_seconds(json_number(transfer, "seconds")).text);
        table_cell(table, ALIGN_RIGHT, "%s",
                   units_bandwidth(json_number(transfer, "bytes_per_second")).text);
        table_cell(table, ALIGN_RIGHT, "%s",
                   units_seconds(json_number(transfer, "median_writer_seconds")).text);
        table_cell(table, ALIGN_RIGHT, "%s, number %g%s%s",
                   units_seconds(json_number(transfer, "slowest.seconds")).text,
                   json_number(transfer, "slowest.writer"), with_hosts ? " on " : "",
                   with_hosts ? json_string(transfer, "slowest.host", "") : "");
        if (flattered)
            table_cell(table, ALIGN_LEFT, "flattered by a write cache; left out");
    }
}

void terminal_print_checkpoint(FILE *stream, const Json *result)
{
    terminal_print_opening(stream, result);
    console_blank(stream);
    setup_print(stream, result);
    summary_print(stream, result);
    console_blank(stream);
    Table table = {.key_columns = 1};
    table_headings(
        &table, ALIGN_RIGHT,
        (const char *const[]){"", "time", "speed", "median writer", "slowest writer", "", NULL});
    bool with_hosts = json_length(json_get(result, "hosts")) > 1;
    rows_add(&table, json_get(result, "saves"), "Save", with_hosts);
    rows_add(&table, json_get(result, "restores"), "Restore", with_hosts);
    table_print(&table, stream);
}
