#include "model/training.h"

#include "base/array.h"
#include "model/embedded.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

#define OWN_PACE "the time that yours spends on a batch, as in --step-time 150ms --batch-size 256"

extern const EmbeddedFile builtin_jobs[];

/* NULL for a name that no job has. The caller frees it. */
static Json *job_load(const char *name)
{
    for (const EmbeddedFile *file = builtin_jobs; file->name; file++) {
        if (strcasecmp(file->name, name) == 0)
            return json_parse(file->bytes, file->size, ERROR_USAGE, &(Error){0});
    }
    return NULL;
}

static void job_fill(const char *name, const Json *json, TrainingJob *job)
{
    snprintf(job->name, sizeof job->name, "%s", name);
    snprintf(job->workload, sizeof job->workload, "%s", json_string(json, "workloads.0", ""));
    snprintf(job->decoding_workload, sizeof job->decoding_workload, "%s",
             json_string(json, "decoding_workload", ""));
}

bool training_find_job(const char *name, TrainingJob *job, Error *error)
{
    for (const EmbeddedFile *file = builtin_jobs; file->name; file++) {
        if (strcasecmp(file->name, name) == 0) {
            Json *json = job_load(name);
            job_fill(file->name, json, job);
            json_free(json);
            return *job->workload || error_no_memory(error);
        }
    }
    error_record(error, ERROR_USAGE, 0, "--job: '%.80s' is not one of", name);
    for (const EmbeddedFile *file = builtin_jobs; file->name; file++)
        error_append(error, " %s%s", file->name, file[1].name ? "," : ";");
    error_append(error, " for a job of your own, give -w WORKLOAD and --step-time in its place");
    return false;
}

bool training_job_of(const Workload *workload, TrainingJob *job)
{
    bool found = false;
    for (const EmbeddedFile *file = builtin_jobs; file->name && !found; file++) {
        Json *json = job_load(file->name);
        JSON_FOR_EACH (name, json_get(json, "workloads"))
            found |= json_equals(name, "", workload->label.name);
        if (found)
            job_fill(file->name, json, job);
        json_free(json);
    }
    return found;
}

bool training_find_pace(const TrainingJob *job, const char *gpu, TrainingPace *pace, Error *error)
{
    Json *json = job_load(job->name);
    Text known = {0};
    *pace = (TrainingPace){0};
    JSON_FOR_EACH (entry, json_get(json, "gpus")) {
        text_format(&known, "%s%s", known.length ? ", " : "", json_key(entry));
        if (strcasecmp(json_key(entry), gpu) == 0)
            *pace = (TrainingPace){(uint64_t)json_number(entry, "batch_size"),
                                   (uint64_t)round(1e9 * json_number(entry, "step_seconds"))};
    }
    if (!json)
        error_no_memory(error);
    else if (!pace->step_ns)
        error_record(error, ERROR_USAGE, 0,
                     "--gpu %.80s: no pace is published for it on %s, only for %s. Give " OWN_PACE
                     ", or a workload of your own with -w",
                     gpu, job->name, text_string(&known));
    text_free(&known);
    json_free(json);
    return pace->step_ns > 0;
}

bool training_set_pace(Workload *workload, const TrainingJob *job, const char *gpu,
                       uint64_t batch_size, Error *error)
{
    TrainingJob own;
    if (!job && !training_job_of(workload, &own))
        return error_set(error, ERROR_USAGE,
                         "--gpu %.80s: no pace is published for the workload %s. Give " OWN_PACE,
                         gpu, workload->label.name);
    TrainingPace pace;
    if (!training_find_pace(job ? job : &own, gpu, &pace, error))
        return false;
    workload->batch.batch_size = batch_size ? batch_size : pace.batch_size;
    workload->accelerators.count = MAX(workload->accelerators.count, 1);
    workload->accelerators.step_ns = pace.step_ns * workload->batch.batch_size / pace.batch_size;
    return true;
}
