#include "report/findings/job.h"

#include "base/units.h"
#include "report/terminal/prose.h"
#include "report/terminal/wording.h"

#include <math.h>
#include <string.h>

enum { WARNINGS_MOST = 20, PROCESS_ROWS_MOST = 8 };

#define EVEN_SPREAD 0.01

static const char *separator(const Text *text)
{
    return text->length ? "; " : "";
}

static void warnings_print(const Json *job)
{
    const Json *warnings = json_get(job, "warnings");
    size_t shown = 0;
    JSON_FOR_EACH (warning, warnings) {
        if (shown++ == WARNINGS_MOST) {
            console_warn("and %zu more, which --json lists", json_length(warnings) - WARNINGS_MOST);
            break;
        }
        console_warn("%s", json_string(warning, "message", ""));
    }
}

static void title_print(FILE *stream, const Json *job)
{
    const char *name = json_equals(job, "framework", "tensorflow") ? "TensorFlow" : "traced";
    double sources = (double)json_length(json_get(job, "sources"));
    Text formats = {0};
    JSON_FOR_EACH (source, json_get(job, "sources")) {
        const char *format = json_string(source, "format", "");
        if (!strstr(text_string(&formats), format))
            text_format(&formats, "%s%s", formats.length ? ", " : "", format);
    }
    console_wrap(stream, STYLE_DIM, 0, "A %s job, from %s trace%s (%s)",
                 json_equals(job, "framework", "pytorch") ? "PyTorch" : name,
                 units_count(sources).text, units_plural(sources), text_string(&formats));
    text_free(&formats);
    if (json_is_true(job, "incomplete"))
        console_wrap(stream, STYLE_WARN, 0, "The trace is incomplete: totals may be low.");
    console_blank(stream);
}

static void dataset_print(FILE *stream, const Json *document)
{
    const Json *dataset = json_get(document, "job.dataset");
    double files = json_number(document, "summary.files");
    if (files > 0) {
        const char *folder = json_string(dataset, "folder", "");
        console_field(stream, "Dataset", "%s file%s%s%s, %s in all; the median is %s",
                      units_count(files).text, units_plural(files), *folder ? " in " : "", folder,
                      units_bytes(json_number(dataset, "bytes")).text,
                      units_bytes(json_number(dataset, "file_bytes.median")).text);
    } else {
        console_field(stream, "Dataset", "none found");
    }
    console_field(stream, "Chosen how", "%s", json_string(dataset, "how", ""));
    Text text = {0};
    JSON_FOR_EACH (group, json_get(document, "job.classes")) {
        double count = json_number(group, "files");
        double bytes = json_number(group, "bytes") + json_number(group, "written_bytes");
        if (count > 0 && strcmp(json_key(group), "dataset") != 0)
            text_format(&text, "%s%s: %s file%s, %s", separator(&text), json_key(group),
                        units_count(count).text, units_plural(count), units_bytes(bytes).text);
    }
    terminal_flush_field(stream, "Set aside", &text);
}

static void totals_print(FILE *stream, const Json *document)
{
    const Json *job = json_get(document, "job");
    Text text = {0};
    text_format(&text, "%s in %s reads", units_bytes(json_number(document, "summary.bytes")).text,
                units_count(json_number(document, "summary.reads")).text);
    if (json_number(document, "summary.opens") > 0)
        text_format(&text, " and %s opens",
                    units_count(json_number(document, "summary.opens")).text);
    if (json_number(job, "time.bytes_per_second") > 0)
        text_format(&text, ", over %s (%s)",
                    units_seconds(json_number(job, "time.reading_seconds")).text,
                    units_byte_rate(json_number(job, "time.bytes_per_second")).text);
    terminal_flush_field(stream, "Read", &text);

    if (json_number(job, "requests.usual_bytes") > 0)
        text_format(&text, "most bytes came in reads of about %s",
                    units_bytes_binary(json_number(job, "requests.usual_bytes")).text);
    text_format(&text, "%sthe mean is %s", separator(&text),
                units_bytes_binary(json_number(job, "requests.mean_bytes")).text);
    if (json_number(job, "requests.empty_reads") > 0)
        text_format(&text, ", not counting %s that returned nothing",
                    units_count(json_number(job, "requests.empty_reads")).text);
    terminal_flush_field(stream, "Requests", &text);

    wording_calls(job, &text);
    terminal_flush_field(stream, "Time in calls", &text);
}

