/* The checks of a sign-off that read: each job's data, cold, in its own way and at its own pace. */
#include "study/qualify/signoff.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "job/trial.h"
#include "measure/soundness.h"

#include <math.h>

enum {
    ACCELERATORS_MOST = 64, /* on one rank; more are stood for by shorter steps */
    BLOCKING_WORKERS_EACH = 4,
    FILES_LEAST = 8,
    FLAT_OUT_STEP_NS = 1000,
};

#define FLAT_OUT_BATCH_BYTES 2e6
#define FLAT_OUT_SECONDS_LEAST 1.0
#define PACED_SECONDS_LEAST 2.0
#define START_SECONDS 1.5

/* Loaders whose reads in flight cover more of the dataset would meet in the page cache. */
#define DATASET_WINDOWS_LEAST 4.0

/* Storage that gives less than this share of a need when flat out is not worth a paced run. */
#define HOPELESS_SHARE 0.8

/* Of a job's time. */
#define GENERATING_SHARE 0.4
#define FLAT_OUT_SHARE 0.06
#define PACED_SHARE 0.2

/* Some of the cluster's GPUs, on some of the ranks. */
typedef struct {
    const TargetJob *job;
    double gpus;
    unsigned ranks;
} Demand;

static double goal_of(const TargetJob *job)
{
    double own = job->workload.label.least_utilization;
    return own > 0 ? own : UTILIZATION_GOAL;
}

static double samples_wanted(const TargetJob *job, double gpus)
{
    return gpus * (double)job->workload.batch.batch_size /
           clock_seconds(job->workload.accelerators.step_ns);
}

static double sample_bytes(const Session *session, const TargetJob *job)
{
    const Dataset *dataset = session->dataset;
    if (!dataset)
        return (double)job->workload.shape.record_bytes;
    return dataset->record_count > 0 && dataset->access != ACCESS_RANDOM
               ? (double)dataset->total_bytes / (double)dataset->record_count
               : (double)dataset->mean_record_bytes;
}

static double bytes_needed(const Session *session, const TargetJob *job, double gpus)
{
    return goal_of(job) * samples_wanted(job, gpus) * sample_bytes(session, job);
}

/* What one loader has in flight. */
static double window_bytes(const ReadSettings *read)
{
    return (double)read->read_bytes * (double)read->queue_depth * (double)read->interleave;
}

/* Where the dataset is too small for a loader each, one keeps as many streams open. */
static void loaders_fit(Workload *workload, const Dataset *dataset, unsigned ranks)
{
    ReadSettings *read = &workload->read;
    uint64_t loaders = workload->accelerators.count;
    bool crowded = dataset->extent_count < 2 * loaders * ranks ||
                   (double)dataset->total_bytes * 2 <
                       DATASET_WINDOWS_LEAST * window_bytes(read) * (double)loaders * ranks;
    if (workload->accelerators.loaders == LOADERS_EACH && !crowded)
        return;
    if (workload->accelerators.loaders == LOADERS_EACH) {
        read->interleave_order = INTERLEAVE_READY;
        read->interleave = MIN(read->interleave * loaders, 4096);
    }
    workload->accelerators.loaders = LOADERS_ONE;
    read->interleave = MAX(MIN(read->interleave, dataset->extent_count / ranks / 2), 1);
}

static Workload workload_pace(const Session *session, Demand demand)
{
    Workload workload = session->workload;
    const Workload *asked = &demand.job->workload;
    double each = demand.gpus / demand.ranks;
    double count = fmin(ceil(each), ACCELERATORS_MOST);
    workload.label.least_utilization = goal_of(demand.job);
    workload.accelerators = asked->accelerators;
    workload.accelerators.count = (uint64_t)count;
    workload.accelerators.step_ns = (uint64_t)((double)asked->accelerators.step_ns * count / each);
    /* The verdict is the storage's: waiting workers need no cores, whatever this client has. */
    if (workload.batch.workers == WORKERS_CPUS &&
        (workload.read.reading == READING_BLOCKING || workload.read.engine == ENGINE_MMAP))
        workload.batch.workers = BLOCKING_WORKERS_EACH * workload.accelerators.count;
    loaders_fit(&workload, session->dataset, demand.ranks);
    return workload;
}

