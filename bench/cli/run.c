#include "report/terminal/run.h"
#include "cli/command.h"
#include "cli/output.h"
#include "cli/site.h"
#include "console/console.h"
#include "study/repeat.h"

typedef struct {
    SiteSettings site;
    OutputOptions output;
} RunOptions;

/* A run that failed leaves its error as the last word, and a result only where one was asked for.
 */
static bool result_deliver(Json *result, const RunOptions *options, Error *error)
{
    bool failed = json_equals(result, "status", "failed");
    json_put_array(result, "findings");
    if (!failed) {
        terminal_print_run(output_stream(&options->output), result);
        console_blank(output_stream(&options->output));
    }
    return (failed && !options->output.json[0]) || output_save(&options->output, result, error);
}

static bool run_execute(const Invocation *invocation, Error *error)
{
    const RunOptions *options = invocation->options;
    Job job;
    if (!output_check(&options->output, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    Dataset *dataset = job_find_dataset(&job, invocation->operands, invocation->operand_count,
                                        &invocation->workload, error);
    if (dataset) {
        JobRun run = {.workload = &invocation->workload, .dataset = dataset, .label = "run"};
        Json *result = repeat_run(&job, &run, error);
        if (result)
            result_deliver(result, options, error);
        json_free(result);
        dataset_free(dataset);
    }
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command run_command = {
    .name = "run",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Measure one configuration",
    .description = "Reads a dataset as a training job's input pipeline would, and reports images "
                   "per second, cache effects, CPU cost and the bottleneck. A PATH is a folder, a "
                   "file, a glob or a brace range. Ctrl-C ends the run with a partial result.",
    .examples =
        (const char *const[]){
            "feedbench run /mnt/nas/data",
            "feedbench run /mnt/nas/data --until read --cache direct --duration 1m",
            "feedbench run /mnt/nas/data -w isilon-c4140-resnet50 --epochs 2",
            NULL,
        },
    .workload_use = WORKLOAD_TO_RUN,
    .sections =
        (const OptionSection[]){
            {&site_options, offsetof(RunOptions, site)},
            {&output_options, offsetof(RunOptions, output)},
            {0},
        },
    .options_bytes = sizeof(RunOptions),
    .execute = run_execute,
};
