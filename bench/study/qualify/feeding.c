/* The checks of a sign-off that read: each job's data, cold, in its own way and at its own pace. */
#include "study/qualify/demand.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/soundness.h"

#include <math.h>

enum { FILES_LEAST = 8 };

#define GENERATING_SHARE 0.3 /* of a job's time */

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
    bool missed = json_number(node, "measured") < json_number(node, "needed");
    if (check_verdict(node) == CHECK_FAIL || (clients == 1 && (target->nodes == 1 || missed))) {
        outcome_copy(cluster, node);
        if (target->nodes > 1 && check_verdict(node) == CHECK_FAIL)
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
        /* What one node alone got is the least that the storage can give. */
        double alone = json_number(node, "measured");
        check_want_clients(
            cluster, alone < json_number(cluster, "needed") ? fmax(measured, alone) : measured,
            clients, nodes);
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
        if (!data_measure_opens(session, seconds, opens, signoff_site(session, true), error))
            return;
        const Json *files = session_measurement(session, "small_files");
        check_judge(opens, json_number(files, "images_per_second"), signoff_clients(),
                    (double)session->request->target->nodes);
        check_attribute_miss(opens, files);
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
    double least = fmax(DATASET_WINDOWS_LEAST * loaders * demand_window_bytes(&workload->read),
                        fmax(2 * loaders, FILES_LEAST) * (double)workload->shape.record_bytes);
    uint64_t gpus =
        MIN(session->request->target->gpus, (uint64_t)ACCELERATORS_MOST * cluster_size());
    uint64_t streams = workload->read.interleave *
                       (workload->accelerators.loaders == LOADERS_EACH ? gpus : cluster_size());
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
    bool found = provided && !session->generated.generation.generation;
    bool opens_each = found ? session->dataset->record_count == session->dataset->shard_count
                            : format_get(workload->shape.format)->single_record ||
                                  workload->shape.shard_records == 1;
    Json *checks[] = {
        check_add(session->result, "node-read", job->name, "reads on one node", CHECK_BYTES,
                  demand_bytes(session, job, gpus[0])),
        check_add(session->result, "cluster-read", job->name, "reads on all nodes", CHECK_BYTES,
                  demand_bytes(session, job, gpus[1])),
        opens_each ? check_add(session->result, "opens", job->name, "opens on all nodes",
                               CHECK_OPENS, demand_goal(job) * demand_samples(job, gpus[1]))
                   : NULL,
    };
    for (size_t i = 0; reason.kind != ERROR_NONE && i < (opens_each ? 3U : 2U); i++)
        check_settle(checks[i], CHECK_UNPROVEN, NAN, "%s", reason.message);
    if (provided)
        demand_check(session, checks[0], (Demand){job, gpus[0], 1}, seconds, error);
    if (provided && error->kind == ERROR_NONE)
        cluster_check(session, job, checks[0], checks[1], seconds, error);
    if (provided && opens_each && error->kind == ERROR_NONE)
        opens_check(session, checks[2], checks[1], seconds, error);
}

/* Large reads, many at once, as a vendor measures its bandwidth. */
void signoff_check_tier_reads(Session *session, Json *node, Json *cluster, double seconds,
                              Error *error)
{
    Workload workload;
    if (!workload_load("mlperf-resnet50", &workload, error))
        return;
    workload.read.read_bytes = MIB;
    workload.read.interleave = session_streams(session, 16, error);
    workload.read.interleave_order = INTERLEAVE_READY;
    workload.batch.batch_size = 16;
    workload.accelerators.loaders = LOADERS_ONE;
    workload.run.stall_timeout_ns = session->request->workload->run.stall_timeout_ns;
    Error reason = {0};
    bool provided =
        data_provide(session, &workload, cluster_size(), false, seconds, &reason, error);
    Json *checks[] = {node, cluster};
    for (size_t all = 0; all < 2 && checks[all]; all++) {
        if (provided)
            demand_check_bandwidth(session, checks[all], all, seconds, error);
        else if (reason.kind != ERROR_NONE)
            check_settle(checks[all], CHECK_UNPROVEN, NAN, "%s", reason.message);
    }
}
