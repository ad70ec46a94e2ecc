#include "cli/target.h"

#include "base/array.h"
#include "base/clock.h"
#include "checkpoint/model.h"
#include "cli/typed.h"

#include <stdio.h>
#include <string.h>

enum { NODE_GPUS = 8 };

#define DEFAULT_JOB "resnet50"
#define DEFAULT_INTERVAL_NS (1800 * NS_PER_SECOND)
#define DEFAULT_MAX_PAUSE 0.05

#define FIELD(field) OPTION_FIELD(TargetOptions, field)

static const Option options[] = {
    {"gpus", .type = OPTION_COUNT, FIELD(gpus), .least = 1, .greatest = 1e6,
     .help = "Say yes or no for a cluster of this many GPUs, of the model that --gpu names"},
    {"nodes", .type = OPTION_COUNT, FIELD(nodes), .least = 1, .greatest = 1e6,
     .help = "The nodes that hold them; without it, one for every 8"},
    {"job", .type = OPTION_TEXT, FIELD(jobs), .value_name = "NAME,...",
     .help = "What they train: resnet50, unet3d, retinanet, cosmoflow, llm, alexnet or vgg16. "
             "Without it, the workload of -w, or else " DEFAULT_JOB},
    {"model", .type = OPTION_TEXT, FIELD(model), .value_name = "NAME",
     .help = "Check the checkpoints of this model, as in llama3-70b or 13B"},
    {"checkpoint-size", .type = OPTION_SIZE, FIELD(checkpoint_bytes),
     .help = "The size of a whole checkpoint, in place of --model"},
    {"checkpoint-interval", .type = OPTION_TIME, FIELD(checkpoint_interval_ns),
     .help = "The time between checkpoints; with --gpus, 30m unless given"},
    {"max-pause", .type = OPTION_SHARE, FIELD(max_pause), .least = 1e-6, .greatest = 1,
     .help = "The share of the GPUs' time that saves may cost; 5% unless given"},
    {"tier", .type = OPTION_CHOICE, FIELD(tier), OPTION_WORDS(TIER_WORDS),
     .help = "Also check the bandwidth of this tier of NVIDIA's DGX SuperPOD"},
};

const OptionGroup target_options = {"The cluster to be fed", options, COUNT_OF(options)};

bool target_is_asked(const TargetOptions *typed)
{
    return typed->gpus > 0 || typed->tier != TIER_NONE;
}

bool target_omit(const TargetOptions *typed, const Invocation *invocation, Workload *workload,
                 Error *error)
{
    if (typed->nodes || *typed->jobs || *typed->model || typed->max_pause > 0 || *invocation->gpu)
        return error_set(error, ERROR_USAGE,
                         "--gpu, --nodes, --job, --model and --max-pause describe a cluster; say "
                         "how large it is, as in --gpus 32");
    if (typed->checkpoint_bytes)
        workload->checkpoint.bytes = typed->checkpoint_bytes;
    if (typed->checkpoint_interval_ns)
        workload->checkpoint.interval_ns = typed->checkpoint_interval_ns;
    return workload_validate(workload, error);
}

/* A step time that was typed stands in for a published one. */
static bool pace_resolve(const ClusterTarget *target, TargetJob *job, const TrainingJob *training,
                         const Invocation *invocation, Error *error)
{
    Workload *workload = &job->workload;
    bool has_own =
        invocation_flag(invocation, "step-time") ||
        (job->is_own && workload->accelerators.step_ns && !(*invocation->gpu && training));
    if (!has_own && !*invocation->gpu)
        return error_set(error, ERROR_USAGE,
                         "--gpus needs their model, as in --gpu h100, or the time that one spends "
                         "on a batch, as in --step-time 150ms");
    uint64_t batch = invocation_flag(invocation, "batch-size") ? workload->batch.batch_size : 0;
    if (!has_own && !training_set_pace(workload, training, invocation->gpu, batch, error))
        return false;
    /* A workload's workers serve its own accelerators, and those that were typed one node's. */
    uint64_t served = invocation_flag(invocation, "workers")
                          ? divide_up(target->gpus, target->nodes)
                          : MAX(workload->accelerators.count, 1);
    if (workload->batch.workers != WORKERS_AUTO && workload->batch.workers != WORKERS_CPUS)
        workload->batch.workers = divide_up(workload->batch.workers, served);
    workload->accelerators.count = 1;
    workload->checkpoint = (CheckpointSettings){0};
    return workload_validate(workload, error);
}

