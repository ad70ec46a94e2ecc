#include "base/array.h"
#include "base/watchdog.h"
#include "cli/command.h"
#include "cli/deliver.h"
#include "cli/site.h"
#include "job/checkpoints.h"
#include "report/terminal/study.h"

typedef struct {
    char model[64];
    uint64_t bytes;
    CheckpointPlan plan;
    uint64_t stall_timeout_ns;
    SiteSettings site;
    DeliveryOptions delivery;
} CheckpointOptions;

#define FIELD(field) OPTION_FIELD(CheckpointOptions, field)

static const Option rows[] = {
    {"model", .type = OPTION_TEXT, FIELD(model), .value_name = "NAME",
     .help = "llama3-8b, llama3-70b, llama3-405b, llama3-1t, or a count of parameters such as 13B"},
    {"size", .type = OPTION_SIZE, FIELD(bytes), .least = 1e5, .greatest = 9e15,
     .help = "One whole checkpoint; without this or --model, what fits about a minute"},
    {"writers", .type = OPTION_COUNT, FIELD(plan.writers), .initial = "8", .least = 1,
     .greatest = 256, .help = "Training ranks on each host"},
    {"saves", .type = OPTION_COUNT, FIELD(plan.saves), .initial = "3", .least = 1, .greatest = 1000,
     .help = "How many times to save, and to restore"},
    {"pattern", .type = OPTION_CHOICE, FIELD(plan.pattern), .initial = "distributed",
     OPTION_WORDS(CHECKPOINT_PATTERN_WORDS),
     .help = "Write as torch.distributed.checkpoint does, as torch.save does, or with O_DIRECT"},
    {"checkpoint-interval", .type = OPTION_TIME, FIELD(plan.interval_ns), .initial = "30m",
     .least = 1, .greatest = 1e7, .help = "How often the job saves, to give the share of its time"},
    {"failure-interval", .type = OPTION_TIME, FIELD(plan.failure_interval_ns), .initial = "24h",
     .least = 60, .greatest = 1e9, .help = "How often the job fails, to give the best interval"},
    {"flush-command", .type = OPTION_TEXT, FIELD(site.flush_command), .value_name = "COMMAND",
     .help = "Run this shell command before each restore, to flush the server's cache"},
    {"stall-timeout", .type = OPTION_TIME, FIELD(stall_timeout_ns), .initial = "2m",
     .help = "Give up on storage that hangs this long; 0 never does"},
};

static const OptionGroup checkpoint_options = {"The checkpoint", rows, COUNT_OF(rows)};

static bool plan_make(const CheckpointOptions *options, CheckpointPlan *plan, Error *error)
{
    *plan = options->plan;
    plan->budget_ns = checkpoint_default_plan.budget_ns;
    plan->model.bytes = options->bytes;
    if (options->model[0] && options->bytes)
        return error_set(error, ERROR_USAGE, "give --model or --size, not both");
    return !options->model[0] || checkpoint_model_find(options->model, &plan->model, error);
}

static bool checkpoint_execute(const Invocation *invocation, Error *error)
{
    const CheckpointOptions *options = invocation->options;
    watchdog_set_timeout(options->stall_timeout_ns);
    CheckpointPlan plan;
    Job job;
    if (!plan_make(options, &plan, error) || !delivery_check(&options->delivery, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    sigset_t signals = output_hold_sigpipe(); /* or its files would be left behind */
    Json *result = job_checkpoint(&job, invocation->operands[0], &plan, error);
    /* With nothing to show, it leaves a result only where one was asked for. */
    bool saved = json_get(result, "saves.0") != NULL;
    Delivery delivery = {.options = &options->delivery,
                         .stream = output_stream(&options->delivery.output),
                         .print = saved ? terminal_print_checkpoint : NULL};
    if (saved || (result && options->delivery.output.json[0]))
        delivery_make(&delivery, result, error);
    output_release_sigpipe(&signals);
    json_free(result);
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command checkpoint_command = {
    .name = "checkpoint",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Measure how long checkpoints take to save and to restore",
    .description =
        "Saves checkpoints in DIR as a training job's ranks would, restores them from "
        "cold, and checks every byte. With several hosts, each reads what another wrote. "
        "It needs no dataset, removes what it made, also after Ctrl-C, and touches "
        "nothing else.",
    .examples =
        (const char *const[]){
            "feedbench checkpoint /mnt/nas/scratch",
            "feedbench checkpoint /mnt/nas/scratch --model 13B --checkpoint-interval 10m",
            "feedbench checkpoint /mnt/nas/scratch --model llama3-70b --hosts gpu1,gpu2",
            NULL,
        },
    .main_flags = MAIN_FLAGS("model", "size", "writers", "saves", "pattern", "checkpoint-interval",
                             "failure-interval", "hosts", "expect-fs", "json"),
    .on_ranks = true,
    .sections =
        (const OptionSection[]){
            {&checkpoint_options, 0},
            {&rank_timeout_options, offsetof(CheckpointOptions, site)},
            {&output_options, offsetof(CheckpointOptions, delivery.output)},
            {&advice_options, offsetof(CheckpointOptions, delivery.advice)},
            {0},
        },
    .options_bytes = sizeof(CheckpointOptions),
    .execute = checkpoint_execute,
};
