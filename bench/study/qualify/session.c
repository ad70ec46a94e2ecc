#include "study/qualify/session.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "job/trial.h"
#include "measure/soundness.h"

#include <math.h>
#include <string.h>

enum { BATCHES_LEAST = 10, SMALL_BATCH = 16, STREAMS_WIDEST = 64 };

#define STALL_NS_LEAST (10 * NS_PER_SECOND)

void session_adopt_workload(Session *session, const Workload *asked)
{
    Workload *workload = &session->workload;
    *workload = *asked;
    workload->label.least_utilization = 0;
    workload->label.mlperf_rules = false;
    workload->accelerators.count = 0;
    workload->accelerators.step_ns = 0;
    workload->accelerators.loaders = LOADERS_ONE;
    workload->run.epochs = 0;
    workload->read.cache = CACHE_COLD;
    workload->read.cache_limit_bytes = 0;
    workload->read.evict_each_epoch = false;
    workload->run.stall_timeout_ns = MIN(session->request->workload->run.stall_timeout_ns,
                                         MAX(session->request->budget_ns, STALL_NS_LEAST));
    watchdog_set_timeout(workload->run.stall_timeout_ns);
}

void session_sort_failure(const Error *failure, Error *reason, Error *error)
{
    /* One rank's stall is every rank's failure. */
    bool fatal = !reason || failure->kind == ERROR_INTERRUPTED || !watchdog_check(&(Error){0}) ||
                 (cluster_size() > 1 && strstr(failure->message, "--stall-timeout"));
    if (failure->kind != ERROR_NONE)
        error_record(fatal ? error : reason, failure->kind, 0, "%s", failure->message);
}

double session_elapsed(const Session *session, Error *error)
{
    double seconds = clock_seconds(clock_now_ns() - session->start_ns);
    interrupt_check(error);
    return cluster_broadcast(&seconds, sizeof seconds, error) ? seconds : INFINITY;
}

uint64_t session_streams(const Session *session, uint64_t least, Error *error)
{
    uint64_t streams =
        MAX(least, MIN(topology_usable_cpus(session->job->topology) / 2, STREAMS_WIDEST));
    return cluster_broadcast(&streams, sizeof streams, error) ? streams : least;
}

void session_fetch_only(const Session *session, Workload *workload, Error *error)
{
    workload->run.until = UNTIL_FETCH;
    workload->run.checksum = false;
    workload->read.interleave = session_streams(session, workload->read.interleave, error);
}

double session_duration(const Session *session, double seconds)
{
    return fmax(seconds - session->overhead_seconds, RUN_SECONDS_LEAST);
}

Json *session_measurement(const Session *session, const char *name)
{
    return json_get(json_get(session->result, "measurements"), name);
}

double session_bytes_per_second(const Session *session)
{
    return json_number(session_measurement(session, "read_cold"), "bytes_per_second");
}

/* A steady rate is taken from the first batch on, so that must come early. */
static void batch_fit(const Session *session, Workload *workload, const Dataset *dataset)
{
    double images = session_bytes_per_second(session) * clock_seconds(workload->run.duration_ns) /
                    (double)dataset->mean_record_bytes / cluster_size();
    uint64_t most = (uint64_t)fmax(images / BATCHES_LEAST, SMALL_BATCH);
    if (workload->accelerators.count == 0)
        workload->batch.batch_size = MIN(workload->batch.batch_size, most);
}

Json *session_run(Session *session, Workload workload, const Dataset *dataset, const char *label,
                  double seconds, Error *reason, Error *error)
{
    double start = session_elapsed(session, error);
    if (error->kind != ERROR_NONE)
        return NULL;
    workload.run.duration_ns = (uint64_t)(1e9 * session_duration(session, seconds));
    if (workload.run.epochs == 0)
        trial_stay_cold(&workload, dataset);
    batch_fit(session, &workload, dataset);
    Text title = {0};
    text_format(&title, "ETA %s [%s]",
                units_seconds(ceil(fmax(session->budget_seconds - start, 1))).text, label);
    JobRun request = {.workload = &workload, .dataset = dataset, .label = text_string(&title)};
    Error failure = {0};
    Json *run = trial_run(session->job, &request, session->runs++, &failure);
    text_free(&title);
    if (failure.kind != ERROR_NONE) {
        session_sort_failure(&failure, reason, error);
        json_free(run);
        return NULL;
    }
    double measured =
        fmin(json_number(run, "summary.seconds"), clock_seconds(workload.run.duration_ns));
    double beyond = session_elapsed(session, error) - start - measured;
    if (workload.read.cache != CACHE_WARM)
        session->overhead_seconds = (session->overhead_seconds + beyond) / 2;
    return run;
}

void session_record(Session *session, const char *name, const Json *run, const char *reason)
{
    Json *json = session_measurement(session, name);
    Estimate rate = estimate_of_trial(run);
    json_put_number(json, "images_per_second", rate.mean);
    json_put_number(json, "bytes_per_second", estimate_trial_rates(run).bytes_per_second);
    json_put(json, "rate", rate.mean > 0 ? estimate_to_json(rate) : NULL);
    json_put_copy(json, "summary", run, "summary");
    json_put(json, "doubts", soundness_doubts(run));
    if (run)
        reason = json_number(json, "bytes_per_second") > 0
                     ? NULL
                     : "no record arrived in the time allowed";
    json_put_string(json, "reason", reason);
}