/* NULL, with a REASON, for settings that this client cannot run. Damage and stalls end it all. */
static Json *workload_run(Session *session, Workload *workload, unsigned ranks, const Json *check,
                          double seconds, Error *reason, Error *error)
{
    if (!signoff_affords(session, seconds, reason, error))
        return NULL;
    workload->run.duration_ns = (uint64_t)(1e9 * seconds);
    trial_stay_cold(workload, session->dataset);
    Error failure = {0};
    JobRun request = {.workload = workload,
                      .dataset = session->dataset,
                      .label = json_string(check, "title", ""),
                      .ranks = ranks};
    Json *run = trial_run(session->job, &request, session->runs++, &failure);
    if (failure.kind == ERROR_NONE) {
        trial_put_hosts(session->result, run);
        return run;
    }
    error_record(failure.kind == ERROR_USAGE ? reason : error, failure.kind, 0, "%s",
                 failure.message);
    json_free(run);
    return NULL;
}

/* The same readers, with accelerators that take no time. */
static Json *flat_out_run(Session *session, Workload workload, unsigned ranks, const Json *check,
                          double seconds, Error *reason, Error *error)
{
    double batch = FLAT_OUT_BATCH_BYTES / (double)session->dataset->mean_record_bytes;
    workload.batch.batch_size = MIN(workload.batch.batch_size, (uint64_t)ceil(batch));
    workload.accelerators.synchronize = false;
    workload.accelerators.step_ns = FLAT_OUT_STEP_NS;
    if (workload.accelerators.loaders == LOADERS_ONE)
        workload.accelerators.count = workload.accelerators.step_ns = 0;
    Json *run = workload_run(session, &workload, ranks, check,
                             fmax(FLAT_OUT_SHARE * seconds, FLAT_OUT_SECONDS_LEAST), reason, error);
    if (run && json_string(session_measurement(session, "read_cold"), "reason", NULL))
        session_record(session, "read_cold", run, NULL);
    return run;
}

static double flat_out_rate(const Json *run)
{
    return fmax(estimate_trial_rates(run).bytes_per_second,
                json_number(run, "summary.bytes_per_second"));
}

/* The reason not to judge by a run, or NULL. Steps say nothing of one that ran flat out. */
static const char *doubt_find(const Json *doubts, bool paced)
{
    JSON_FOR_EACH (doubt, doubts) {
        if (paced || !json_equals(doubt, "id", "too-short"))
            return json_string(doubt, "reason", "");
    }
    return NULL;
}

/* A miss is the storage's only if this client could have taken more. */
static void miss_attribute(Json *check, const Json *run)
{
    bool cpu = json_equals(run, "summary.bottleneck", "cpu");
    if (check_verdict(check) == CHECK_FAIL &&
        (cpu || json_equals(run, "summary.bottleneck", "harness")))
        check_settle(check, CHECK_UNPROVEN, json_number(check, "measured"),
                     "%s gave out before the storage did; %s",
                     cpu ? "this client's CPUs" : "feedbench's reader threads",
                     cpu ? "test from a quiet host like the nodes" : "add --readers");
}

static void paced_judge(Json *check, const Json *run, double goal, double flat_out)
{
    double utilization = json_number(run, "summary.accelerator_utilization");
    double delivered = json_number(check, "needed") * utilization / goal;
    Contrast busy = units_contrast_percents(utilization, goal);
    Feeding feeding = soundness_feeding(run, goal);
    Json *doubts = soundness_doubts(run);
    const char *doubt = doubt_find(doubts, true);
    json_put_rounded(check, "utilization", utilization);
    if (feeding == FEEDING_UNKNOWN)
        check_settle(check, CHECK_UNPROVEN, flat_out, "%s", doubt ? doubt : "no batch arrived");
    else
        check_settle(check, feeding == FEEDING_FED ? CHECK_PASS : CHECK_FAIL,
                     feeding == FEEDING_FED ? fmax(delivered, flat_out) : delivered,
                     "the GPUs were %s busy (%s needed)", busy.value.text, busy.limit.text);
    miss_attribute(check, run);
    json_free(doubts);
}

