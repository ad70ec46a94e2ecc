/* Runs as commands see them: a workload and a dataset in, a result document out. All but
 * job_close are collective (see cluster.h), and give the same on every rank. */
#pragma once

#include "cluster/cluster.h"
#include "meter/request.h"

typedef struct {
    Topology *topology;
    SiteSettings site;
    const char *command_line;
    const char *const *paths; /* those from which this rank found its dataset */
    size_t path_count;
    double cpus; /* this rank's part of its host's */
    bool warned; /* of a rank with too few */
} Job;

/* SITE may be NULL. */
bool job_open(Job *job, const SiteSettings *site, const char *command_line, Error *error);
void job_close(Job *job);

/* Finds the dataset that a workload asks for, and tells the user what was taken and ignored. */
Dataset *job_find_dataset(Job *job, const char *const *paths, size_t path_count,
                          const Workload *workload, Error *error);

typedef struct {
    const Workload *workload; /* validated; its `repeat` is the caller's business */
    const Dataset *dataset;
    const char *label; /* begins the progress line */
    unsigned ranks;    /* the first so many take part while the others sleep; 0 for all */
    bool decode_only;
    const LoaderSettings *loader; /* these two as in RunRequest */
    bool open_ended;
    void *context; /* for these two, as in RunHooks; they see this rank's records only */
    void (*record)(void *context, const RecordView *record);
    void (*damage)(void *context, const Damage *damage);
} JobRun;

/* Refuses, quickly, a run that could not start. */
bool job_check(Job *job, const JobRun *run, Error *error);

/* A result of kind "run", without findings, which the caller frees. A run that was interrupted,
 * stalled or failed after its clock had started gives both a partial result and the error. */
Json *job_run(Job *job, const JobRun *run, Error *error);
