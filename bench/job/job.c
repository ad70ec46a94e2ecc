#include "job/job.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "checkpoint/checkpoint.h"
#include "checkpoint/load.h"
#include "cluster/agreement.h"
#include "cluster/exchange.h"
#include "cluster/outcome.h"
#include "cluster/pace.h"
#include "console/console.h"
#include "meter/machine.h"
#include "model/result.h"
#include "pipeline/pipeline.h"
#include "python/python.h"
#include "store/leftovers.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const LoadType *const *loads_of(const RunRequest *request)
{
    static const LoadType *const own[] = {&pipeline_load, &checkpoint_load, NULL};
    static const LoadType *const real[] = {&python_load, &checkpoint_load, NULL};
    return request->loader ? real : own;
}

bool job_open(Job *job, const SiteSettings *site, const char *command_line, Error *error)
{
    *job = (Job){.topology = topology_load(error), .command_line = command_line};
    if (site)
        job->site = *site;
    loader_settings_settle(&job->site.loader, error);
    if (!cluster_is_leader())
        job->site.flush_command[0] = '\0'; /* there is one server to flush */
    else if (job->site.checkpoint_folder[0])
        leftovers_warn(job->site.checkpoint_folder, CHECKPOINT_PREFIX);
    if (job->site.rank_timeout_ns > 0 && exchange_heartbeat())
        heartbeat_set_timeout(exchange_heartbeat(), job->site.rank_timeout_ns);
    if (cluster_agree(error) && layout_share_cpus(job->topology, &job->cpus, error))
        return true;
    job_close(job);
    return false;
}

void job_close(Job *job)
{
    topology_destroy(job->topology);
    job->topology = NULL;
}

Dataset *job_find_dataset(Job *job, const char *const *paths, size_t path_count,
                          const Workload *workload, Error *error)
{
    if (job->site.spread_paths) {
        if (path_count > cluster_size())
            console_warn("--spread-paths uses only %u of the %zu paths, one for each rank",
                         cluster_size(), path_count);
        paths += cluster_rank() % path_count;
        path_count = 1;
    }
    const InputSettings *input = &workload->input;
    DatasetQuery query = {input->split,       &input->format,
                          input->loose_files, job->site.allow_partial,
                          input->access,      workload->run.on_error == ON_ERROR_SKIP};
    job->paths = paths;
    job->path_count = path_count;
    /* A user's loader may read what we cannot, and we then need only the names of its files. */
    bool foreign = strchr(job->site.loader.using, ':') && !query.loose_files;
    Dataset *dataset = dataset_find(paths, path_count, &query, foreign ? &(Error){0} : error);
    query.loose_files = true;
    if (!dataset && foreign)
        dataset = dataset_find(paths, path_count, &query, error);
    if (!agreement_on_dataset(dataset, error)) {
        dataset_free(dataset);
        return NULL;
    }
    Json *description = dataset_describe(dataset);
    JSON_FOR_EACH (note, json_get(description, "notes"))
        console_note("%s", json_string(note, "", ""));
    json_free(description);
    return dataset;
}

/* The request borrows WORKLOAD, which is the run's as far as the dataset allows. */
static bool request_make(const Job *job, const JobRun *run, Workload *workload, RunRequest *request,
                         Error *error)
{
    const Dataset *dataset = run->dataset;
    *workload = *run->workload;
    if (dataset && format_get(dataset->container.kind)->imageless) {
        workload->run.until = MIN(workload->run.until, UNTIL_PARSE);
        workload->input.format.sequence_length = dataset->format.sequence_length;
    }
    /* A limit of one byte keeps a trial cold, but needs to see every file being closed. */
    if (run->loader && workload->read.cache_limit_bytes == 1) {
        workload->read.cache_limit_bytes = 0;
        workload->read.evict_each_epoch = true;
    }
    unsigned ranks = run->ranks ? run->ranks : cluster_size();
    *request = (RunRequest){
        .workload = workload,
        .dataset = run->dataset,
        .topology = job->topology,
        .site = &job->site,
        .rank = cluster_rank(),
        .ranks = ranks,
        .host_ranks = layout_count_neighbours(MIN(ranks, cluster_size())),
        .decode_only = run->decode_only,
        .label = run->label,
        .loader = run->loader,
        .paths = job->paths,
        .path_count = job->path_count,
        .open_ended = run->open_ended,
        .hooks = {.context = run->context, .record = run->record, .damage = run->damage},
    };
    if (ranks > cluster_size())
        error_record(error, ERROR_USAGE, 0,
                     "a run on %u ranks needs as many, and the job has %u; "
                     "start it with mpirun -n %u",
                     ranks, cluster_size(), ranks);
    return agreement_on_workload(run->workload, error);
}

bool job_check(Job *job, const JobRun *run, Error *error)
{
    Workload workload;
    RunRequest request;
    if (!request_make(job, run, &workload, &request, error))
        return false;
    if (request.rank < request.ranks)
        meter_check(&request, loads_of(&request), error);
    return cluster_agree(error);
}

static Json *ranks_run(const Job *job, const RunRequest *request, const RankLayout *layout,
                       Error *error)
{
    OutcomePlan plan = {result_start("run", job->command_line), request->workload, request->dataset,
                        layout, request->ranks};
    Json *host = machine_describe(job->topology, request->dataset);
    Json *dataset = dataset_describe(request->dataset);
    RankReport report = {.host = host, .path = json_string(dataset, "paths.0", NULL)};
    /* A rank that died of a signal at once would cost the others their partial result. */
    if (cluster_size() > 1)
        interrupt_defer();
    Measurement *measurement = pace_run(request, loads_of(request), &report.idle_seconds, error);
    if (measurement)
        measurement->setup.cpus = fmin(measurement->setup.cpus, job->cpus);
    report.measurement = measurement;
    Json *result = outcome_collect(&plan, &report, error);
    if (cluster_size() > 1)
        interrupt_resume();
    free(measurement);
    json_free(dataset);
    json_free(host);
    json_free(plan.heading);
    return result;
}

Json *job_run(Job *job, const JobRun *run, Error *error)
{
    Workload workload;
    RunRequest request;
    if (!request_make(job, run, &workload, &request, error))
        return NULL;
    char label[192];
    if (run->label && request.ranks > 1) {
        snprintf(label, sizeof label, "%s (rank 0 of %u)", run->label, request.ranks);
        request.label = label;
    }
    RankLayout layout;
    Json *result = NULL;
    if (layout_make(&layout, job->topology, &workload, run->dataset, request.ranks, error)) {
        if (layout.warning[0] && !job->warned)
            console_warn("%s", layout.warning);
        job->warned = job->warned || layout.warning[0];
        result = ranks_run(job, &request, &layout, error);
    }
    layout_free(&layout);
    return result;
}
