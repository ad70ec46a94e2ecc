#include "advice/documents.h"
#include "base/array.h"
#include "base/file.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "console/console.h"
#include "model/result.h"
#include "report/page/page.h"
#include "study/compare.h"
#include "study/history.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef enum { REPORT_AUTO, REPORT_HTML, REPORT_MARKDOWN, REPORT_CSV } ReportFormat;

typedef struct {
    char output[PATH_MAX];
    ReportFormat format;
    bool redact;
    TraceSettings traces;
    AdviceSettings advice;
} ReportOptions;

static const Option options_table[] = {
    {"output", 'o', .type = OPTION_TEXT, OPTION_FIELD(ReportOptions, output),
     .initial = "report.html", .value_name = "FILE|-",
     .help = "Where the report goes; - is standard output"},
    {"as", .type = OPTION_CHOICE, OPTION_FIELD(ReportOptions, format), .initial = "auto",
     OPTION_WORDS("auto", "html", "markdown", "csv"),
     .help = "The report's format; auto goes by the extension: .html, .md or .csv"},
    {"redact", .type = OPTION_SWITCH, OPTION_FIELD(ReportOptions, redact),
     .help = "Replace the names of hosts, users and paths, for a report that goes outside"},
};

static const OptionGroup report_options = {"Output", options_table, COUNT_OF(options_table)};

typedef struct {
    const char *extensions[2];
    const char *signature;
    bool (*write)(const Report *report, Text *text, Error *error);
} ReportWriter;

static const ReportWriter writers[] = {
    [REPORT_HTML] = {{".html", ".htm"}, PAGE_SIGNATURE, page_write},
    [REPORT_MARKDOWN] = {{".md", ".markdown"}, MARKDOWN_SIGNATURE, page_write_markdown},
    [REPORT_CSV] = {{".csv"}, CSV_SIGNATURE, page_write_csv},
};

static const ReportWriter *writer_of_name(const char *path)
{
    const char *extension = strrchr(path_name(path), '.');
    for (const ReportWriter *writer = &writers[REPORT_HTML];
         extension && writer < writers + COUNT_OF(writers); writer++) {
        for (size_t i = 0; i < COUNT_OF(writer->extensions); i++) {
            if (writer->extensions[i] && strcasecmp(extension, writer->extensions[i]) == 0)
                return writer;
        }
    }
    return NULL;
}

static const ReportWriter *writer_choose(const ReportOptions *options, Error *error)
{
    const ReportWriter *writer = options->format == REPORT_AUTO ? writer_of_name(options->output)
                                                                : &writers[options->format];
    if (writer)
        return writer;
    error_record(error, ERROR_USAGE, 0,
                 "-o %s: cannot tell the format; end the name with .html, .md or .csv, or add "
                 "--as html, markdown or csv",
                 options->output);
    return NULL;
}

/* A file's own name, unless another's is the same. Traces, which have no one path, have none. */
static const char *document_name(const Json *documents, const Json *document)
{
    const char *path = json_string(document, "path", NULL);
    JSON_FOR_EACH (other, path ? documents : NULL) {
        if (other != document &&
            strcmp(path_name(json_string(other, "path", "")), path_name(path)) == 0)
            return path;
    }
    return path ? path_name(path) : NULL;
}

static const char *document_date(const ReportDocument *document)
{
    return json_string(document->json, "started", "");
}

static int documents_order(const void *one, const void *other)
{
    const ReportDocument *pair[] = {one, other};
    int order = strcmp(document_date(pair[0]), document_date(pair[1]));
    return order
               ? order
               : strverscmp(pair[0]->name ? pair[0]->name : "", pair[1]->name ? pair[1]->name : "");
}

/* A folder, or what a shell makes of one: results of three days or more. Otherwise the first that
 * was named is the one to hold the others against. */
static bool goes_by_date(const Invocation *invocation, const Json *loaded)
{
    struct stat status;
    for (size_t i = 0; i < invocation->operand_count; i++) {
        if (stat(invocation->operands[i], &status) == 0 && S_ISDIR(status.st_mode))
            return true;
    }
    char days[3][sizeof "2026-01-31"] = {0};
    size_t count = 0;
    for (const Json *each = json_first(loaded); each && count < 3; each = json_next(each)) {
        snprintf(days[count], sizeof *days, "%s", json_string(each, "started", ""));
        count += count == 0 ||
                 (strcmp(days[count], days[0]) != 0 && strcmp(days[count], days[count - 1]) != 0);
    }
    return count == 3;
}

