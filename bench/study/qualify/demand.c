#include "study/qualify/demand.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/units.h"
#include "job/trial.h"
#include "measure/soundness.h"

#include <math.h>

enum { BLOCKING_WORKERS_EACH = 4, WORKERS_MOST = 4096, STREAMS_MOST = 4096, DEPTH_MOST = 1024 };

#define FLAT_OUT_BATCH_BYTES 2e6
#define START_SECONDS 1.5

/* Storage that gives less than this share of a need when flat out is not worth a paced run. A
 * run that never got going shows it less surely. */
#define HOPELESS_SHARE 0.8
#define UNSTEADY_HOPELESS_SHARE 0.3

#define FLAT_OUT_SHARE 0.06 /* of a job's time */

double demand_goal(const TargetJob *job)
{
    double own = job->workload.label.least_utilization;
    return own > 0 ? own : UTILIZATION_GOAL;
}

double demand_samples(const TargetJob *job, double gpus)
{
    return gpus * (double)job->workload.batch.batch_size /
           clock_seconds(job->workload.accelerators.step_ns);
}

static double sample_bytes(const Session *session, const TargetJob *job)
{
    const Dataset *dataset = session->dataset;
    if (!dataset)
        return (double)workload_shape(&job->workload).record_bytes;
    return dataset->record_count > 0 && dataset->access != ACCESS_RANDOM
               ? (double)dataset->total_bytes / (double)dataset->record_count
               : (double)dataset->mean_record_bytes;
}

double demand_bytes(const Session *session, const TargetJob *job, double gpus)
{
    return demand_goal(job) * demand_samples(job, gpus) * sample_bytes(session, job);
}

double demand_window_bytes(const ReadSettings *read)
{
    return (double)read->read_bytes * (double)read->queue_depth * (double)read->interleave;
}

static uint64_t loaders_count(const Workload *workload)
{
    return workload->accelerators.loaders == LOADERS_EACH ? workload->accelerators.count : 1;
}

/* One loader keeps as much in flight as they all did, as far as the dataset has files for it. */
static void loaders_merge(Workload *workload, const Dataset *dataset, unsigned ranks)
{
    ReadSettings *read = &workload->read;
    if (loaders_count(workload) > 1) {
        uint64_t streams = MIN(read->interleave * loaders_count(workload), STREAMS_MOST);
        read->open_ahead = MIN(read->open_ahead * loaders_count(workload), STREAMS_MOST);
        read->interleave = MAX(MIN(streams, dataset->extent_count / ranks / 2), 1);
        read->queue_depth =
            MIN(divide_up(read->queue_depth * streams, read->interleave), DEPTH_MOST);
        read->interleave_order = INTERLEAVE_READY;
    }
    workload->accelerators.loaders = LOADERS_ONE;
}

static bool loaders_would_meet(const Workload *workload, const Dataset *dataset, unsigned ranks)
{
    uint64_t loaders = loaders_count(workload) * ranks;
    return dataset->extent_count < 2 * loaders ||
           2 * (double)dataset->total_bytes <
               DATASET_WINDOWS_LEAST * demand_window_bytes(&workload->read) * (double)loaders;
}

