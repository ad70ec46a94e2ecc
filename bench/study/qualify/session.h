/* What the steps of a qualification share. A step takes about SECONDS, and puts what it finds into
 * the result. It fails only if the qualification cannot go on; otherwise it gives a reason. */
#pragma once

#include "job/generation.h"
#include "study/qualify/qualify.h"

/* A generated dataset, in a folder that was made for it. */
typedef struct {
    char folder[PATH_MAX];
    JobGeneration generation;
} ScratchDataset;

typedef struct {
    Job *job;
    const QualifyRequest *request;
    Json *result;
    Workload workload; /* for short runs, without accelerators */
    Dataset *whole;    /* as found or generated */
    Dataset *dataset;  /* the part of it that the runs read */
    ScratchDataset generated;
    Error unwritable; /* set if the folder cannot be written */
    bool made_folder;

    uint64_t start_ns;
    double budget_seconds;
    double overhead_seconds; /* what a run takes beyond its duration */
    uint64_t runs;
} Session;

#define RUN_SECONDS_LEAST 0.25

/* Since the start, by the leader's clock. */
double session_elapsed(const Session *session, Error *error);

/* One run that takes SECONDS in all. If it fails in a way that leaves the others possible, it
 * gives NULL and sets REASON rather than ERROR; without a REASON, any failure is the session's. */
Json *session_run(Session *session, Workload workload, const Dataset *dataset, const char *label,
                  double seconds, Error *reason, Error *error);

/* The duration of such a run. */
double session_duration(const Session *session, double seconds);

/* The storage's speed as far as it is known yet, or NAN. */
double session_bytes_per_second(const Session *session);

Json *session_measurement(const Session *session, const char *name);

/* Fills a measurement from RUN, or without one, with the REASON why it was not made. */
void session_record(Session *session, const char *name, const Json *run, const char *reason);

/* data.c: finds a dataset, if there is one, and whether the folder can be written. */
bool data_survey(Session *session, Error *error);

/* Removes everything that was made, but for a dataset that is to be kept. */
void data_remove(Session *session, const Error *error);

typedef bool Step(Session *session, double seconds, Error *error);

Step data_measure_writing, data_generate, data_measure_small_files;

/* measure.c */
Step measure_cold_reads, measure_direct_reads, measure_read_grid, measure_whole_pipeline,
    measure_ceilings, measure_second_epoch;

/* pace.c */
Step pace_accelerators;

/* The result's accelerators[], with nothing measured. */
Json *pace_describe_models(const char *reason);
