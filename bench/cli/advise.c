#include "advice/documents.h"
#include "base/array.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "console/console.h"
#include "model/result.h"
#include "report/findings/findings.h"
#include "report/findings/job.h"
#include "report/terminal/prose.h"

#include <string.h>

typedef struct {
    OutputOptions output;
    char workload[PATH_MAX];
} AdviseFiles;

typedef struct {
    AdviseFiles files;
    TraceSettings traces;
    AdviceSettings advice;
} AdviseOptions;

static const Option file_options[] = {
    {"json", .type = OPTION_TEXT, OPTION_FIELD(AdviseFiles, output.json), .value_name = "FILE|-",
     .help = "Also write the advice as JSON"},
    {"write-workload", .type = OPTION_TEXT, OPTION_FIELD(AdviseFiles, workload),
     .value_name = "FILE", .help = "Write a workload that repeats the traced job's I/O"},
};

/* Advice may replace advice, but never a measurement. */
static bool json_destination_check(const AdviseFiles *files, Error *error)
{
    const char *path = files->output.json;
    if (!output_check_workload_name(&files->output, files->workload, error) ||
        !output_check(&files->output, error))
        return false;
    if (!*path || output_stream(&files->output) != stdout ||
        output_check_file(path, NULL, &(Error){0}))
        return true;
    Json *earlier = result_load(path, error);
    bool is_advice = json_equals(earlier, "kind", "advice");
    json_free(earlier);
    return is_advice || error_set(error, ERROR_USAGE,
                                  "%s holds a measurement, which advice will not overwrite; choose "
                                  "another name",
                                  path);
}

static void document_print(FILE *stream, const Json *document)
{
    terminal_print_opening(stream, document);
    if (json_get(document, "job")) {
        job_view_print(stream, document);
    } else {
        console_wrap(stream, STYLE_DIM, 0, "%s", json_string(document, "path", ""));
        console_wrap(stream, STYLE_DIM, 0, "%s", json_string(document, "command_line", ""));
    }
    console_blank(stream);
    if (json_equals(document, "kind", "verify") || json_equals(document, "kind", "compare"))
        console_wrap(stream, STYLE_PLAIN, 0,
                     "No rule judges a result of `%s`; `feedbench report` shows it.",
                     json_string(document, "kind", ""));
    else
        findings_print_all(stream, document);
}

/* Traces come after the results, so they win over saved advice. */
static const Json *job_document_find(const Json *documents)
{
    const Json *found = NULL;
    JSON_FOR_EACH (document, documents) {
        if (json_get(document, "job"))
            found = document;
    }
    return found;
}

static void findings_merge(Json *findings, const Json *documents)
{
    for (size_t i = 0; i < FINDING_RANK_COUNT; i++) {
        JSON_FOR_EACH (document, documents) {
            JSON_FOR_EACH (finding, json_get(document, "findings")) {
                if (finding_rank(finding) == i)
                    json_put_string(json_put(findings, NULL, json_copy(finding)), "source",
                                    json_string(document, "path", NULL));
            }
        }
    }
}

static bool advice_save(const Json *documents, const Invocation *invocation, Error *error)
{
    const AdviseOptions *options = invocation->options;
    const Json *traced = job_document_find(documents);
    const Json *only = json_length(documents) == 1 ? json_first(documents) : NULL;
    Json *advice = result_start("advice", invocation->command_line);
    json_put_copy(advice, "summary", traced ? traced : only, "summary");
    findings_merge(json_put_array(advice, "findings"), documents);
    Json *inputs = json_put_array(advice, "inputs");
    JSON_FOR_EACH (document, documents) {
        Json *input = json_put_object(inputs, NULL);
        json_put_string(input, "path", json_string(document, "path", NULL));
        json_put_string(input, "kind", json_string(document, "kind", NULL));
        json_put_copy(input, "summary", document, "summary");
    }
    if (traced)
        json_put_copy(advice, "job", traced, "job");
    bool saved = output_save(&options->files.output, advice, error);
    json_free(advice);
    return saved;
}

static void workload_explain(FILE *stream, const char *path, const Json *unknowns)
{
    Text word = {0};
    text_append_shell_word(&word, path);
    if (output_is_kept(path)) {
        console_blank(stream);
        console_wrap(stream, STYLE_BOLD, 0,
                     "Wrote the workload %s. To repeat the job's I/O:", path);
        console_line(stream, STYLE_PLAIN, "  feedbench generate DIR -w %s", text_string(&word));
        console_line(stream, STYLE_PLAIN, "  feedbench run DIR -w %s", text_string(&word));
    }
    text_free(&word);
    terminal_print_list(stream, "What the trace could not tell:", unknowns);
}

static bool workload_save(const Json *workload, const char *path, Error *error)
{
    Text text = {0};
    json_print(workload, true, &text);
    bool saved = output_write_workload(path, &text, error);
    text_free(&text);
    return saved;
}

static bool workload_derive(const Json *documents, const char *path, Json *unknowns, Error *error)
{
    const Json *traced = job_document_find(documents);
    if (!traced)
        return error_set(error, ERROR_USAGE,
                         "--write-workload needs traces; a result already serves as a workload, "
                         "with -w RESULT.json");
    Json *workload = trace_workload(traced, unknowns, error);
    bool saved = workload && workload_save(workload, path, error);
    json_free(workload);
    return saved;
}

static bool advise_execute(const Invocation *invocation, Error *error)
{
    const AdviseOptions *options = invocation->options;
    const AdviseFiles *files = &options->files;
    if (!json_destination_check(files, error) || !operands_check_no_dataset(invocation, error))
        return false;
    Json *documents = advice_load(invocation->operands, invocation->operand_count, &options->traces,
                                  &options->advice, invocation->command_line, error);
    Json *unknowns = json_new_array();
    bool done = documents && (!files->workload[0] ||
                              workload_derive(documents, files->workload, unknowns, error));
    if (done) {
        sigset_t signals = output_hold_sigpipe();
        FILE *stream = output_stream(&files->output);
        JSON_FOR_EACH (document, documents) {
            document_print(stream, document);
            if (json_next(document))
                console_blank(stream);
        }
        if (files->workload[0])
            workload_explain(stream, files->workload, unknowns);
        done = !files->output.json[0] || advice_save(documents, invocation, error);
        output_release_sigpipe(&signals);
    }
    json_free(unknowns);
    json_free(documents);
    return done;
}

const Command advise_command = {
    .name = "advise",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Findings and fixes, from results or from traces of real training jobs",
    .description = "Says what limits a run or a real training job, and what to change: the flags "
                   "that test it, and the tf.data, DataLoader or mount option that applies it. A "
                   "PATH is a result, a trace from Darshan, DFTracer or strace, or a folder of "
                   "them. All the traces are taken as one job.",
    .examples =
        (const char *const[]){
            "feedbench advise results/run-20250301-120000.json",
            "feedbench advise darshan-logs/ --dataset /data/train",
            "feedbench advise job.strace --write-workload job.json",
            NULL,
        },
    .main_flags = MAIN_FLAGS("dataset", "exclude", "write-workload", "json"),
    .sections =
        (const OptionSection[]){
            {&(const OptionGroup){"Output", file_options, COUNT_OF(file_options)},
             offsetof(AdviseOptions, files)},
            {&trace_options, offsetof(AdviseOptions, traces)},
            {&advice_options, offsetof(AdviseOptions, advice)},
            {0},
        },
    .options_bytes = sizeof(AdviseOptions),
    .execute = advise_execute,
};
