/* What the steps of a qualification share. A step takes about SECONDS, and puts what it finds into
 * the result. It fails only if the qualification cannot go on; otherwise it gives a reason. */
#pragma once

#include "job/generation.h"
#include "study/qualify/qualify.h"
#include "study/qualify/recipes.h"

/* A hidden folder is not taken for part of the user's dataset, even if a crash leaves it. */
#define HIDDEN_PREFIX ".feedbench-qualify-"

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

    double least_read_bytes; /* of the datasets of a sign-off, or NAN */
    bool has_missed;         /* whether `run` is of a check that did not pass */
} Session;

#define RUN_SECONDS_LEAST 0.25

/* Makes ASKED, without accelerators and from a cold cache, the workload of the runs to come. */
void session_adopt_workload(Session *session, const Workload *asked);

/* A FAILURE becomes the REASON why one thing is not measured. A stall or a signal, and anything
 * where REASON is NULL, becomes the ERROR that ends the session. */
void session_sort_failure(const Error *failure, Error *reason, Error *error);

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

/* scratch.c: each dataset gets a new folder, so nothing of the user's is touched. */

/* Makes the folder if it is missing, and learns whether it can be written. */
bool scratch_survey(Session *session, Error *error);

/* SECONDS may be 0, for no limit. */
bool scratch_write(Session *session, ScratchDataset *scratch, const DatasetShape *shape,
                   const char *label, double seconds, Error *error);
Dataset *scratch_find(const Session *session, const ScratchDataset *scratch, Error *error);
void scratch_remove(const Session *session, ScratchDataset *scratch);

/* BYTES, or less if that would take over half of the free space; the leader's figure. */
double scratch_fit(const Session *session, double bytes, Error *error);

/* data.c: refuses what no run could do; without a target, also looks for a dataset. */
bool data_survey(Session *session, Error *error);

/* Adopts the dataset in the folder. False where there is none, or with an error. */
bool data_find(Session *session, Error *error);

/* For a sign-off: generates the workload's data, of at least so many bytes and shards. */
bool data_generate_for_check(Session *session, double least_bytes, uint64_t least_shards,
                             double seconds, Error *reason, Error *error);

/* Measures `small_files`, and tells CHECK, unless that is NULL, how to repeat it. */
bool data_measure_opens(Session *session, double seconds, Json *check, RecipeSite site,
                        Error *error);

/* A run that decodes about BYTES of the workload's pictures from memory, or NULL. */
Json *data_measure_decoding(Session *session, double bytes, double seconds, Error *error);

/* Notes a dataset that is to be kept, and lets go of it. */
void data_keep(Session *session);

/* Lets go of the dataset, and removes a generated one unless it is to be kept. */
bool data_release(Session *session, Error *error);

typedef bool Step(Session *session, double seconds, Error *error);

Step data_measure_writing, data_generate, data_measure_small_files;

/* The files to read at once where the storage's ceiling is wanted. Each can have a reader thread,
 * and a fast link needs dozens. All ranks get rank 0's answer. */
uint64_t session_streams(const Session *session, uint64_t least, Error *error);

/* Has WORKLOAD touch no byte and lack no reader, so that only the storage holds it back. */
void session_fetch_only(const Session *session, Workload *workload, Error *error);

/* measure.c */
Step measure_cold_reads, measure_fetch, measure_direct_reads, measure_read_grid,
    measure_whole_pipeline, measure_ceilings, measure_second_epoch;

/* metadata.c */
Step metadata_measure;

/* pace.c */
Step pace_accelerators;

/* The result's accelerators[], with nothing measured. */
Json *pace_describe_models(const char *reason);
