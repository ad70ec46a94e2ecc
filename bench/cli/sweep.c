#include "study/sweep.h"
#include "base/array.h"
#include "cli/deliver.h"
#include "cli/operands.h"
#include "cli/site.h"
#include "cli/typed.h"
#include "console/console.h"
#include "model/result.h"
#include "report/terminal/study.h"

#include <stdlib.h>
#include <string.h>

typedef struct {
    Target target;
    char ranks[1024];
    char csv[PATH_MAX];
    char resume[PATH_MAX];
    SiteSettings site;
    DeliveryOptions delivery;
} SweepOptions;

#define FIELD(field) OPTION_FIELD(SweepOptions, field)

static const Option sweep_rows[] = {
    {"target-rate", .type = OPTION_NUMBER, FIELD(target.images_per_second), .greatest = 1e12,
     .help = "Recommend the smallest setting that delivers this many samples per second"},
    {"target-utilization", .type = OPTION_SHARE, FIELD(target.utilization),
     .help = "Recommend the smallest setting that keeps the emulated GPUs this busy"},
    {"ranks", .type = OPTION_TEXT, FIELD(ranks), .value_name = "LIST",
     .help = "Under mpirun or srun, vary how many ranks take part, as in 1,2,4"},
    {"csv", .type = OPTION_TEXT, FIELD(csv), .value_name = "FILE|-",
     .help = "Also write a row for each setting, as CSV"},
    {"resume", .type = OPTION_TEXT, FIELD(resume), .value_name = "FILE",
     .help = "Keep what this earlier result of the same command measured, and run the rest"},
};

static const OptionGroup sweep_options = {"The sweep", sweep_rows, COUNT_OF(sweep_rows)};

static bool outputs_check(const SweepOptions *options, Error *error)
{
    const OutputOptions *output = &options->delivery.output;
    if (output_is_stdout(options->csv) ? output_stream(output) != stdout
                                       : output_is_same_file(options->csv, output->json))
        return error_set(error, ERROR_USAGE, "--csv and --json name the same place; change one");
    return delivery_check(&options->delivery, error) &&
           (!options->csv[0] || output_is_stdout(options->csv) ||
            output_check_file(options->csv, SWEEP_CSV_SIGNATURE, error));
}

static bool workers_add(Grid *grid, const char *typed, const ReadSettings *read, const Job *job,
                        Error *error)
{
    unsigned cpus = topology_usable_cpus(job->topology);
    if (!cluster_broadcast(&cpus, sizeof cpus, error))
        return false;
    Text list = {0};
    sweep_default_workers(cpus,
                          job->site.loader.using[0] || read->reading == READING_BLOCKING ||
                              read->engine == ENGINE_MMAP,
                          &list);
    bool added = grid_add(grid, workload_option("workers", &(size_t){0}),
                          typed ? typed : text_string(&list), error);
    text_free(&list);
    return added;
}

/* A value with brackets or quotes is one Python literal, whatever commas it holds. */
static bool keywords_add(Grid *grid, const LoaderSettings *loader, Error *error)
{
    Json *values = loader_settings_values(loader->set, error);
    bool added = values != NULL;
    JSON_FOR_EACH (value, values) {
        const char *text = json_string(value, "", "");
        if (added && strchr(text, ',') && !strpbrk(text, "([{'\""))
            added = grid_add_keyword(grid, json_key(value), text, error);
    }
    json_free(values);
    return added;
}

static bool grid_fill(Grid *grid, const Invocation *invocation, const Job *job, Error *error)
{
    const SweepOptions *options = invocation->options;
    if (options->ranks[0] && !grid_add(grid, &grid_ranks_option, options->ranks, error))
        return false;
    if (!keywords_add(grid, &job->site.loader, error))
        return false;
    for (size_t i = 0; i < invocation->flag_count; i++) {
        const TypedFlag *flag = &invocation->flags[i];
        if (!list_recognize(flag->option, flag->text))
            continue;
        if (option_is_named(flag->option, "repeat"))
            return error_set(error, ERROR_USAGE, "--repeat takes one number, for every setting");
        if (!grid_add(grid, flag->option, flag->text, error))
            return false;
    }
    return grid->axis_count > 0 || workers_add(grid, invocation_flag(invocation, "workers"),
                                               &invocation->workload.read, job, error);
}

/* With a list of accelerators, the question is how many are fed. */
static bool target_resolve(SweepRequest *request, Error *error)
{
    Target *target = &request->target;
    bool varied = grid_varies(request->grid, "accelerators");
    if (target->images_per_second > 0 && target->utilization > 0)
        return error_set(error, ERROR_USAGE,
                         "give --target-rate or --target-utilization, not both");
    if (target->utilization > 0 && !varied && request->workload->accelerators.count == 0)
        return error_set(error, ERROR_USAGE,
                         "--target-utilization needs emulated GPUs, as in --accelerators 4 "
                         "--step-time 350ms");
    double least = request->workload->label.least_utilization;
    if (varied && target->images_per_second == 0 && target->utilization == 0)
        target->utilization = least > 0 ? least : UTILIZATION_GOAL;
    return true;
}

