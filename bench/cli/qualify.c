#include "study/qualify/qualify.h"
#include "base/array.h"
#include "base/clock.h"
#include "cli/deliver.h"
#include "cli/site.h"
#include "cli/typed.h"
#include "report/terminal/study.h"

#include <math.h>

#define DEFAULT_BUDGET_NS (300 * NS_PER_SECOND)
#define SIZE_BYTES_LEAST 1000000

typedef struct {
    uint64_t budget_ns;
    bool keep;
    SiteSettings site;
    DeliveryOptions delivery;
} QualifyOptions;

#define FIELD(field) OPTION_FIELD(QualifyOptions, field)

static const Option qualify_rows[] = {
    {"duration", .type = OPTION_TIME, FIELD(budget_ns), .least = 1, .greatest = 1e6,
     .help = "The time for everything; without it 5m, plus what generating --size takes"},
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

static bool qualify_execute(const Invocation *invocation, Error *error)
{
    const QualifyOptions *options = invocation->options;
    Job job;
    if (!flags_check(invocation, error) || !delivery_check(&options->delivery, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    QualifyRequest request = {
        .folder = invocation->operands[0],
        .workload = &invocation->workload,
        .budget_ns = options->budget_ns ? options->budget_ns : DEFAULT_BUDGET_NS,
        .size_bytes = size_typed(invocation),
        .size_is_firm = size_typed(invocation) && !options->budget_ns,
        .keep_shards = invocation_flag(invocation, "shards") != NULL,
        .keep_reads =
            invocation_flag(invocation, "read-size") || invocation_flag(invocation, "queue-depth"),
        .keep_shuffle = invocation_flag(invocation, "shuffle-buffer") != NULL,
        .keep_dataset = options->keep,
        .pace = options->delivery.thresholds.least_utilization > 0,
    };
    sigset_t signals = output_hold_sigpipe(); /* or its dataset would be left behind */
    Json *result = qualify_run(&job, &request, error);
    Delivery delivery = {.options = &options->delivery,
                         .stream = output_stream(&options->delivery.output),
                         .print = terminal_print_qualification,
                         .page = true};
    if (result)
        delivery_make(&delivery, result, error);
    output_release_sigpipe(&signals);
    json_free(result);
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command qualify_command = {
    .name = "qualify",
    .operands = "DIR",
    .least_operands = 1,
    .most_operands = 1,
    .summary = "Assess a filesystem, from generation to report",
    .description =
        "Uses the dataset in DIR, or generates one, and measures writing, reading, small "
        "files, decoding and the whole pipeline. Paced runs then find how many V100, "
        "A100 and H100 accelerators this client and storage feed. It removes what it "
        "made, also after Ctrl-C, and touches nothing else. --min-utilization is about "
        "the workload's accelerators, or without any, one V100.",
    .examples =
        (const char *const[]){
            "feedbench qualify /mnt/nas/scratch",
            "feedbench qualify /mnt/nas/scratch --size 2TB --keep",
            "feedbench qualify /mnt/nas/data -w isilon-c4140-resnet50 --min-utilization 90%",
            NULL,
        },
    .workload_use = WORKLOAD_TO_QUALIFY,
    .sections =
        (const OptionSection[]){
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