static double seconds_needed(const Json *run)
{
    Json *doubts = soundness_doubts(run);
    double seconds = json_number(doubts, "0.seconds_needed");
    json_free(doubts);
    return seconds;
}

/* Findings are drawn from the first paced run that missed, or else from the first. */
static void run_keep(Session *session, Json *run, const Json *check)
{
    bool missed = check_verdict(check) != CHECK_PASS;
    if (session->has_missed ||
        (!missed && json_type(json_get(session->result, "run")) != JSON_NULL)) {
        json_free(run);
        return;
    }
    session->has_missed = missed;
    json_put_copy(session->result, "summary", run, "summary");
    json_put(session->result, "run", run);
}

static void paced_measure(Session *session, Json *check, Demand demand, Workload *workload,
                          double flat_out, Error *reason, Error *error)
{
    double goal = goal_of(demand.job);
    Json *run = workload_run(session, workload, demand.ranks, check,
                             clock_seconds(workload->run.duration_ns), reason, error);
    if (soundness_feeding(run, goal) == FEEDING_UNKNOWN && seconds_needed(run) > 0) {
        Json *longer = workload_run(session, workload, demand.ranks, check, seconds_needed(run),
                                    reason, error);
        json_free(run);
        run = longer;
    }
    if (run) {
        paced_judge(check, run, goal, flat_out);
        run_keep(session, run, check);
    }
}

/* Settles CHECK as if DEMAND were all of its need. SECONDS is the time of the whole job. */
static void demand_check(Session *session, Json *check, Demand demand, double seconds, Error *error)
{
    double needed = bytes_needed(session, demand.job, demand.gpus);
    json_put_rounded(check, "needed", needed);
    Workload workload = workload_pace(session, demand);
    double sound = (SOUND_STEPS_LEAST + 2) * clock_seconds(workload.accelerators.step_ns);
    workload.run.duration_ns =
        (uint64_t)(1e9 *
                   fmax(fmax(PACED_SHARE * seconds, sound + START_SECONDS), PACED_SECONDS_LEAST));
    Error reason = {0};
    Json *run = flat_out_run(session, workload, demand.ranks, check, seconds, &reason, error);
    Json *doubts = soundness_doubts(run);
    double flat_out = doubt_find(doubts, false) ? NAN : flat_out_rate(run);
    if (flat_out < HOPELESS_SHARE * needed &&
        !json_equals(run, "summary.bottleneck", "inconclusive")) {
        check_settle(check, CHECK_FAIL, flat_out, "the GPUs would be %s busy (%s needed)",
                     units_percent(goal_of(demand.job) * flat_out / needed).text,
                     units_percent(goal_of(demand.job)).text);
        miss_attribute(check, run);
    } else if (run) {
        paced_measure(session, check, demand, &workload, flat_out, &reason, error);
    }
    if (reason.kind != ERROR_NONE)
        check_settle(check, CHECK_UNPROVEN, flat_out, "%s", reason.message);
    recipe_put_reading(check, signoff_site(session, demand.ranks > 1), &workload, session->whole);
    json_free(doubts);
    json_free(run);
}

