/* What is particular to the measurement of a real loader. */
#pragma once

#include "measure/snapshot.h"
#include "model/loader.h"

/* All zeroes where feedbench's own loader ran. */
typedef struct {
    char using[512];
    char set[LOADER_SET_BYTES];
    char python[32];     /* its version */
    char framework[16];  /* "pytorch", "tensorflow" or "" */
    char keywords[1024]; /* those that the function took, each between commas */
    double import_seconds;
    double setup_seconds;
    double epoch_pause_seconds; /* NAN without a second epoch */
    uint64_t batch_size;        /* the largest that came */
    uint64_t batch_bytes;
    uint64_t turns;     /* of the loader that had the fewest */
    uint64_t processes; /* workers at one time */
    uint64_t processes_started;
    double import_bytes; /* the most that workers can have read to import what their parents did */
    double sample_bytes; /* the mean, as stored; 0 where unknown */
    double shared_memory_bytes; /* these two of /dev/shm, on one host */
    double shared_memory_size_bytes;
} LoaderRecord;

static inline bool loader_is_real(const LoaderRecord *record)
{
    return record->using[0] != '\0';
}

void loader_record_merge(LoaderRecord *into, const LoaderRecord *from);

/* The shares of the workers' time in a span. They add up to 1, or are NAN. */
typedef struct {
    double cpu;
    double storage;
    double main; /* waiting for the main process, or for anything else that is no file */
    double asleep;
} WorkerShares;

WorkerShares loader_worker_shares(const Snapshot *span);

/* The share of the time in which a main process's own thread was occupied. */
double loader_main_share(const Snapshot *span);

/* The `loader` member of a result, or NULL. STEADY is the part of the run that is judged. */
Json *loader_describe(const LoaderRecord *record, const Snapshot *steady, const Snapshot *end);

/* Whether the function of a run's real loader, if it has one, was given this keyword. */
bool loader_takes(const Json *run, const char *keyword);
