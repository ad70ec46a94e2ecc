/* Training jobs, and the published pace of each GPU that trains them, from workloads/jobs. Names
 * may be typed in any case. Errors are ERROR_USAGE. */
#pragma once

#include "model/workload.h"

enum { TRAINING_NAME_BYTES = 64 };

typedef struct {
    char name[TRAINING_NAME_BYTES];
    char workload[TRAINING_NAME_BYTES];          /* the built-in that reads as the job does */
    char decoding_workload[TRAINING_NAME_BYTES]; /* the one that also decodes, or "" */
} TrainingJob;

typedef struct {
    uint64_t batch_size;
    uint64_t step_ns;
} TrainingPace;

bool training_find_job(const char *name, TrainingJob *job, Error *error);

/* The job that a built-in workload stands for. False for any other workload. */
bool training_job_of(const Workload *workload, TrainingJob *job);

/* Where nothing is published for the pair, the error says how to give one's own pace. */
bool training_find_pace(const TrainingJob *job, const char *gpu, TrainingPace *pace, Error *error);

/* Gives WORKLOAD's accelerators, or one if it has none, the pace of GPU at JOB; or if that is NULL,
 * at the job that the workload stands for. With a BATCH_SIZE other than 0, the step is scaled to
 * it, so that they take as many samples a second. */
bool training_set_pace(Workload *workload, const TrainingJob *job, const char *gpu,
                       uint64_t batch_size, Error *error);