static void outcome_copy(Json *check, const Json *from)
{
    static const char *const keys[] = {"verdict",     "measured", "reason",
                                       "utilization", "commands", "fio"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_put_copy(check, keys[i], from, keys[i]);
}

/* Fewer clients than nodes fail the cluster only by missing their own nodes' need. */
static void cluster_check(Session *session, const TargetJob *job, const Json *node, Json *cluster,
                          double seconds, Error *error)
{
    const ClusterTarget *target = session->request->target;
    double clients = signoff_clients();
    double nodes = (double)target->nodes;
    if (check_verdict(node) == CHECK_FAIL || (target->nodes == 1 && clients == 1)) {
        outcome_copy(cluster, node);
        if (target->nodes > 1)
            check_settle(cluster, CHECK_FAIL, json_number(node, "measured"),
                         "one node alone missed its need");
        return;
    }
    demand_check(session, cluster, (Demand){job, (double)target->gpus, cluster_size()}, seconds,
                 error);
    double measured = json_number(cluster, "measured");
    if (clients >= nodes || check_verdict(cluster) == CHECK_PASS ||
        !(measured < json_number(cluster, "needed")) || error->kind != ERROR_NONE)
        return;
    Json *own = json_copy(cluster);
    if (clients > 1)
        demand_check(session, own,
                     (Demand){job, (double)target->gpus * clients / nodes, cluster_size()}, seconds,
                     error);
    if (clients > 1 && check_verdict(own) == CHECK_FAIL) {
        outcome_copy(cluster, own);
        check_settle(cluster, CHECK_FAIL, json_number(own, "measured"), "on only %g nodes, %s",
                     clients, json_string(own, "reason", ""));
    } else {
        check_want_clients(cluster, measured, clients, nodes);
    }
    json_free(own);
}

/* Reads that passed made their opens. Otherwise small files tell opens apart from bandwidth. */
static void opens_check(Session *session, Json *opens, const Json *reads, double seconds,
                        Error *error)
{
    double measured = json_number(reads, "measured") * session->dataset->shard_count /
                      (double)session->dataset->total_bytes;
    Error reason = {0};
    json_put_copy(opens, "commands", reads, "commands");
    json_put_copy(opens, "fio", reads, "fio");
    seconds = fmax(PACED_SHARE * seconds, PACED_SECONDS_LEAST);
    if (check_verdict(reads) == CHECK_PASS || measured >= json_number(opens, "needed")) {
        check_settle(opens, CHECK_PASS, measured, "made while reading");
    } else if (!signoff_affords(session, seconds, &reason, error)) {
        if (reason.kind != ERROR_NONE)
            check_settle(opens, CHECK_UNPROVEN, NAN, "%s", reason.message);
    } else {
        ReadSettings *read = &session->workload.read;
        read->interleave = MIN(read->interleave * signoff_node_gpus(session), 512);
        read->open_ahead = MIN(read->open_ahead * signoff_node_gpus(session), 1024);
        if (!data_measure_small_files(session, seconds, error))
            return;
        const Json *files = session_measurement(session, "small_files");
        check_judge(opens, json_number(files, "images_per_second"), signoff_clients(),
                    (double)session->request->target->nodes);
        miss_attribute(opens, files);
        if (json_string(files, "reason", NULL) || !result_is_sound(files))
            check_settle(opens, CHECK_UNPROVEN, NAN, "%s",
                         json_string(files, "reason", json_string(files, "doubts.0.reason", "")));
    }
}

/* Gives the session the data for WORKLOAD, enough for LOADERS to read apart. */
static bool data_provide(Session *session, const Workload *workload, double loaders, bool is_own,
                         double seconds, Error *reason, Error *error)
{
    if (error->kind != ERROR_NONE || !data_release(session, error))
        return false;
    session_adopt_workload(session, workload);
    session->workload.run.until = MIN(workload->run.until, UNTIL_READ);
    session->workload.shape.record_deviation_bytes = 0; /* or a few records would skew the need */
    double least = fmax(DATASET_WINDOWS_LEAST * loaders * window_bytes(&workload->read),
                        fmax(2 * loaders, FILES_LEAST) * (double)workload->shape.record_bytes);
    uint64_t streams = (uint64_t)loaders * workload->read.interleave;
    if (!(is_own && data_find(session, error)) &&
        !(signoff_affords(session, FLAT_OUT_SECONDS_LEAST, reason, error) &&
          data_generate_for_check(session, least, 2 * streams, GENERATING_SHARE * seconds, reason,
                                  error)))
        return false;
    session->least_read_bytes =
        fmin(session->least_read_bytes, (double)session->dataset->total_bytes);
    return true;
}

void signoff_check_job(Session *session, const TargetJob *job, double seconds, Error *error)
{
    const ClusterTarget *target = session->request->target;
    const Workload *workload = &job->workload;
    double gpus[] = {(double)signoff_node_gpus(session), (double)target->gpus};
    double loaders = workload->accelerators.loaders == LOADERS_EACH
                         ? fmin(fmin(gpus[0], ACCELERATORS_MOST) * signoff_clients(), gpus[1])
                         : cluster_size();
    Error reason = {0};
    bool provided = data_provide(session, workload, loaders, job->is_own, seconds, &reason, error);
    bool opens_each =
        provided ? session->dataset->record_count == session->dataset->shard_count
                 : workload->shape.format == FORMAT_FILES || workload->shape.shard_records == 1;
    Json *checks[] = {
        check_add(session->result, "node-read", job->name, "reads on one node", CHECK_BYTES,
                  bytes_needed(session, job, gpus[0])),
        check_add(session->result, "cluster-read", job->name, "reads on all nodes", CHECK_BYTES,
                  bytes_needed(session, job, gpus[1])),
        opens_each ? check_add(session->result, "opens", job->name, "opens on all nodes",
                               CHECK_OPENS, goal_of(job) * samples_wanted(job, gpus[1]))
                   : NULL,
    };
    for (size_t i = 0; reason.kind != ERROR_NONE && i < COUNT_OF(checks); i++)
        check_settle(checks[i], CHECK_UNPROVEN, NAN, "%s", reason.message);
    if (provided)
        demand_check(session, checks[0], (Demand){job, gpus[0], 1}, seconds, error);
    if (provided && error->kind == ERROR_NONE)
        cluster_check(session, job, checks[0], checks[1], seconds, error);
    if (provided && opens_each && error->kind == ERROR_NONE)
        opens_check(session, checks[2], checks[1], seconds, error);
}

static void bandwidth_check(Session *session, Json *check, bool all, double seconds, Error *error)
{
    Error reason = {0};
    Workload workload = session->workload;
    Json *run = workload_run(session, &workload, all ? cluster_size() : 1, check,
                             fmax(PACED_SHARE * seconds, PACED_SECONDS_LEAST), &reason, error);
    Json *doubts = soundness_doubts(run);
    if (run) {
        check_judge(check, flat_out_rate(run), all ? signoff_clients() : 1,
                    all ? (double)session->request->target->nodes : 1);
        miss_attribute(check, run);
        recipe_put_reading(check, signoff_site(session, all), &workload, session->whole);
        if (json_string(session_measurement(session, "read_cold"), "reason", NULL))
            session_record(session, "read_cold", run, NULL);
    }
    if (reason.kind != ERROR_NONE || doubt_find(doubts, false))
        check_settle(check, CHECK_UNPROVEN, NAN, "%s",
                     run ? doubt_find(doubts, false) : reason.message);
    json_free(doubts);
    json_free(run);
}

/* Large reads, many at once, as a vendor measures its bandwidth. */
void signoff_check_tier_reads(Session *session, Json *node, Json *cluster, double seconds,
                              Error *error)
{
    Workload workload;
    if (!workload_load("mlperf-resnet50", &workload, error))
        return;
    workload.read.read_bytes = MIB;
    workload.read.interleave = 16;
    workload.read.interleave_order = INTERLEAVE_READY;
    workload.batch.batch_size = 16;
    workload.run.stall_timeout_ns = session->request->workload->run.stall_timeout_ns;
    Error reason = {0};
    bool provided =
        data_provide(session, &workload, cluster_size(), false, seconds, &reason, error);
    Json *checks[] = {node, cluster};
    for (size_t all = 0; all < COUNT_OF(checks) && checks[all]; all++) {
        if (provided)
            bandwidth_check(session, checks[all], all, seconds, error);
        else if (reason.kind != ERROR_NONE)
            check_settle(checks[all], CHECK_UNPROVEN, NAN, "%s", reason.message);
    }
}
