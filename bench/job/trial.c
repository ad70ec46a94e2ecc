#include "job/trial.h"

#include "base/array.h"
#include "base/clock.h"
#include "measure/soundness.h"

#include <math.h>
#include <string.h>

enum { SHUFFLE_BYTES = 1000000, SHUFFLE_RECORDS_MOST = 32, FILES_MOST = 50000, NOTE_OPENING = 30 };

enum { RETAKES_MOST = 2 };

#define FAST_BYTES_PER_SECOND 5e9

void trial_trim_shuffle(Workload *workload, const Dataset *dataset)
{
    uint64_t records =
        MIN(divide_up(SHUFFLE_BYTES, dataset->mean_record_bytes), SHUFFLE_RECORDS_MOST);
    workload->read.shuffle_buffer = MIN(workload->read.shuffle_buffer, records);
}

void trial_stay_cold(Workload *workload, const Dataset *dataset)
{
    char path[PATH_MAX];
    dataset_shard_path(dataset, 0, path);
    if (!store_abilities(path)->page_cache)
        return;
    if (workload->read.cache != CACHE_COLD || workload->read.evict_each_epoch)
        return;
    double seconds = clock_seconds(workload->run.duration_ns);
    if ((double)dataset->total_bytes > seconds * FAST_BYTES_PER_SECOND)
        workload->run.epochs = 1;
    else
        workload->read.cache_limit_bytes = 1;
}

Dataset *trial_subset(const Dataset *dataset, double bytes, Error *error)
{
    double most = (double)dataset->total_bytes * fmin((double)FILES_MOST / dataset->shard_count, 1);
    return dataset_subset(dataset, (uint64_t)fmin(bytes, most), error);
}

Json *trial_run(Job *job, const JobRun *run, uint64_t number, Error *error)
{
    Workload workload = *run->workload;
    workload.run.seed += number;
    JobRun seeded = *run;
    seeded.workload = &workload;
    if (!workload_validate(&workload, error))
        return NULL;
    for (int retakes = 0;; retakes++) {
        Json *result = job_run(job, &seeded, error);
        if (error->kind != ERROR_NONE || retakes == RETAKES_MOST ||
            !(json_number(result, "summary.paused_seconds") > 0)) {
            if (retakes > 0)
                json_put_string(json_get(result, "notes"), NULL,
                                "A run that had been paused was measured again.");
            return result;
        }
        json_free(result);
    }
}

Json *trial_sample(const Json *run)
{
    Json *sample = json_new_object();
    json_put(sample, "rate", estimate_to_json(estimate_of_trial(run)));
    json_put_number(sample, "bytes_per_second", estimate_trial_rates(run).bytes_per_second);
    json_put_copy(sample, "summary", run, "summary");
    json_put_copy(sample, "batch_wait_p95_seconds", run, "latency.batch_wait.p95_seconds");
    json_put(sample, "doubts", soundness_doubts(run));
    return sample;
}

void trial_merge_notes(Json *document, const Json *run)
{
    Json *notes = json_get(document, "notes");
    JSON_FOR_EACH (note, json_get(run, "notes")) {
        /* Advice on a shuffle buffer that is not the user's would only puzzle them. */
        bool known = json_number(run, "workload.shuffle_buffer") <= SHUFFLE_RECORDS_MOST &&
                     strstr(json_string(note, "", ""), "--shuffle-buffer");
        JSON_FOR_EACH (other, notes)
            known |=
                strncmp(json_string(other, "", ""), json_string(note, "", ""), NOTE_OPENING) == 0;
        if (!known)
            json_put(notes, NULL, json_copy(note));
    }
}

void trial_put_hosts(Json *document, const Json *run)
{
    if (!run || json_number(run, "cluster.ranks") <= json_number(document, "cluster.ranks"))
        return;
    json_put_copy(document, "hosts", run, "hosts");
    json_put_copy(document, "cluster", run, "cluster");
}
