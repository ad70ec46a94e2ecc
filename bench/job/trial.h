/* A trial is a short run that stands for a long one. Its rate and interval are those of
 * estimate_of_trial, and whether it fed its accelerators is for soundness_feeding to say. */
#pragma once

#include "job/estimate.h"
#include "job/job.h"

/* More would take longer to load into the page cache than to measure. */
#define WARM_BYTES_MOST 2e9

/* Cuts the shuffle buffer to a few records. Records are still copied into it, but a short run is
 * not spent in filling it. */
void trial_trim_shuffle(Workload *workload, const Dataset *dataset);

/* Keeps a timed run from a cold cache from meeting its own pages in a later epoch. Unlike
 * --evict-each-epoch, it does not stop the pipeline, which would hide accelerators' stalls. */
void trial_stay_cold(Workload *workload, const Dataset *dataset);

/* A dataset of its own: about BYTES of DATASET, and no more files than are quickly evicted. */
Dataset *trial_subset(const Dataset *dataset, double bytes, Error *error);

/* As job_run, for the trial of this NUMBER in a study. The number is added to the seed, so that it
 * begins at other shards than the last did, which the server's cache would hold. A trial that was
 * paused is run again. */
Json *trial_run(Job *job, const JobRun *run, uint64_t number, Error *error);

/* {rate, bytes_per_second, summary, batch_wait_p95_seconds, doubts} of a run. */
Json *trial_sample(const Json *run);

/* Adds to a document's notes those of RUN that do not begin as one of them does. */
void trial_merge_notes(Json *document, const Json *run);

/* Sets hosts and cluster of a document from RUN, unless it has those of as many ranks. */
void trial_put_hosts(Json *document, const Json *run);