static bool job_add(ClusterTarget *target, const char *name, const Invocation *invocation,
                    Error *error)
{
    TrainingJob training;
    if (!training_find_job(name, &training, error))
        return false;
    for (size_t i = 0; i < target->job_count; i++) {
        if (strcmp(target->jobs[i].name, training.name) == 0)
            return true;
    }
    if (target->job_count == TARGET_JOBS_MOST)
        return error_set(error, ERROR_USAGE, "--job takes at most %d", TARGET_JOBS_MOST);
    TargetJob *job = &target->jobs[target->job_count++];
    snprintf(job->name, sizeof job->name, "%s", training.name);
    memcpy(job->decoding_workload, training.decoding_workload, sizeof job->decoding_workload);
    workload_load(training.workload, &job->workload, error);
    for (size_t i = 0; i < invocation->flag_count && error->kind == ERROR_NONE; i++)
        workload_set(&job->workload, invocation->flags[i].option->name, invocation->flags[i].text,
                     error);
    return error->kind == ERROR_NONE && pace_resolve(target, job, &training, invocation, error);
}

static bool own_job_add(ClusterTarget *target, const Invocation *invocation, Error *error)
{
    TargetJob *job = &target->jobs[target->job_count++];
    *job = (TargetJob){.workload = invocation->workload, .is_own = true};
    snprintf(job->name, sizeof job->name, "%s", invocation->workload.label.name);
    TrainingJob training;
    return pace_resolve(target, job, training_job_of(&job->workload, &training) ? &training : NULL,
                        invocation, error);
}

static bool jobs_resolve(const TargetOptions *typed, const Invocation *invocation,
                         ClusterTarget *target, Error *error)
{
    if (*invocation->workload_name)
        return *typed->jobs ? error_set(error, ERROR_USAGE, "give --job or -w, not both")
                            : own_job_add(target, invocation, error);
    char names[sizeof typed->jobs];
    bool has_other =
        (target->checkpoint.bytes || target->tier) && !invocation_flag(invocation, "step-time");
    snprintf(names, sizeof names, "%s", *typed->jobs || has_other ? typed->jobs : DEFAULT_JOB);
    char *rest;
    for (char *name = strtok_r(names, ", ", &rest); name; name = strtok_r(NULL, ", ", &rest)) {
        if (!job_add(target, name, invocation, error))
            return false;
    }
    if (*typed->jobs && target->job_count == 0)
        return error_set(error, ERROR_USAGE, "--job needs a name, as in --job " DEFAULT_JOB);
    return target->job_count < 2 || !invocation_flag(invocation, "step-time") ||
           error_set(error, ERROR_USAGE, "--step-time is that of one job; name only one");
}

static bool checkpoint_resolve(const TargetOptions *typed, const Invocation *invocation,
                               CheckpointSettings *checkpoint, Error *error)
{
    *checkpoint = invocation->workload.checkpoint;
    CheckpointModel model = {.bytes = typed->checkpoint_bytes};
    if (*typed->model && typed->checkpoint_bytes)
        return error_set(error, ERROR_USAGE, "give --model or --checkpoint-size, not both");
    if (*typed->model && !checkpoint_model_find(typed->model, &model, error))
        return false;
    if (model.bytes)
        checkpoint->bytes = model.bytes;
    if (!checkpoint->bytes && (typed->checkpoint_interval_ns || typed->max_pause > 0))
        return error_set(error, ERROR_USAGE,
                         "--checkpoint-interval and --max-pause need the checkpoint's size, as in "
                         "--model llama3-70b or --checkpoint-size 100GB");
    if (typed->checkpoint_interval_ns || !checkpoint->interval_ns)
        checkpoint->interval_ns =
            typed->checkpoint_interval_ns ? typed->checkpoint_interval_ns : DEFAULT_INTERVAL_NS;
    return true;
}

bool target_resolve(const TargetOptions *typed, const Invocation *invocation, ClusterTarget *target,
                    Error *error)
{
    uint64_t gpus = typed->gpus ? typed->gpus : NODE_GPUS * MAX(typed->nodes, 1);
    *target = (ClusterTarget){
        .gpus = gpus,
        .nodes = typed->nodes ? typed->nodes : divide_up(gpus, NODE_GPUS),
        .gpu = invocation->gpu,
        .max_pause = typed->max_pause > 0 ? typed->max_pause : DEFAULT_MAX_PAUSE,
        .tier = typed->tier,
    };
    if (target->nodes > gpus)
        return error_set(error, ERROR_USAGE,
                         "there are more --nodes than --gpus, which counts those of all nodes");
    if (invocation_flag(invocation, "accelerators"))
        return error_set(error, ERROR_USAGE,
                         "--gpus says how many there are; leave out --accelerators");
    return checkpoint_resolve(typed, invocation, &target->checkpoint, error) &&
           jobs_resolve(typed, invocation, target, error);
}
