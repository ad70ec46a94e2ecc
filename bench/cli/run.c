#include "report/terminal/run.h"
#include "base/clock.h"
#include "base/units.h"
#include "cli/command.h"
#include "cli/deliver.h"
#include "cli/operands.h"
#include "cli/site.h"
#include "console/console.h"
#include "job/trial.h"
#include "study/repeat.h"

typedef struct {
    SiteSettings site;
    DeliveryOptions delivery;
} RunOptions;

/* A run that failed with nothing to show leaves a result only where one was asked for. */
static void result_deliver(Json *result, const DeliveryOptions *options, Error *error)
{
    bool failed =
        json_equals(result, "status", "failed") && !(json_number(result, "summary.images") > 0);
    Delivery delivery = {.options = options,
                         .stream = output_stream(&options->output),
                         .print = failed ? NULL : terminal_print_run};
    if (!failed || options->output.json[0])
        delivery_make(&delivery, result, error);
}

/* A verdict on a cold run is about the storage, however often the time allows it to be read. */
static Workload workload_settle(const Invocation *invocation, const Dataset *dataset)
{
    const Thresholds *thresholds = &((const RunOptions *)invocation->options)->delivery.thresholds;
    Workload workload = invocation->workload;
    uint64_t duration_ns = workload.run.duration_ns;
    if ((thresholds->least_rate > 0 || thresholds->least_utilization > 0) && duration_ns &&
        !workload.run.epochs && !workload.read.cache_limit_bytes)
        trial_stay_cold(&workload, dataset);
    if (duration_ns && workload.checkpoint.interval_ns >= duration_ns)
        console_warn("the run will end after %s, before its first checkpoint at %s; raise "
                     "--duration or lower --checkpoint-interval",
                     units_seconds(clock_seconds(duration_ns)).text,
                     units_seconds(clock_seconds(workload.checkpoint.interval_ns)).text);
    return workload;
}

static bool run_execute(const Invocation *invocation, Error *error)
{
    const RunOptions *options = invocation->options;
    if (options->delivery.thresholds.least_utilization > 0 &&
        invocation->workload.accelerators.count == 0)
        return error_set(error, ERROR_USAGE,
                         "--min-utilization needs emulated GPUs, as in --accelerators 4 "
                         "--step-time 350ms");
    Job job;
    if (!delivery_check(&options->delivery, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    Dataset *dataset = operands_find_dataset(&job, invocation, error);
    if (dataset && !job.site.loader.using[0])
        operands_suggest_workload(invocation, format_get(dataset->container.kind)->name);
    if (dataset) {
        Workload workload = workload_settle(invocation, dataset);
        JobRun run = {.workload = &workload,
                      .dataset = dataset,
                      .label = "run",
                      .loader = loader_settings_real(&job.site.loader)};
        Json *result = repeat_run(&job, &run, error);
        if (result)
            result_deliver(result, &options->delivery, error);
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
    .summary = "Measure how fast a dataset is loaded, and what limits it",
    .description = "Reads a dataset as a training job's input pipeline would, and says how many "
                   "samples a second it delivers and what limits that. With --accelerators it says "
                   "whether that many emulated GPUs stay fed. A PATH is a folder, a "
                   "file, a glob or a brace range. Ctrl-C ends the run with a partial result.",
    .examples =
        (const char *const[]){
            "feedbench run /mnt/nas/data",
            "feedbench run /mnt/nas/data --until read --cache direct --duration 1m",
            "feedbench run /mnt/nas/data -w isilon-c4140-resnet50 --epochs 2",
            "feedbench run /mnt/nas/data --using train.py:loader --workers 8 --duration 1m",
            NULL,
        },
    .main_flags = MAIN_FLAGS("workload", "duration", "epochs", "using", "workers", "batch-size",
                             "accelerators", "gpu", "cache", "evict-each-epoch", "until", "repeat",
                             "min-rate", "min-utilization", "expect-fs", "hosts", "json"),
    .workload_use = WORKLOAD_TO_RUN,
    .sections =
        (const OptionSection[]){
            {&loader_options, offsetof(RunOptions, site.loader)},
            {&site_options, offsetof(RunOptions, site)},
            {&output_options, offsetof(RunOptions, delivery.output)},
            {&threshold_options, offsetof(RunOptions, delivery.thresholds)},
            {&advice_options, offsetof(RunOptions, delivery.advice)},
            {0},
        },
    .options_bytes = sizeof(RunOptions),
    .execute = run_execute,
};
