#include "cluster/job.h"

#include "console/console.h"
#include "measure/run_result.h"
#include "measure/summary.h"
#include "model/result.h"
#include "pipeline/setup.h"

#include <stdlib.h>

bool job_open(Job *job, const SiteSettings *site, const char *command_line, Error *error)
{
    *job = (Job){.topology = topology_load(error), .command_line = command_line};
    if (site)
        job->site = *site;
    return job->topology != NULL;
}

void job_close(Job *job)
{
    if (job->topology)
        topology_destroy(job->topology);
}

Dataset *job_find_dataset(Job *job, const char *const *paths, size_t path_count,
                          const Workload *workload, Error *error)
{
    const InputSettings *input = &workload->input;
    DatasetQuery query = {input->split, &input->format, input->loose_files,
                          job->site.allow_partial};
    Dataset *dataset = dataset_find(paths, path_count, &query, error);
    Json *description = dataset ? dataset_describe(dataset) : NULL;
    JSON_FOR_EACH (note, json_get(description, "notes"))
        console_note("%s", json_string(note, "", ""));
    json_free(description);
    return dataset;
}

static RunRequest request_make(const Job *job, const JobRun *run)
{
    return (RunRequest){
        .workload = run->workload,
        .dataset = run->dataset,
        .topology = job->topology,
        .site = &job->site,
        .ranks = 1,
        .decode_only = run->decode_only,
        .label = run->label,
        .hooks = {.context = run->context, .record = run->record, .damage = run->damage},
    };
}

bool job_check(Job *job, const JobRun *run, Error *error)
{
    RunRequest request = request_make(job, run);
    return pipeline_check(&request, error);
}

Json *job_run(Job *job, const JobRun *run, Error *error)
{
    RunRequest request = request_make(job, run);
    Json *result = result_start("run", job->command_line);
    Measurement *measurement = pipeline_run(&request, error);
    if (!measurement) {
        json_free(result);
        return NULL;
    }
    Workload resolved = *run->workload;
    if (resolved.batch.workers == WORKERS_CPUS)
        resolved.batch.workers = measurement->setup.workers;
    Json *hosts = json_new_array();
    Json *host = json_put(hosts, NULL, setup_describe_host(job->topology, run->dataset));
    json_put(host, "summary", summary_of_run(measurement, &resolved));
    run_result_fill(result, measurement, &resolved, run->dataset, hosts);
    if (measurement->status != RUN_COMPLETE)
        error_record(error, measurement->error.kind, 0, "%s", measurement->error.message);
    free(measurement);
    return result;
}