static Workload workload_pace(const Session *session, Demand demand)
{
    Workload workload = session->workload;
    const Workload *asked = &demand.job->workload;
    double each = demand.gpus / demand.ranks;
    double count = fmin(ceil(each), ACCELERATORS_MOST);
    workload.label.least_utilization = demand_goal(demand.job);
    workload.accelerators = asked->accelerators;
    workload.accelerators.count = (uint64_t)count;
    workload.accelerators.step_ns = (uint64_t)((double)asked->accelerators.step_ns * count / each);
    /* Workers that wait for their own reads need no cores, whatever this client has. */
    if (workload.batch.workers <= WORKERS_MOST)
        workload.batch.workers = MIN(workload.batch.workers * (uint64_t)count, WORKERS_MOST);
    else if (workload.read.reading == READING_BLOCKING || workload.read.engine == ENGINE_MMAP)
        workload.batch.workers = BLOCKING_WORKERS_EACH * (uint64_t)count;
    if (loaders_would_meet(&workload, session->dataset, demand.ranks))
        loaders_merge(&workload, session->dataset, demand.ranks);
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

/* The same reads, with no accelerators to wait for. */
static Json *flat_out_run(Session *session, Workload workload, unsigned ranks, const Json *check,
                          double seconds, Error *reason, Error *error)
{
    double batch = FLAT_OUT_BATCH_BYTES / (double)session->dataset->mean_record_bytes;
    workload.batch.batch_size = MIN(workload.batch.batch_size, (uint64_t)ceil(batch));
    loaders_merge(&workload, session->dataset, ranks);
    workload.accelerators.count = workload.accelerators.step_ns = 0;
    workload.label.least_utilization = 0;
    Json *run = workload_run(session, &workload, ranks, check,
                             fmax(FLAT_OUT_SHARE * seconds, FLAT_OUT_SECONDS_LEAST), reason, error);
    if (run && json_string(session_measurement(session, "read_cold"), "reason", NULL))
        session_record(session, "read_cold", run, NULL);
    return run;
}

/* The most that can be said for the storage. Only a miss may rest on it: over a few seconds of
 * bursts, the steady rate can lie above what the storage gives. */
static double flat_out_rate(const Json *run)
{
    return fmax(estimate_trial_rates(run).bytes_per_second,
                json_number(run, "summary.bytes_per_second"));
}

/* These are true where the client, and not the storage, may have made the check miss. */
static bool paced_judge(Json *check, const Json *run, double goal, double flat_out)
{
    double utilization = json_number(run, "summary.accelerator_utilization");
    double delivered = json_number(check, "needed") * utilization / goal;
    Contrast busy = units_contrast_percents(utilization, goal);
    Feeding feeding = soundness_feeding(run, goal);
    Json *doubts = soundness_doubts(run);
    const char *doubt = json_string(doubts, "0.reason", NULL);
    json_put_rounded(check, "utilization", utilization);
    if (feeding == FEEDING_UNKNOWN)
        check_settle(check, CHECK_UNPROVEN, flat_out, "%s", doubt ? doubt : "no batch arrived");
    else
        check_settle(check, feeding == FEEDING_FED ? CHECK_PASS : CHECK_FAIL,
                     feeding == FEEDING_FED ? fmax(delivered, flat_out) : delivered,
                     "the GPUs were %s busy (%s needed)", busy.value.text, busy.limit.text);
    json_free(doubts);
    return check_attribute_miss(check, run);
}

static double seconds_needed(const Json *run)
{
    Json *doubts = soundness_doubts(run);
    double seconds = json_number(doubts, "0.seconds_needed");
    json_free(doubts);
    return seconds;
}

/* Findings are drawn from the first run that missed, or else from the first. */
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

static bool paced_measure(Session *session, Json *check, Demand demand, Workload *workload,
                          double flat_out, Error *reason, Error *error)
{
    double goal = demand_goal(demand.job);
    Json *run = workload_run(session, workload, demand.ranks, check,
                             clock_seconds(workload->run.duration_ns), reason, error);
    if (soundness_feeding(run, goal) == FEEDING_UNKNOWN && seconds_needed(run) > 0) {
        Json *longer = workload_run(session, workload, demand.ranks, check, seconds_needed(run),
                                    reason, error);
        json_free(run);
        run = longer;
    }
    if (!run)
        return false;
    bool limited = paced_judge(check, run, goal, flat_out);
    run_keep(session, run, check);
    return limited;
}

/* A dataset that was cut short may have had too few small files to keep the job's reads in flight.
 */
static void shortage_excuse(const Session *session, Json *check, Demand demand)
{
    const Workload *asked = &demand.job->workload;
    const ScratchDataset *made = &session->generated;
    double loaders = asked->accelerators.loaders == LOADERS_EACH
                         ? fmin(demand.gpus, ACCELERATORS_MOST * demand.ranks)
                         : demand.ranks;
    double stream_bytes = fmin(demand_window_bytes(&asked->read) / (double)asked->read.interleave,
                               (double)session->dataset->largest_extent_bytes);
    double times = loaders * (double)asked->read.interleave * stream_bytes /
                   ((double)session->dataset->total_bytes / 2);
    double measured = json_number(check, "measured");
    if (check_verdict(check) == CHECK_FAIL && made->generation.generation &&
        !made->generation.report.complete && measured * times >= json_number(check, "needed"))
        check_settle(check, CHECK_UNPROVEN, measured,
                     "there was time to write too little for these GPUs to read; give a --size");
}

static bool demand_try(Session *session, Json *check, Demand demand, double seconds, Error *error)
{
    bool limited = false;
    double needed = demand_bytes(session, demand.job, demand.gpus);
    json_put_rounded(check, "needed", needed);
    Workload workload = workload_pace(session, demand);
    double sound = (SOUND_STEPS_LEAST + 2) * clock_seconds(workload.accelerators.step_ns);
    workload.run.duration_ns =
        (uint64_t)(1e9 *
                   fmax(fmax(PACED_SHARE * seconds, sound + START_SECONDS), PACED_SECONDS_LEAST));
    Error reason = {0};
    Json *run = flat_out_run(session, workload, demand.ranks, check, seconds, &reason, error);
    double flat_out = result_is_sound(run) ? flat_out_rate(run) : NAN;
    bool steady = json_number(run, "summary.steady.bytes_per_second") > 0;
    if (flat_out < (steady ? HOPELESS_SHARE : UNSTEADY_HOPELESS_SHARE) * needed) {
        check_settle(check, CHECK_FAIL, flat_out, "the GPUs would be %s busy (%s needed)",
                     units_percent(demand_goal(demand.job) * flat_out / needed).text,
                     units_percent(demand_goal(demand.job)).text);
        limited = check_attribute_miss(check, run);
        run_keep(session, json_copy(run), check);
    } else if (run) {
        flat_out = isnan(flat_out) ? NAN : json_number(run, "summary.bytes_per_second");
        limited = paced_measure(session, check, demand, &workload, flat_out, &reason, error);
    }
    if (reason.kind != ERROR_NONE)
        check_settle(check, CHECK_UNPROVEN, flat_out, "%s", reason.message);
    shortage_excuse(session, check, demand);
    recipe_put_reading(check, signoff_site(session, demand.ranks > 1), &workload, session->whole);
    json_free(run);
    return limited;
}

/* The verdict is about storage, so a client that cannot check the bytes at the pace that is asked
 * only fetches them from here on. False if it did so already, or if there is no time to try. */
static bool checking_give_up(Session *session, const Json *check, Error *error)
{
    RunSettings *run = &session->workload.run;
    if (run->until == UNTIL_FETCH ||
        !signoff_affords(session, FLAT_OUT_SECONDS_LEAST + PACED_SECONDS_LEAST, &(Error){0}, error))
        return false;
    run->until = UNTIL_FETCH;
    run->checksum = false;
    json_put_format(json_get(session->result, "notes"), NULL,
                    "This client's CPUs could not check the data fast enough, so from \"%s\" on, "
                    "that job's reads left it unchecked.",
                    json_string(check, "title", ""));
    return true;
}

void demand_check(Session *session, Json *check, Demand demand, double seconds, Error *error)
{
    bool had_missed = session->has_missed;
    if (!demand_try(session, check, demand, seconds, error) ||
        !checking_give_up(session, check, error))
        return;
    if (!had_missed) {
        session->has_missed = false;
        json_put(session->result, "run", NULL);
    }
    demand_try(session, check, demand, seconds, error);
}

static bool bandwidth_try(Session *session, Json *check, bool all, double seconds, Error *error)
{
    bool limited = false;
    Error reason = {0};
    Workload workload = session->workload;
    Json *run = workload_run(session, &workload, all ? cluster_size() : 1, check,
                             fmax(PACED_SHARE * seconds, PACED_SECONDS_LEAST), &reason, error);
    Json *doubts = soundness_doubts(run);
    if (run) {
        check_judge(check, json_number(run, "summary.bytes_per_second"),
                    all ? signoff_clients() : 1, all ? (double)session->request->target->nodes : 1);
        limited = check_attribute_miss(check, run);
        recipe_put_reading(check, signoff_site(session, all), &workload, session->whole);
        if (json_string(session_measurement(session, "read_cold"), "reason", NULL))
            session_record(session, "read_cold", run, NULL);
    }
    if (reason.kind != ERROR_NONE || json_length(doubts) > 0)
        check_settle(check, CHECK_UNPROVEN, NAN, "%s",
                     json_string(doubts, "0.reason", reason.message));
    json_free(doubts);
    json_free(run);
    return limited;
}

void demand_check_bandwidth(Session *session, Json *check, bool all, double seconds, Error *error)
{
    if (bandwidth_try(session, check, all, seconds, error) &&
        checking_give_up(session, check, error))
        bandwidth_try(session, check, all, seconds, error);
}
