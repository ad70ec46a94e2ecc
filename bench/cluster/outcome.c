#include "cluster/outcome.h"

#include "cluster/cluster.h"
#include "cluster/exchange.h"
#include "measure/run_result.h"
#include "meter/meter.h"

#include <stdlib.h>

/* The leader's. */
typedef struct {
    const OutcomePlan *plan;
    Collector *collector;
    bool *reported; /* by rank */
    Error error;
} Gathering;

static void report_take(void *context, unsigned rank, const void *bytes, size_t size)
{
    Gathering *outcome = context;
    if (size > 0 && outcome->error.kind == ERROR_NONE)
        outcome->reported[rank] =
            collector_add(outcome->collector, outcome->plan->layout->locations[rank], bytes, size,
                          &outcome->error);
}

static Json *cluster_describe(const Gathering *outcome, const Json *hosts)
{
    Json *json = json_new_object();
    json_put_count(json, "ranks", outcome->plan->ranks);
    json_put_count(json, "launched_ranks", cluster_size());
    json_put_count(json, "hosts", json_length(hosts));
    Json *lost = json_put_array(json, "lost_ranks");
    for (unsigned rank = 0; rank < outcome->plan->ranks; rank++) {
        if (!outcome->reported[rank])
            json_put_count(lost, NULL, rank);
    }
    json_put_string(json, "mpi", exchange_transport() ? exchange_transport()->version : NULL);
    return json;
}

/* Ranks that were stopped for another's sake count as interrupted; the job does not. */
static void status_settle(Measurement *whole, const Dataset *dataset, Error *error)
{
    if (error->kind == ERROR_NONE && meter_found_records(whole, dataset, error))
        return;
    whole->error = *error;
    if (error->kind == ERROR_INTERRUPTED)
        whole->status = RUN_INTERRUPTED;
    else if (exchange_heartbeat() && heartbeat_has_losses(exchange_heartbeat()))
        whole->status = RUN_STALLED;
    else if (whole->status != RUN_STALLED)
        whole->status = RUN_FAILED;
}

static void result_answer(void *context, Text *answer, Error *error)
{
    Gathering *outcome = context;
    const OutcomePlan *plan = outcome->plan;
    Json *hosts = NULL;
    Measurement *whole = outcome->error.kind == ERROR_NONE
                             ? collector_finish(outcome->collector, &hosts, &outcome->error)
                             : NULL;
    if (!whole) {
        if (error->kind == ERROR_NONE)
            *error = outcome->error;
        json_free(hosts);
        return;
    }
    status_settle(whole, plan->dataset, error);
    if (plan->layout->warning[0])
        measurement_note(whole, "%s", plan->layout->warning);
    Workload resolved = *plan->workload;
    if (resolved.batch.workers == WORKERS_CPUS && plan->layout->cpus_alike)
        resolved.batch.workers = (uint64_t)json_number(hosts, "0.ranks.0.workers");
    Json *cluster = cluster_describe(outcome, hosts);
    for (size_t i = 0; json_get(cluster, "lost_ranks.0") && i < EPOCH_CAPACITY; i++)
        whole->epochs[i].complete = false;
    run_result_fill(plan->heading, whole, &resolved, plan->dataset, hosts);
    json_put(plan->heading, "cluster", cluster);
    json_print(plan->heading, false, answer);
}

Json *outcome_collect(const OutcomePlan *plan, const RankReport *report, Error *error)
{
    Gathering outcome = {.plan = plan};
    if (cluster_is_leader()) {
        outcome.collector = collector_create(plan->workload, &outcome.error);
        outcome.reported = calloc(cluster_size(), sizeof(bool));
        if (!outcome.reported)
            error_no_memory(&outcome.error);
    }
    Text packed = {0};
    if (report->measurement)
        rank_report_pack(report, &packed);
    if (packed.failed)
        error_no_memory(error);
    Exchange exchange = {
        .purpose = PURPOSE_COLLECT,
        .bytes = packed.data,
        .size = packed.failed ? 0 : packed.length,
        .order = plan->layout->order,
        .context = &outcome,
        .take = report_take,
        .answer = result_answer,
    };
    Text answer;
    exchange_run(&exchange, &answer, error);
    /* The leader too reads the text, so that every rank has the very same figures. */
    Json *result = answer.length ? json_parse(answer.data, answer.length, ERROR_DATA, error) : NULL;
    text_free(&answer);
    text_free(&packed);
    collector_destroy(outcome.collector);
    free(outcome.reported);
    return result;
}
