/* Assessing a filesystem within a budget of time. Collective, as job_run is. */
#pragma once

#include "job/job.h"
#include "study/qualify/target.h"

typedef struct {
    const char *folder;
    const Workload *workload;    /* validated */
    const ClusterTarget *target; /* asks for a sign-off, or NULL */
    uint64_t budget_ns;
    bool budget_is_firm; /* or else a sign-off takes the time that its checks need */
    uint64_t size_bytes; /* of the dataset, or 0 to choose it */
    bool size_is_firm;   /* it is generated in full, outside the budget */
    bool keep_shards;    /* the user chose the number of shards */
    bool keep_reads;     /* and the read size or depth */
    bool keep_shuffle;   /* and the shuffle buffer */
    bool keep_dataset;   /* a generated one is left in place */
    bool pace;           /* give `paced` even if the workload has no accelerators */

    /* Takes a result of kind "qualify", without findings, before the dataset is removed. After an
     * early end it holds what had been measured, and ERROR is set. */
    void (*deliver)(const void *context, Json *result, Error *error);
    const void *context;
} QualifyRequest;

/* It removes what it made, however it ends. */
bool qualify_run(Job *job, const QualifyRequest *request, Error *error);
