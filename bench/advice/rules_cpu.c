/* Runs that are limited by CPUs, and how many workers they have. */
#include "advice/rules.h"
#include "measure/predict.h"

#include <string.h>

const Remedy more_workers_remedy = {
    .advice = "Give your loader a worker for each core.",
    .tensorflow = "map(..., num_parallel_calls=tf.data.AUTOTUNE)",
    .pytorch = "Raise DataLoader's num_workers, up to the cores that each rank has",
};

const Remedy fewer_workers_remedy = {
    .advice = "Give your loader fewer workers: the extra ones only take memory and CPU time from "
              "the job.",
    .tensorflow = "options.threading.private_threadpool_size, in tf.data.Options",
    .pytorch = "Lower DataLoader's num_workers",
};

const char own_workers_advice[] =
    "Fewer would do for feedbench. Your own loader costs more for each sample, so size it by the "
    "figure for PyTorch or tf.data, or measure it with --using.";

typedef struct {
    const char *name;
    const char *flags;
    Remedy remedy;
} Stage;

static const Stage stages[] = {
    {"decode",
     "--until parse",
     {"Add cores, store images nearer to the size that training uses, or decode on the GPU. A run "
      "without decoding shows what the storage could feed.",
      "tf.io.decode_and_crop_jpeg(..., dct_method='INTEGER_FAST') decodes only the crop",
      "Pillow's Image.draft decodes at a smaller scale; torchvision.io.decode_jpeg takes "
      "device='cuda'",
      NULL}},
    {"resize",
     "--resize bilinear --no-distort-color --dtype uint8",
     {"Hand over uint8 tensors, and leave normalizing and colour changes to the GPU.",
      "tf.image.resize(..., antialias=False), and keras.layers.Rescaling inside the model",
      "torchvision.transforms.v2 on uint8 tensors, with ToDtype and Normalize on the GPU", NULL}},
    {"parse",
     "--until read",
     {"Checking and parsing records costs most; larger records, or parsing by the batch, cost "
      "less.",
      "batch() first, then tf.io.parse_example", "Define __getitems__ to fetch a batch at once",
      NULL}},
    {"read",
     "--read-size 1MiB",
     {"Copying, inflating and system calls cost most: read in larger pieces, and store JPEGs "
      "without further compression.",
      "TFRecordDataset(files, buffer_size=1 << 20), on files without a compression_type",
      "Plain .tar shards rather than .tar.gz", NULL}},
    {"other",
     "--no-checksum --shuffle-buffer 0",
     {"Shuffling, batching and checksums cost most: see what the rate is without them.", NULL, NULL,
      NULL}},
};

/* The cores that a job's own loader needs to feed the run's accelerators. */
typedef struct {
    const char *name;
    double milliseconds;
    double cores; /* NAN where it is unknown */
    bool given;   /* by the user, rather than predicted */
} LoaderNeed;

enum { LOADER_COUNT = 2 };

static LoaderNeed loader_need(const Json *run, size_t index)
{
    static const char *const names[LOADER_COUNT][2] = {{"pytorch", "PyTorch"},
                                                       {"tensorflow", "tf.data"}};
    double milliseconds =
        json_number(json_get(run, "summary.predicted_cpu_ms_per_image"), names[index][0]);
    const Json *basis = json_get(json_get(run, "summary.prediction_basis"), names[index][0]);
    return (LoaderNeed){names[index][1], milliseconds,
                        json_number(run, "accelerators.demand_images_per_second") * milliseconds /
                            1e3,
                        json_equals(basis, "source", "user")};
}

/* The most that a figure of the user's asks for, or NAN. */
static double given_cores(const Json *run)
{
    double cores = NAN;
    for (size_t i = 0; i < LOADER_COUNT; i++)
        cores = loader_need(run, i).given ? fmax(cores, loader_need(run, i).cores) : cores;
    return cores;
}

/* A figure of the user's tells which loader the job has, so no prediction stands beside it. */
static void needs_describe(const Json *run, Text *text)
{
    for (size_t i = 0; i < LOADER_COUNT; i++) {
        LoaderNeed need = loader_need(run, i);
        if (need.given && need.cores > 0)
            text_format(text,
                        "Your %s workers need %s cores to feed the GPUs, at the %s for "
                        "each %s that you gave. ",
                        need.name, units_number(need.cores).text,
                        units_seconds(need.milliseconds / 1e3).text, result_noun(run));
        else if (need.cores > 0 && isnan(given_cores(run)))
            text_format(text, "%s's workers are predicted to need %s cores. ", need.name,
                        prediction_range(need.cores).text);
    }
}

