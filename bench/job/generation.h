/* Generating a dataset with every rank, each of which writes a part of the files. */
#pragma once

#include "job/job.h"
#include "synth/generate.h"

typedef struct {
    /* For generation_remove, which acts on the leader alone, and generation_destroy. */
    Generation *generation;
    GenerateReport report; /* the same on every rank */
} JobGeneration;

/* Collective: generation_create, then generation_prepare on the leader. The job sets the request's
 * cpus. Call generation_destroy whatever the outcome. */
bool job_generation_prepare(Job *job, const GenerateRequest *request, JobGeneration *generation,
                            Error *error);

/* Collective: generation_write, then generation_finish on the leader. It winds up after a signal.
 * Progress is that of the leader's part. */
bool job_generation_write(JobGeneration *generation, Error *error);
