/* Saving and restoring checkpoints on all ranks. */
#pragma once

#include "checkpoint/result.h"
#include "job/job.h"

/* Collective. A result of kind "checkpoint", without findings, which the caller frees. Once the
 * first save has begun, a failure or a signal gives both a partial result and the error. All that
 * it made in FOLDER is removed, and FOLDER too if it was missing. The leader's PLAN counts. */
Json *job_checkpoint(Job *job, const char *folder, const CheckpointPlan *plan, Error *error);