Grade check_too_few_cores(const Json *run, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double cores = given_cores(run);
    double cpus = json_number(run, "pipeline.cpus");
    if (!(cores > cpus) || run_is_held_by(run, "cpu")) /* cpu-bound says it */
        return GRADE_SILENT;
    Text needs = {0};
    needs_describe(run, &needs);
    finding_message(finding, "%sThis run had %g, and its figures are for feedbench's workers.",
                    text_string(&needs), cpus);
    text_free(&needs);
    finding_evidence(finding, {"cores_needed", cores}, {"cpus", cpus});
    json_put_format(finding, "advice",
                    "Give the job %.0f cores for loading, or make its preprocessing cheaper.",
                    ceil(cores));
    return GRADE_WARN;
}

static void stage_propose(const Json *run, const Stage *stage, Json *finding)
{
    finding_remedy(finding, &stage->remedy);
    if (strcmp(stage->name, "read") != 0 || !(json_number(run, "workload.read_size") >= MIB))
        finding_try(finding, "%s", stage->flags);
}

Grade check_cpu_bound(const Json *run, const AdviceSettings *limits, Json *finding)
{
    const Json *by_stage = json_get(run, "summary.cpu_ms_per_image_by_stage");
    const Stage *stage = stages;
    for (size_t i = 1; i < COUNT_OF(stages); i++) {
        if (json_number(by_stage, stages[i].name) > json_number(by_stage, stage->name))
            stage = &stages[i];
    }
    double milliseconds = json_number(run, "summary.cpu_ms_per_image");
    double share = json_number(by_stage, stage->name) / milliseconds;
    if (!run_is_held_by(run, "cpu") || !(share > 0))
        return GRADE_SILENT;
    double cores = json_number(run, "accelerators.demand_images_per_second") * milliseconds / 1e3;
    Text need = {0};
    if (cores > 0)
        text_format(&need, "feedbench's own workers need %s cores for the GPUs, and used %s. ",
                    units_number(cores).text,
                    units_number(json_number(run, "summary.cores_used")).text);
    Text others = {0};
    needs_describe(run, &others);
    bool given = given_cores(run) > 0;
    json_put_string(finding, "cause", stage->name);
    finding_message(finding,
                    "%s%sEach %s costs feedbench %s of CPU time, %s of it in the %s stage, so a "
                    "core makes %s %ss/s.",
                    text_string(given ? &others : &need), given ? "" : text_string(&others),
                    result_noun(run), units_seconds(milliseconds / 1e3).text,
                    units_percent(share).text, stage->name, units_number(1e3 / milliseconds).text,
                    result_noun(run));
    text_free(&others);
    text_free(&need);
    finding_evidence(finding, {"cpu_ms_per_image", milliseconds}, {"stage_share", share},
                     {"cores_used", json_number(run, "summary.cores_used")},
                     {"cores_needed", given ? given_cores(run) : cores},
                     {"feedbench_cores_needed", cores});
    stage_propose(run, stage, finding);
    finding_gain(finding, run_cap_by_demand(run, 1 / (1 - share / 2)),
                 "if that stage cost half as much");
    /* Something limits a run that goes as fast as it can, and the CPU is the usual thing. */
    return run_grade(run, limits, run_is_starved(run, limits));
}

Grade check_harness_bound(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double readers = json_number(run, "pipeline.readers") / json_number(run, "pipeline.loaders");
    if (!run_is_held_by(run, "harness") || !(readers > 0) || run_is_disordered(run))
        return GRADE_SILENT;
    finding_message(finding,
                    "feedbench's workers waited for its %s reader thread%s, so the storage and the "
                    "CPUs may be able to do more than this run shows.",
                    units_count(readers).text, units_plural(readers));
    finding_evidence(finding, {"readers", readers},
                     {"reader_share", json_number(run, "bottleneck.reader_share")});
    finding_remedy(finding, &(Remedy){.advice = "Give feedbench more reader threads."});
    /* A reader needs a file of its own. */
    double more = fmin(2 * ceil(readers), 1024);
    double files = json_number(run, "workload.interleave");
    if (json_number(run, "dataset.shards") <= json_number(run, "pipeline.readers"))
        json_put_string(finding, "advice", "Each file has a reader already: use more files.");
    else if (more > files)
        finding_try(finding, "--readers %.0f --interleave %.0f", more, more);
    else
        finding_try(finding, "--readers %.0f", more);
    return run_grade(run, limits,
                     json_equals(run, "workload.until", "decode") || run_is_starved(run, limits));
}

/* --workers counts the threads of one rank. */
static void workers_propose(const Json *run, double workers, Json *finding)
{
    finding_try(finding, "--workers %.0f",
                fmax(1, floor(workers / fmax(1, json_number(run, "cluster.ranks")))));
}