static Json *earlier_load(const char *path, Error *error)
{
    Json *loaded = cluster_is_leader() ? result_load(path, error) : NULL;
    if (loaded && !json_equals(loaded, "kind", "sweep"))
        error_record(error, ERROR_USAGE, 0, "--resume: %s is no result of a sweep", path);
    Json *earlier = cluster_broadcast_json(loaded, error);
    json_free(loaded);
    return earlier;
}

static void result_deliver(Json *result, const SweepOptions *options, Error *error)
{
    sigset_t signals = output_hold_sigpipe();
    Text csv = {0};
    sweep_to_csv(result, &csv);
    if (output_is_stdout(options->csv) && cluster_is_leader())
        fputs(text_string(&csv), stdout);
    Delivery delivery = {
        .options = &options->delivery,
        .stream =
            output_is_stdout(options->csv) ? stderr : output_stream(&options->delivery.output),
        .print = terminal_print_sweep,
        .page = true,
    };
    delivery_make(&delivery, result, error);
    if (options->csv[0] && !output_is_stdout(options->csv) &&
        output_write_file(options->csv, SWEEP_CSV_SIGNATURE, &csv, error))
        output_announce("Table", options->csv);
    text_free(&csv);
    output_release_sigpipe(&signals);
}

static void grid_measure(Job *job, const Grid *grid, const Invocation *invocation, Error *error)
{
    const SweepOptions *options = invocation->options;
    SweepRequest request = {
        .workload = &invocation->workload,
        .grid = grid,
        .target = options->target,
        .keep_shuffle = invocation_flag(invocation, "shuffle-buffer") != NULL,
        .open_workers = grid_varies(grid, "workers") && !invocation_flag(invocation, "workers"),
        .keep_seed = invocation_flag(invocation, "seed") != NULL,
    };
    if (!target_resolve(&request, error))
        return;
    Json *earlier = options->resume[0] ? earlier_load(options->resume, error) : NULL;
    Dataset *dataset =
        error->kind != ERROR_NONE ? NULL : operands_find_dataset(job, invocation, error);
    if (dataset && !job->site.loader.using[0])
        operands_suggest_workload(invocation, format_get(dataset->container.kind)->name);
    request.earlier = earlier;
    request.dataset = dataset;
    Json *result = dataset ? sweep_run(job, &request, error) : NULL;
    if (result)
        result_deliver(result, options, error);
    json_free(result);
    dataset_free(dataset);
    json_free(earlier);
}

static bool sweep_execute(const Invocation *invocation, Error *error)
{
    const SweepOptions *options = invocation->options;
    Job job;
    if (!outputs_check(options, error) ||
        !job_open(&job, &options->site, invocation->command_line, error))
        return false;
    Grid *grid = calloc(1, sizeof *grid);
    if (grid ? grid_fill(grid, invocation, &job, error) : error_no_memory(error))
        grid_measure(&job, grid, invocation, error);
    free(grid);
    job_close(&job);
    return error->kind == ERROR_NONE;
}

const Command sweep_command = {
    .name = "sweep",
    .operands = "PATH...",
    .least_operands = 1,
    .most_operands = SIZE_MAX,
    .summary = "Try several settings, such as workers, and recommend one",
    .description =
        "Finds the smallest setting that meets your target or, without one, is within noise of the "
        "best. It varies the workers: feedbench's own, or with --using your loader's. To vary "
        "another flag, give it a list or a range, as in 1,2,4 or 1..16x2. Each setting runs for "
        "--duration, or 3 s, with a small shuffle buffer; with --epochs it runs exactly as `run` "
        "would. Ctrl-C keeps the finished settings for --resume.",
    .examples =
        (const char *const[]){
            "feedbench sweep /mnt/nas/data",
            "feedbench sweep /mnt/nas/data --using train.py:loader --target-rate 1500",
            "feedbench sweep /mnt/nas/data -w isilon-c4140-resnet50 --target-utilization 95%",
            "feedbench sweep /mnt/nas/data --until read --read-size 64KiB..4MiB --csv reads.csv",
            NULL,
        },
    .main_flags = MAIN_FLAGS("using", "target-rate", "target-utilization", "workers", "set",
                             "python", "workload", "batch-size", "duration", "repeat",
                             "accelerators", "gpu", "cache", "csv", "json"),
    .workload_use = WORKLOAD_TO_SWEEP,
    .sections =
        (const OptionSection[]){
            {&sweep_options, 0},
            {&loader_options, offsetof(SweepOptions, site.loader)},
            {&site_options, offsetof(SweepOptions, site)},
            {&output_options, offsetof(SweepOptions, delivery.output)},
            {&advice_options, offsetof(SweepOptions, delivery.advice)},
            {0},
        },
    .options_bytes = sizeof(SweepOptions),
    .execute = sweep_execute,
};
