#include "verify/verify.h"
#include "base/array.h"
#include "cli/command.h"
#include "cli/operands.h"
#include "cli/output.h"
#include "cli/site.h"
#include "cli/typed.h"
#include "console/console.h"
#include "report/terminal/verify.h"
#include "verify/lookalike.h"

typedef struct {
    char workload_path[PATH_MAX];
    SiteSettings site;
    OutputOptions output;
} VerifyOptions;

static const Option own_options[] = {
    {"write-workload", .type = OPTION_TEXT, OPTION_FIELD(VerifyOptions, workload_path),
     .value_name = "FILE",
     .help = "Write a workload from which `generate` makes a look-alike; it holds only figures"},
};

static const OptionGroup own_group = {"Look-alike", own_options, COUNT_OF(own_options)};

static Json *dataset_check(Job *job, const Invocation *invocation, Error *error)
{
    Workload workload = invocation->workload;
    Invocation lenient = *invocation; /* a shard that cannot be indexed is damage to list */
    lenient.workload.run.on_error = ON_ERROR_SKIP;
    if (workload.run.until == UNTIL_FETCH) {
        error_record(error, ERROR_USAGE, 0,
                     "--until fetch looks at no byte, so it verifies nothing; use --until read");
        return NULL;
    }
    Dataset *dataset = operands_find_dataset(job, &lenient, error);
    if (!dataset)
        return NULL;
    if (format_get(dataset->container.kind)->imageless)
        workload.run.until = MIN(workload.run.until, UNTIL_PARSE);
    if (workload.run.until == UNTIL_DECODE && !invocation_flag(invocation, "until") &&
        verify_finds_no_images(dataset)) {
        console_note("The manifest says that these records are no images, so none is decoded.");
        workload.run.until = UNTIL_PARSE;
    }
    Json *result = verify_dataset(job, dataset, &workload, error);
    dataset_free(dataset);
    return result;
}

static bool lookalike_save(const Json *result, const VerifyOptions *options, Error *error)
{
    const char *path = options->workload_path;
    if (json_is_true(result, "partial") || !(json_number(result, "description.records") > 0)) {
        console_warn("%s was not written: there is no whole description to put in it", path);
        return true;
    }
    Text text = {0};
    lookalike_print(result, &text);
    bool saved = output_write_workload(path, &text, error);
    if (!saved && !text.failed) /* it took a reading of the whole dataset */
        fprintf(output_stream(&options->output), "The workload, which was not saved:\n%s",
                text_string(&text));
    text_free(&text);
    if (saved && output_is_kept(path)) {
        text_append_shell_word(&text, path);
        console_note("Workload saved; `feedbench generate DIR -w %s` makes the look-alike",
                     text_string(&text));
        text_free(&text);
    }
    return saved;
}

static bool result_deliver(const Json *result, const VerifyOptions *options, Error *error)
{
    sigset_t signals = output_hold_sigpipe();
    terminal_print_verify(output_stream(&options->output), result);
    bool saved = output_save(&options->output, result, error) &&
                 (!options->workload_path[0] || lookalike_save(result, options, error));
    output_release_sigpipe(&signals);
    return saved;
}

static bool verify_execute(const Invocation *invocation, Error *error)
{
    const VerifyOptions *options = invocation->options;
    const char *path = options->workload_path;
    SiteSettings site = options->site;
    site.allow_partial = true;
    Job job;
    if (!output_check_workload_name(&options->output, path, error) ||
        !output_check(&options->output, error) ||
        (*path && !output_check_file(path, LOOKALIKE_SIGNATURE, error)) ||
        !job_open(&job, &site, invocation->command_line, error))
        return false;
    Error verdict = {0};
    Json *result = dataset_check(&job, invocation, &verdict);
    if (!result || result_deliver(result, options, error))
        *error = verdict;
    json_free(result);
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command verify_command = {
    .name = "verify",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Find every damaged record, and describe the dataset",
    .description =
        "Reads and decodes everything. Lists each damaged record by file, index and offset, holds "
        "a generated dataset against its manifest, and describes sizes, dimensions, chroma, "
        "classes and files. The status is 1 if anything is wrong. For records that are not "
        "images, add --until parse or --until read.",
    .examples =
        (const char *const[]){
            "feedbench verify /mnt/nas/data",
            "feedbench verify /mnt/nas/data --split all --json check.json",
            "feedbench verify /mnt/nas/private --write-workload look-alike.json",
            NULL,
        },
    .main_flags = MAIN_FLAGS("until", "split", "image-key", "write-workload", "json"),
    .workload_use = WORKLOAD_TO_READ,
    .sections =
        (const OptionSection[]){
            {&own_group, 0},
            {&rank_options, offsetof(VerifyOptions, site)},
            {&output_options, offsetof(VerifyOptions, output)},
            {0},
        },
    .options_bytes = sizeof(VerifyOptions),
    .execute = verify_execute,
};
