/* One view of a loaded job, and the parts of the document that are written from it. */
#pragma once

#include "trace/job.h"
#include "trace/trace.h"

#include <math.h>

typedef enum {
    CLASS_DATASET,
    CLASS_IMPORTS,
    CLASS_LIBRARIES,
    CLASS_SYSTEM,
    CLASS_LOGS,
    CLASS_CHECKPOINTS,
    CLASS_EXCLUDED,
    CLASS_OTHER,
    CLASS_COUNT,
} FileClass;

typedef struct {
    Totals totals;
    uint64_t extent; /* how far it was read */
    uint64_t bytes;  /* its size, as far as the trace shows */
    FileClass class;
    bool used;
} FileRow;

/* A process's work on the dataset. */
typedef struct {
    Totals totals;
    uint64_t files, threads;
    double first_read, last_read;
    bool listed;
} ProcessRow;

typedef struct {
    double start, end;
} Period;

typedef struct {
    TracedJob *job;
    FileRow *files;        /* for each name */
    ProcessRow *processes; /* for each process */
    const Use **reading;   /* the uses that read bytes of the dataset */
    size_t reading_count;
    Totals totals; /* of the dataset */
    uint64_t file_count, dataset_bytes, reader_count;
    bool has_counters; /* some of `reading` is from_counters */
    bool has_shared;   /* and some of that is summed over ranks */
    Clock clock;
    bool ordered; /* events of different processes can be put in order */
    double origin, end;
    Period reads;      /* from the dataset's first read to its last */
    double concurrent; /* reading processes alive at once */
    double copies;     /* how often an epoch reads each file */
    double epochs;
} View;

bool view_build(View *view, TracedJob *job, const TraceSettings *settings, Json *document,
                Error *error);
void view_free(View *view);

/* Zeroed. NULL sets the job's failure. */
void *view_allocate(const View *view, size_t count, size_t item_size);

const Source *view_source(const View *view, uint32_t process);

/* SECONDS, or NAN when the trace has no times. */
double view_seconds(const View *view, double seconds);

/* NAN when WHOLE is not above 0. */
static inline double ratio(double part, double whole)
{
    return whole > 0 ? part / whole : NAN;
}

/* How many intervals are under way as each begins: the quantile SHARE of those counts. */
double intervals_overlap(const View *view, const Period *intervals, size_t count, double share);

/* Sorts and joins those that overlap. Returns how many are left. */
size_t intervals_join(Period *intervals, size_t count);

/* Sets each file's class. Writes dataset.chosen_by and .how, and framework. */
void view_classify(View *view, const TraceSettings *settings, Json *document);

/* Sets concurrent, copies and epochs. */
void view_find_passes(View *view);

/* Each adds its keys to the `job` object, and to the `evidence` in it. */
void view_describe_sources(const View *view, Json *document);
void view_describe_dataset(const View *view, Json *document);
void view_describe_order(const View *view, Json *document);
void view_describe_workers(const View *view, Json *document);
void view_describe_checkpoints(const View *view, Json *document);

/* Comes last, since it coarsens the job's spans. */
void view_describe_picture(const View *view, Json *document);

void totals_describe(const Totals *totals, Json *object);
Json *evidence_add(Json *document, const char *name);
const char *class_name(FileClass class);