static void passes_print(FILE *stream, const Json *job)
{
    Text text = {0};
    double copies = json_number(job, "evidence.duplicate_reads.copies");
    if (isnan(json_number(job, "epochs")))
        text_format(&text, "unknown; the dataset was read %.3g times",
                    json_number(job, "evidence.duplicate_reads.times_read"));
    else
        text_format(&text, "%.3g", json_number(job, "epochs"));
    if (copies > 1)
        text_format(&text, ", read %s times over", units_count(copies).text);
    terminal_flush_field(stream, "Epochs", &text);

    text_format(&text, "%s within files, %s across them",
                json_string(job, "order.within_files", "unknown"),
                json_string(job, "order.across_files", "unknown"));
    if (json_type(json_get(job, "evidence.reshuffle.reshuffled")) == JSON_BOOL)
        text_format(&text, "; %s in the second epoch",
                    json_is_true(job, "evidence.reshuffle.reshuffled") ? "new" : "the same");
    terminal_flush_field(stream, "Order", &text);
}

static void workers_print(FILE *stream, const Json *document)
{
    const Json *evidence = json_get(document, "job.evidence");
    double processes = json_number(document, "summary.processes");
    double at_once = json_number(evidence, "readers.files_at_once");
    Text text = {0};
    text_format(&text, "%s process%s", units_count(processes).text, processes == 1 ? "" : "es");
    if (json_number(evidence, "readers.concurrent_processes") < processes)
        text_format(&text, ", %s at a time",
                    units_count(json_number(evidence, "readers.concurrent_processes")).text);
    if (json_number(evidence, "readers.threads_per_process") > 1)
        text_format(&text, ", with up to %s threads each",
                    units_count(json_number(evidence, "readers.threads_per_process")).text);
    if (at_once >= processes)
        text_format(&text, "; usually %s file%s being read at once", units_count(at_once).text,
                    units_plural(at_once));
    terminal_flush_field(stream, "Readers", &text);

    if (json_number(evidence, "imbalance.processes") > 1 &&
        json_number(evidence, "imbalance.spread") < EVEN_SPREAD)
        console_field(stream, "Balance", "even");
    else if (json_number(evidence, "imbalance.processes") > 1)
        console_field(stream, "Balance", "from %s to %s for a process",
                      units_bytes(json_number(evidence, "imbalance.least_bytes")).text,
                      units_bytes(json_number(evidence, "imbalance.greatest_bytes")).text);
    if (json_number(evidence, "checkpoints.count") > 0)
        console_field(stream, "Checkpoints", "%s, of %s in all, written in %s",
                      units_count(json_number(evidence, "checkpoints.count")).text,
                      units_bytes(json_number(evidence, "checkpoints.written_bytes")).text,
                      units_seconds(json_number(evidence, "checkpoints.seconds")).text);
}

static void processes_print(FILE *stream, const Json *job)
{
    const Json *processes = json_get(job, "processes");
    if (json_length(processes) < 2)
        return;
    console_blank(stream);
    console_line(stream, STYLE_DIM, "  %9s %10s %10s %10s  %s", "files", "reads", "bytes",
                 "read time", "process");
    size_t shown = 0;
    JSON_FOR_EACH (process, processes) {
        if (shown++ == PROCESS_ROWS_MOST) {
            console_line(stream, STYLE_DIM, "  and %s more; `feedbench report` draws them",
                         units_count((double)(json_length(processes) - PROCESS_ROWS_MOST) +
                                     fmax(json_number(job, "processes_omitted"), 0))
                             .text);
            break;
        }
        console_line(stream, STYLE_PLAIN, "  %9s %10s %10s %10s  %s",
                     units_count(json_number(process, "files")).text,
                     units_count(json_number(process, "reads")).text,
                     units_bytes(json_number(process, "bytes")).text,
                     units_percent(wording_process_share(job, process, "read_seconds")).text,
                     json_string(process, "name", ""));
    }
}

void job_view_print(FILE *stream, const Json *document)
{
    const Json *job = json_get(document, "job");
    warnings_print(job);
    title_print(stream, job);
    dataset_print(stream, document);
    if (!(json_number(document, "summary.files") > 0))
        return;
    totals_print(stream, document);
    passes_print(stream, job);
    workers_print(stream, document);
    processes_print(stream, job);
}
