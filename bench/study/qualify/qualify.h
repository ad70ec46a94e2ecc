/* Assessing a filesystem within a budget of time. Collective, as job_run is. */
#pragma once

#include "job/job.h"

typedef struct {
    const char *folder;
    const Workload *workload; /* validated */
    uint64_t budget_ns;
    uint64_t size_bytes; /* of the dataset, or 0 to choose it */
    bool size_is_firm;   /* it is generated in full, outside the budget */
    bool keep_shards;    /* the user chose the number of shards */
    bool keep_reads;     /* and the read size or depth */
    bool keep_shuffle;   /* and the shuffle buffer */
    bool keep_dataset;   /* a generated one is left in place */
    bool pace;           /* give `paced` even if the workload has no accelerators */
} QualifyRequest;

/* A result of kind "qualify", without findings. It removes what it made, however it ends. One
 * that ends early gives both what it had measured, if anything, and the error. */
Json *qualify_run(Job *job, const QualifyRequest *request, Error *error);
