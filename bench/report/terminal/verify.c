#include "report/terminal/verify.h"

#include "base/array.h"
#include "base/units.h"
#include "console/console.h"
#include "format/format.h"
#include "report/terminal/prose.h"
#include "report/terminal/run.h"
#include "report/terminal/wording.h"

#include <math.h>

/* With no sound record the cause is nearly always one: a wrong key or stage. */
enum { HOPELESS_ROWS_MOST = 10 };

static void messages_print(FILE *stream, const char *title, const Json *list, bool unsupported,
                           double total, size_t most)
{
    if (!(total > 0))
        return;
    console_line(stream, unsupported ? STYLE_WARN : STYLE_BAD, "%s", title);
    size_t rows = 0;
    double listed = 0;
    JSON_FOR_EACH (item, list) {
        if (json_is_true(json_probe(item, "unsupported"), "") != unsupported)
            continue;
        listed++;
        if (rows == most)
            continue;
        console_line(stream, STYLE_PLAIN, "  %s", json_string(item, "message", ""));
        rows++;
    }
    if (total > (double)rows)
        console_line(stream, STYLE_WARN, "  ... and %s more. The result lists %s of the %s.",
                     units_count(total - (double)rows).text, units_count(listed).text,
                     units_count(total).text);
    console_blank(stream);
}

static void faults_print(FILE *stream, const Json *result)
{
    const Json *damage = json_get(result, "damage");
    messages_print(stream, "Damaged records", damage, false, wording_damaged_count(result),
                   json_number(result, "description.records") > 0 ? SIZE_MAX : HOPELESS_ROWS_MOST);
    messages_print(stream, "Records that may be sound, but that feedbench cannot take", damage,
                   true, wording_unsupported_count(result), HOPELESS_ROWS_MOST);
    messages_print(stream, "Differences from the manifest",
                   json_get(result, "manifest.differences"), false,
                   json_number(result, "manifest.difference_count"), SIZE_MAX);
}

static void records_print(FILE *stream, const Json *result)
{
    const Json *summary = json_get(result, "summary");
    const char *checked = "checksummed and decoded";
    if (!json_equals(result, "workload.until", "decode"))
        checked = json_equals(result, "workload.until", "read") ? "not parsed" : "not decoded";
    else if (!format_named(json_string(result, "dataset.format", ""))->checksummed)
        checked = "decoded";
    console_field(stream, "Records", "%s sound (%s), %s damaged; read in %s",
                  units_count(json_number(summary, "images")).text, checked,
                  units_count(wording_damaged_count(result)).text,
                  units_seconds(json_number(summary, "seconds")).text);
    if (wording_unsupported_count(result) > 0)
        console_field(stream, "Not checked", "%s that feedbench cannot take",
                      units_count(wording_unsupported_count(result)).text);
    double lost = json_number(summary, "lost_shards");
    if (lost > 0)
        console_field(stream, "Not checked", "the last %s of %s file%s",
                      units_bytes(json_number(summary, "lost_bytes")).text, units_count(lost).text,
                      units_plural(lost));
}

static void manifest_print(FILE *stream, const Json *manifest)
{
    if (json_type(manifest) != JSON_OBJECT)
        return;
    double checksummed = json_number(manifest, "checksummed_shards");
    if (!json_is_true(manifest, "matches"))
        console_field(stream, "Manifest", "does not match");
    else if (checksummed > 0)
        console_field(stream, "Manifest", "matches%s, by count, size and CRC-32C",
                      json_is_true(manifest, "whole") ? "" : " for the files named");
    else if (json_is_true(manifest, "whole"))
        console_field(stream, "Manifest", "matches in its totals; it has no checksums of files");
    else
        console_field(stream, "Manifest", "not compared: it has only totals for the whole folder");
}

static void chroma_print(FILE *stream, const Json *pictures)
{
    double count = json_number(pictures, "count");
    if (isnan(count))
        return;
    Text text = {0};
    JSON_FOR_EACH (kind, json_get(pictures, "chroma"))
        if (json_number(kind, "") > 0)
            text_format(&text, "%s%s %s", text.length ? ", " : "", json_key(kind),
                        units_percent(json_number(kind, "") / count).text);
    if (json_number(pictures, "progressive") > 0)
        text_format(&text, "; %s progressive",
                    units_percent(json_number(pictures, "progressive") / count).text);
    console_field(stream, "Chroma", "%s", text_string(&text));
    text_free(&text);
}

static void classes_print(FILE *stream, const Json *classes)
{
    if (json_type(classes) != JSON_OBJECT)
        return;
    Text text = {0};
    double count = json_number(classes, "count");
    double unlabelled = json_number(classes, "unlabelled");
    if (count > 0)
        text_format(&text, "%s, labelled %.0f to %.0f", units_count(count).text,
                    json_number(classes, "least_label"), json_number(classes, "greatest_label"));
    else
        text_append(&text, count == 0 ? "none" : "not counted: labels are negative or very large");
    if (count != 0 && unlabelled > 0)
        text_format(&text, "; no label on %s record%s", units_count(unlabelled).text,
                    units_plural(unlabelled));
    console_field(stream, "Classes", "%s", text_string(&text));
    text_free(&text);
}

static void balance_print(FILE *stream, const Json *shards)
{
    if (json_number(shards, "count") > 1)
        console_field(stream, "File balance", "the largest is %.2f times the mean; %s empty",
                      json_number(shards, "imbalance"),
                      units_count(json_number(shards, "empty")).text);
}

static void spreads_print(FILE *stream, const Json *description)
{
    static const char *const columns[] = {"min", "p5", "p50", "p95", "max", "mean"};
    static const struct {
        const char *label;
        const char *path;
        Quantity (*format)(double);
    } rows[] = {
        {"Record size", "record_bytes", units_bytes},
        {"Width", "pictures.width", units_count},
        {"Height", "pictures.height", units_count},
        {"Aspect", "pictures.aspect", units_number},
        {"JPEG quality", "pictures.quality", units_count},
        {"Class records", "classes.records", units_count},
        {"File records", "shards.records", units_count},
        {"File size", "shards.bytes", units_bytes},
    };
    console_blank(stream);
    console_print(stream, STYLE_DIM, "  %-14s", "");
    for (size_t column = 0; column < COUNT_OF(columns); column++)
        console_print(stream, STYLE_DIM, " %9s", columns[column]);
    console_blank(stream);
    for (size_t row = 0; row < COUNT_OF(rows); row++) {
        const Json *values = json_get(description, rows[row].path);
        if (json_type(values) != JSON_OBJECT)
            continue;
        console_print(stream, STYLE_PLAIN, "  %-14s", rows[row].label);
        for (size_t column = 0; column < COUNT_OF(columns); column++)
            console_print(stream, STYLE_PLAIN, " %9s",
                          rows[row].format(json_number(values, columns[column])).text);
        console_blank(stream);
    }
}

void terminal_print_verify(FILE *stream, const Json *result)
{
    const Json *description = json_get(result, "description");
    terminal_print_opening(stream, result);
    console_blank(stream);
    faults_print(stream, result);
    Text dataset = {0};
    terminal_describe_dataset(result, &dataset);
    terminal_flush_field(stream, "Dataset", &dataset);
    records_print(stream, result);
    manifest_print(stream, json_get(result, "manifest"));
    if (json_number(description, "records") > 0) {
        chroma_print(stream, json_get(description, "pictures"));
        classes_print(stream, json_get(description, "classes"));
        balance_print(stream, json_get(description, "shards"));
        spreads_print(stream, description);
    }
    console_blank(stream);
}
