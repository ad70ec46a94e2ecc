/* Documents as CSV: a row for each thing that was measured, in bytes and seconds. */
#include "report/page/page.h"

#include "base/array.h"
#include "report/terminal/csv.h"

#include <math.h>
#include <stdio.h>

/* A title is also the member's name, in the row's item or its summary. */
static const struct {
    const char *title;
    const char *other_path;
} columns[] = {
    {"images_per_second", NULL},
    {"rate_mean", "rate.mean"},
    {"rate_low", "rate.low"},
    {"rate_high", "rate.high"},
    {"bytes_per_second", "job.time.bytes_per_second"},
    {"images", NULL},
    {"bytes", NULL},
    {"seconds", "job.seconds"},
    {"cache_hit_ratio", NULL},
    {"fetched_bytes", NULL},
    {"cpu_ms_per_image", NULL},
    {"cores_used", NULL},
    {"peak_rss_bytes", NULL},
    {"accelerator_utilization", NULL},
    {"cost_per_1k_images", NULL},
    {"skipped", NULL},
    {"files", NULL},
    {"opens", "storage.opens"},
    {"reads", "storage.reads"},
    {"ratio", NULL},
    {"ratio_low", "low"},
    {"ratio_high", "high"},
    {"bottleneck", NULL},
    {"verdict", NULL},
    {"status", NULL},
    {"needed", NULL},
    {"measured", NULL},
    {"unit", NULL},
};

/* The lists whose items get rows, and the member that names an item; else its place does. */
static const struct {
    const char *scope;
    const char *path;
    const char *name;
} lists[] = {
    {"epoch", "epochs", NULL},
    {"repeat", "repeats.summaries", NULL},
    {"host", "hosts", "name"},
    {"point", "points", "label"},
    {"measurement", "measurements", "title"},
    {"point", "read_grid", "label"},
    {"check", "checks", "title"},
    {"save", "saves", NULL},
    {"restore", "restores", NULL},
    {"input", "inputs", "path"},
    {"comparison", "comparisons", "path"},
    {"process", "job.processes", "name"},
};

static bool cell_try(Text *csv, const Json *value)
{
    if (json_type(value) == JSON_STRING)
        csv_put_text(csv, json_string(value, "", NULL));
    else if (json_type(value) == JSON_NUMBER)
        csv_put_number(csv, json_number(value, ""));
    else
        return false;
    return true;
}

/* An item's own figure is better than its summary's, but a whole study's is about something else.
 */
static void cell_write(Text *csv, const Json *item, const char *title, const char *other_path)
{
    const Json *own = json_probe(item, title);
    const Json *summarised = json_probe(json_probe(item, "summary"), title);
    bool is_document = json_probe(item, "kind") != NULL;
    if (!cell_try(csv, is_document ? summarised : own) &&
        !cell_try(csv, is_document ? own : summarised) &&
        !(other_path && cell_try(csv, json_probe(item, other_path))))
        csv_put_number(csv, NAN);
}

static void row_write(Text *csv, const ReportDocument *document, const char *scope,
                      const char *name, const Json *item)
{
    csv_put_text(csv, document->name);
    csv_put_text(csv, json_string(document->json, "kind", NULL));
    csv_put_text(csv, scope);
    csv_put_text(csv, name);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        cell_write(csv, item, columns[i].title, columns[i].other_path);
    csv_put_text(csv, json_string(json_probe(item, "started"), "",
                                  json_string(document->json, "started", NULL)));
    csv_end_line(csv);
}

static void document_write(Text *csv, const ReportDocument *document)
{
    row_write(csv, document, "total", json_string(document->json, "workload.name", NULL),
              document->json);
    for (size_t i = 0; i < COUNT_OF(lists); i++) {
        size_t count = 0;
        JSON_FOR_EACH (item, json_get(document->json, lists[i].path)) {
            char place[24];
            snprintf(place, sizeof place, "%zu", ++count);
            row_write(csv, document, lists[i].scope,
                      lists[i].name ? json_string(item, lists[i].name, place) : place, item);
        }
    }
}

bool page_write_csv(const Report *report, Text *text, Error *error)
{
    static const char *const titles[] = {"feedbench_result", "kind", "scope", "name"};
    for (size_t i = 0; i < COUNT_OF(titles); i++)
        csv_put_text(text, titles[i]);
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        csv_put_text(text, columns[i].title);
    csv_put_text(text, "date");
    csv_end_line(text);
    for (size_t i = 0; i < report->count; i++)
        document_write(text, &report->documents[i]);
    return !text->failed || error_no_memory(error);
}
