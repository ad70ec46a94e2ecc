/* Whether the session's dataset can be read as fast as some GPUs want it. */
#pragma once

#include "study/qualify/signoff.h"

enum { ACCELERATORS_MOST = 64 }; /* on one rank; more are stood for by shorter steps */

#define FLAT_OUT_SECONDS_LEAST 1.5
#define PACED_SECONDS_LEAST 2.0
#define PACED_SHARE 0.2 /* of a job's time */

/* Loaders whose reads in flight cover more of the dataset would meet in the page cache. */
#define DATASET_WINDOWS_LEAST 4.0

/* Some of the cluster's GPUs, on the first so many ranks. */
typedef struct {
    const TargetJob *job;
    double gpus;
    unsigned ranks;
} Demand;

/* The utilization that passes. */
double demand_goal(const TargetJob *job);

/* Each second: the samples that GPUS take when never idle, and the bytes that meet their goal. */
double demand_samples(const TargetJob *job, double gpus);
double demand_bytes(const Session *session, const TargetJob *job, double gpus);

/* What one loader has in flight. */
double demand_window_bytes(const ReadSettings *read);

/* Settles CHECK as if DEMAND were all of its need. SECONDS is the time of the whole job. */
void demand_check(Session *session, Json *check, Demand demand, double seconds, Error *error);

/* Settles it by reading flat out, on ALL ranks or on the first. */
void demand_check_bandwidth(Session *session, Json *check, bool all, double seconds, Error *error);
