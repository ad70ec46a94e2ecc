#include "study/qualify/qualify.h"
#include "base/array.h"
#include "base/clock.h"
#include "cli/deliver.h"
#include "cli/operands.h"
#include "cli/site.h"
#include "cli/target.h"
#include "cli/typed.h"
#include "report/terminal/study.h"

#include <math.h>

#define DEFAULT_BUDGET_NS (300 * NS_PER_SECOND)
#define SIZE_BYTES_LEAST 1000000

typedef struct {
    uint64_t budget_ns;
    bool keep;
    TargetOptions target;
    SiteSettings site;
    DeliveryOptions delivery;
} QualifyOptions;

#define FIELD(field) OPTION_FIELD(QualifyOptions, field)

static const Option qualify_rows[] = {
    {"duration", .type = OPTION_TIME, FIELD(budget_ns), .least = 1, .greatest = 1e6,
     .help = "The time for everything; without it 5m, plus what generating --size or a sign-off's "
             "checks take"},
    {"keep", .type = OPTION_SWITCH, FIELD(keep), .help = "Leave a generated dataset in place"},
};

static const OptionGroup qualify_options = {"The qualification", qualify_rows,
                                            COUNT_OF(qualify_rows)};

static bool flags_check(const Invocation *invocation, Error *error)
{
    static const char *const own[] = {"epochs", "repeat", "cache", "cache-limit",
                                      "evict-each-epoch"};
    for (size_t i = 0; i < COUNT_OF(own); i++) {
        if (invocation_flag(invocation, own[i]))
            return error_set(error, ERROR_USAGE,
                             "qualify sets --%s itself for each measurement; leave it out, or use "
                             "`feedbench run`",
                             own[i]);
    }
    const char *size = invocation_flag(invocation, "size");
    return !size || invocation->workload.shape.size_bytes >= SIZE_BYTES_LEAST ||
           error_set(error, ERROR_USAGE,
                     "--size %s is too little to measure; give 1MB or more, with its unit, as in "
                     "--size 50GB",
                     size);
}

/* A workload's own size is that of a real dataset, which no budget was meant to hold. */
static uint64_t size_typed(const Invocation *invocation)
{
    const DatasetShape *shape = &invocation->workload.shape;
    if (invocation_flag(invocation, "size"))
        return shape->size_bytes;
    if (invocation_flag(invocation, "records"))
        return (uint64_t)fmin((double)shape->records * (double)shape->record_bytes, 9e15);
    return 0;
}

static void result_deliver(const void *context, Json *result, Error *error)
{
    const Invocation *invocation = context;
    const DeliveryOptions *options = &((const QualifyOptions *)invocation->options)->delivery;
    if (!json_is_true(result, "generated") && !json_get(result, "checks"))
        operands_suggest_workload(invocation, json_string(result, "dataset.format", ""));
    Delivery delivery = {.options = options,
                         .stream = output_stream(&options->output),
                         .print = terminal_print_qualification,
                         .page = true};
    if (delivery_make(&delivery, result, error) && json_get(result, "checks") &&
        !json_equals(result, "verdict", "pass"))
        error_record(error, ERROR_THRESHOLD, 0, "the target was %s",
                     json_equals(result, "verdict", "fail") ? "missed" : "not proven");
}

static bool target_settle(const Invocation *invocation, Workload *workload, ClusterTarget *target,
                          Error *error)
{
    const QualifyOptions *options = invocation->options;
    const Thresholds *thresholds = &options->delivery.thresholds;
    if (!target_is_asked(&options->target))
        return target_omit(&options->target, invocation, workload, error);
    if (thresholds->least_rate > 0 || thresholds->least_utilization > 0)
        return error_set(error, ERROR_USAGE,
                         "a cluster is judged by its checks, so leave out --min-rate and "
                         "--min-utilization; --least-utilization sets the jobs' pass mark");
    if (options->site.checkpoint_folder[0])
        return error_set(error, ERROR_USAGE,
                         "a cluster's checkpoints are checked in DIR; leave out --checkpoint-dir");
    return target_resolve(&options->target, invocation, target, error);
}

static bool qualify_execute(const Invocation *invocation, Error *error)
{
    const QualifyOptions *options = invocation->options;
    Workload workload = invocation->workload;
    ClusterTarget target;
    bool has_target = target_is_asked(&options->target);
    Job job;
    if (!flags_check(invocation, error) || !target_settle(invocation, &workload, &target, error) ||
        !delivery_check(&options->delivery, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    QualifyRequest request = {
        .folder = invocation->operands[0],
        .workload = &workload,
        .target = has_target ? &target : NULL,
        .budget_is_firm = options->budget_ns > 0,
        .budget_ns = options->budget_ns ? options->budget_ns : DEFAULT_BUDGET_NS,
        .size_bytes = size_typed(invocation),
        .size_is_firm = size_typed(invocation) && (has_target || !options->budget_ns),
        .keep_shards =
            invocation_flag(invocation, "shards") || invocation_flag(invocation, "shard-records"),
        .keep_reads =
            invocation_flag(invocation, "read-size") || invocation_flag(invocation, "queue-depth"),
        .keep_shuffle = invocation_flag(invocation, "shuffle-buffer") != NULL,
        .keep_dataset = options->keep,
        .pace = options->delivery.thresholds.least_utilization > 0,
        .deliver = result_deliver,
        .context = invocation,
    };
    sigset_t signals = output_hold_sigpipe(); /* or its dataset would be left behind */
    qualify_run(&job, &request, error);
    output_release_sigpipe(&signals);
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command qualify_command = {
    .name = "qualify",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Say whether storage carries a cluster, or assess it",
    .description =
        "With --gpus, it says yes or no: each job's reads are tested cold, at the GPUs' pace, and "
        "so are the checkpoints. The exit status is 3 unless every check passes. Without, it uses "
        "the dataset in DIR or generates one, measures writing, reading, small files and "
        "decoding, and counts the GPUs that are fed; --min-utilization is then about the "
        "workload's emulated GPUs, or one V100. It removes what it made, also after Ctrl-C, and "
        "touches nothing else.",
    .examples =
        (const char *const[]){
            "feedbench qualify /mnt/nas/scratch --gpus 32 --gpu h100 --job resnet50,llm --model "
            "70B",
            "feedbench qualify /mnt/nas/scratch --size 2TB --keep",
            "feedbench qualify /mnt/nas/data -w isilon-c4140-resnet50 --min-utilization 90%",
            NULL,
        },
    .main_flags =
        MAIN_FLAGS("gpus", "gpu", "nodes", "job", "model", "checkpoint-interval", "max-pause",
                   "hosts", "expect-fs", "size", "flush-command", "duration", "keep", "json"),
    .workload_use = WORKLOAD_TO_QUALIFY,
    .sections =
        (const OptionSection[]){
            {&target_options, offsetof(QualifyOptions, target)},
            {&qualify_options, 0},
            {&site_options, offsetof(QualifyOptions, site)},
            {&output_options, offsetof(QualifyOptions, delivery.output)},
            {&threshold_options, offsetof(QualifyOptions, delivery.thresholds)},
            {&advice_options, offsetof(QualifyOptions, delivery.advice)},
            {0},
        },
    .options_bytes = sizeof(QualifyOptions),
    .execute = qualify_execute,
};