/* A comparison of the documents that can be compared, their history, or NULL for neither. */
static Json *documents_compare(const ReportDocument *documents, size_t count, bool by_date)
{
    const Json **results = calloc(count + 1, sizeof(Json *));
    const char **names = calloc(count + 1, sizeof *names);
    size_t kept = 0;
    for (size_t i = 0; results && names && i < count; i++) {
        results[kept] = documents[i].json;
        names[kept] = documents[i].name;
        kept += compare_check(documents[i].json, &(Error){0});
    }
    Json *compared = NULL;
    if (by_date) {
        compared = history_compare(results, names, kept);
    } else if (kept > 1) {
        compared = result_start("compare", NULL);
        compare_fill(compared, results, names, kept);
    }
    free(results);
    free(names);
    return compared;
}

static bool report_write(const ReportWriter *writer, const Json *loaded, bool by_date, Text *text,
                         Text *answer, Error *error)
{
    ReportDocument *documents = calloc(json_length(loaded) + 1, sizeof *documents);
    if (!documents)
        return error_no_memory(error);
    size_t count = 0;
    JSON_FOR_EACH (document, loaded)
        documents[count++] = (ReportDocument){document_name(loaded, document), document};
    if (by_date)
        qsort(documents, count, sizeof *documents, documents_order);
    Json *compared = documents_compare(documents, count, by_date);
    Report report = {documents, count, by_date ? NULL : compared, by_date ? compared : NULL};
    bool written = writer->write(&report, text, error);
    page_describe_answer(&report, answer);
    json_free(compared);
    free(documents);
    return written;
}

/* As in `feedbench report run.json run.html`. */
static bool operands_check_no_output(const Invocation *invocation, Error *error)
{
    for (size_t i = 0; i < invocation->operand_count; i++) {
        const char *path = invocation->operands[i];
        if (writer_of_name(path) && access(path, F_OK) != 0)
            return error_set(error, ERROR_USAGE,
                             "%s does not exist; to write the report there, put -o before it",
                             path);
    }
    return true;
}

static bool report_execute(const Invocation *invocation, Error *error)
{
    const ReportOptions *options = invocation->options;
    if (!operands_check_no_output(invocation, error) ||
        !operands_check_no_dataset(invocation, error))
        return false;
    bool to_stdout = output_is_stdout(options->output);
    const ReportWriter *writer = writer_choose(options, error);
    if (!writer || (!to_stdout && !output_check_file(options->output, writer->signature, error)))
        return false;
    Json *loaded = advice_load(invocation->operands, invocation->operand_count, &options->traces,
                               &options->advice, invocation->command_line, error);
    Text text = {0};
    Text answer = {0};
    if (loaded && (!options->redact || page_redact(loaded, error)) &&
        report_write(writer, loaded, goes_by_date(invocation, loaded), &text, &answer, error)) {
        if (to_stdout) {
            fputs(text_string(&text), stdout);
        } else if (output_write_file(options->output, writer->signature, &text, error)) {
            /* A report that went to a device or a pipe may have gone to standard output. */
            if (output_is_kept(options->output))
                console_wrap(stdout, STYLE_BOLD, 0, "%s", text_string(&answer));
            output_announce("Report", options->output);
        }
    }
    text_free(&text);
    text_free(&answer);
    json_free(loaded);
    return error->kind == ERROR_NONE;
}

const Command report_command = {
    .name = "report",
    .operands = "FILE...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Draw results or traces as one self-contained page",
    .description = "Writes one HTML file that works offline, or Markdown or CSV. A FILE is a "
                   "result of any command, a trace of a real job, or a folder of either. Several "
                   "results are compared with the first, and those of a folder are drawn by date. "
                   "All the traces make one job.",
    .examples =
        (const char *const[]){
            "feedbench report results/run-20260114-093000.json -o run.html",
            "feedbench report old-nas.json new-nas.json -o both.md",
            "feedbench report results/ -o trend.html",
            "feedbench report qualify.json --redact -o for-the-vendor.md",
            "feedbench report darshan-logs/ -o job.html",
            NULL,
        },
    .main_flags = MAIN_FLAGS("output", "as", "redact", "dataset"),
    .sections =
        (const OptionSection[]){
            {&report_options, 0},
            {&trace_options, offsetof(ReportOptions, traces)},
            {&advice_options, offsetof(ReportOptions, advice)},
            {0},
        },
    .options_bytes = sizeof(ReportOptions),
    .execute = report_execute,
};