Grade check_too_few_workers(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double workers = json_number(run, "pipeline.workers");
    double cpus = floor(json_number(run, "pipeline.cpus"));
    if (!run_is_held_by(run, "cpu") || !json_equals(run, "workload.until", "decode") ||
        !(workers > 0 && workers < cpus))
        return GRADE_SILENT;
    finding_message(finding, "Preprocessing was the limit, with %s feedbench worker%s on %s CPUs.",
                    units_count(workers).text, units_plural(workers), units_count(cpus).text);
    finding_evidence(finding, {"workers", workers}, {"cpus", cpus});
    finding_remedy(finding, &more_workers_remedy);
    workers_propose(run, cpus, finding);
    finding_gain(finding, run_cap_by_demand(run, cpus / workers),
                 "if the idle CPUs are whole cores and the storage keeps up");
    return run_grade(run, limits, workers <= (1 - limits->imbalance_share) * cpus);
}

Grade check_too_many_workers(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double workers = json_number(run, "pipeline.workers");
    double cpus = json_number(run, "pipeline.cpus");
    double used = json_number(run, "summary.cores_used");
    double each = run_workers_per_core(run);
    bool crowded = workers >= 2 * ceil(cpus) * each;
    bool idle = workers >= IDLE_WORKERS_LEAST && used * each < workers / 4 &&
                run_is_held_by(run, "accelerator");
    /* Every loader has a worker, whatever --workers says. */
    double enough = fmax(floor(each * (idle ? fmin(ceil(2 * used), cpus) : cpus)),
                         json_number(run, "pipeline.loaders"));
    if ((!crowded && !idle) || isnan(used + cpus) || enough >= workers ||
        json_number(run, "pipeline.workers_settled") > 0)
        return GRADE_SILENT;
    finding_message(finding, "%s of feedbench's workers shared %s CPU%s, and kept %s busy.",
                    units_count(workers).text, units_count(ceil(cpus)).text,
                    units_plural(ceil(cpus)), units_number(used).text);
    finding_evidence(finding, {"workers", workers}, {"cpus", cpus}, {"cores_used", used});
    finding_remedy(finding, &fewer_workers_remedy);
    if (!crowded)
        finding_remedy(finding, &(Remedy){.advice = own_workers_advice});
    workers_propose(run, enough, finding);
    return run_grade(run, limits, crowded) == GRADE_INFO ? GRADE_INFO : GRADE_WARN;
}

Grade check_throttled(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double share = json_number(run, "host_load.throttled_share");
    double quota = json_number(run, "hosts.0.cgroup.cpu_quota");
    if (!(share > 0 && share >= limits->lost_share && quota > 0))
        return GRADE_SILENT;
    finding_message(
        finding,
        "The container's (cgroup's) quota of %g CPU%s stopped the run in %s of the scheduler's "
        "periods.",
        quota, units_plural(quota), units_percent(share).text);
    finding_evidence(finding, {"throttled_share", share}, {"cpu_quota", quota},
                     {"throttled_seconds", json_number(run, "host_load.throttled_seconds")});
    finding_remedy(
        finding,
        &(Remedy){.advice = "Raise the quota, or give your loader no more workers than it allows: "
                            "frameworks count the host's cores, not the quota.",
                  .tensorflow = fewer_workers_remedy.tensorflow,
                  .pytorch = fewer_workers_remedy.pytorch,
                  .system = "docker run --cpus, Kubernetes' resources.limits.cpu, or "
                            "systemd's CPUQuota="});
    /* Workers that match the quota are meant to use it up. */
    bool excess = json_number(run, "pipeline.workers") >
                  fmax(ceil(json_number(run, "pipeline.cpus") * run_workers_per_core(run)),
                       json_number(run, "pipeline.loaders"));
    if (excess)
        finding_try(finding, "--workers cpus");
    return run_grade(run, limits, excess || run_is_starved(run, limits));
}

Grade check_numa(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double nodes = json_number(run, "hosts.0.cpu.allowed_numa_nodes");
    if (!(nodes > 1) || !json_equals(run, "workload.pinning", "none"))
        return GRADE_SILENT;
    finding_message(
        finding,
        "feedbench's workers were free to move among %s NUMA nodes, away from their memory.",
        units_count(nodes).text);
    finding_evidence(finding, {"numa_nodes", nodes});
    finding_remedy(
        finding, &(Remedy){.advice = "Keep each loader on one node, the one nearest to its GPU.",
                           .pytorch = "Call os.sched_setaffinity in DataLoader's worker_init_fn",
                           .system = "Start each rank with numactl --cpunodebind=N --preferred=N"});
    finding_try(finding, "--pinning node");
    return run_grade(run, limits, run_is_held_by(run, "cpu")) == GRADE_INFO ? GRADE_INFO
                                                                            : GRADE_WARN;
}
