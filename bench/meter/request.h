/* What the meter is asked to run. */
#pragma once

#include "measure/measurement.h"
#include "model/workload.h"

/* What a run is given on the command line alone, since a workload file may come from a stranger. */
typedef struct {
    char flush_command[1024];
    char checkpoint_folder[PATH_MAX];
    bool allow_partial; /* as in DatasetQuery */
    bool spread_paths;  /* these two are for jobs of several ranks */
    uint64_t rank_timeout_ns;
    LoaderSettings loader;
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

    /* On the calling thread, after an epoch that an eviction may follow. It may put the run's
     * clock forward, to where the slowest process's stands. */
    bool (*pause)(void *context, double *seconds, Error *error);

    /* On the calling thread, ten times a second. False ends the run with the error. */
    bool (*tick)(void *context, Error *error);

    /* On an accelerator's thread, when all of this process's were ready for a step at READY_NS.
     * It gives the time at which the step began, which has passed. `leave` follows, off the clock,
     * when they have no more steps. Both return soon once STATUS is not RUN_COMPLETE. */
    uint64_t (*meet)(void *context, uint64_t ready_ns, const _Atomic RunStatus *status);
    void (*leave)(void *context, uint64_t left_ns, const _Atomic RunStatus *status);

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
    unsigned host_ranks; /* how many of them share this host's memory */
    bool decode_only;    /* images are decoded, but no tensors are made */
    const char *label;   /* begins the progress line; NULL for no progress */
    RunHooks hooks;
    const LoaderSettings *loader; /* NULL for feedbench's own */
    const char *const *paths;     /* as the user named the dataset */
    size_t path_count;
    bool open_ended; /* the run may outlast its duration, while its load lingers */
} RunRequest;

#define EPOCHS_ENDLESS UINT64_MAX

static inline uint64_t request_epochs(const RunRequest *request)
{
    const RunSettings *run = &request->workload->run;
    if (run->epochs > 0)
        return run->epochs;
    return run->duration_ns ? EPOCHS_ENDLESS : 1;
}
