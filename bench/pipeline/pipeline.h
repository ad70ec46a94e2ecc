/* One run: storage -> readers -> shuffle buffer -> workers -> batches -> accelerators. */
#pragma once

#include "measure/measurement.h"
#include "model/workload.h"

/* What a run is given on the command line alone, since a workload file may come from a stranger. */
typedef struct {
    char flush_command[1024];
    char checkpoint_folder[PATH_MAX];
    bool allow_partial; /* as in DatasetQuery */
} SiteSettings;

typedef struct {
    uint32_t shard;
    uint64_t payload_bytes;
    int64_t label;
    const uint8_t *image; /* NULL when there is none, and with --until read */
    size_t image_bytes;
} RecordView;

/* Each may be NULL. */
typedef struct {
    void *context;

    /* On the calling thread: before the cache is prepared, and when all is ready for the clock to
     * start. Both come again for each epoch that begins with an eviction. */
    bool (*prepare)(void *context, Error *error);
    bool (*start)(void *context, Error *error);

    /* On the calling thread, ten times a second. False ends the run with the error. */
    bool (*tick)(void *context, Error *error);

    /* On an accelerator's thread, when all of this process's have met for a step. It returns when
     * the step may begin. */
    void (*meet)(void *context);

    /* On any thread, several at once: every sound record, and every damaged one. */
    void (*record)(void *context, const RecordView *record);
    void (*damage)(void *context, const Damage *damage);
} RunHooks;

typedef struct {
    const Workload *workload; /* validated */
    const Dataset *dataset;
    const Topology *topology;
    const SiteSettings *site; /* or NULL */
    unsigned rank;            /* this process's place among those that share the dataset */
    unsigned ranks;
    bool decode_only;  /* images are decoded, but no tensors are made */
    const char *label; /* begins the progress line; NULL for no progress */
    RunHooks hooks;
} RunRequest;

/* Refuses, quickly, what pipeline_run would refuse before it starts. */
bool pipeline_check(const RunRequest *request, Error *error);

/* NULL when the clock never started. Otherwise the caller frees the measurement, whose status and
 * error say how the run ended. A signal ends it early. */
Measurement *pipeline_run(const RunRequest *request, Error *error);
