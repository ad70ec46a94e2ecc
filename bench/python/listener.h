/* One real loader: its processes, and the thread that hears of its batches. */
#pragma once

#include "host/tree.h"
#include "meter/load.h"
#include "python/process.h"
#include "python/turns.h"

typedef struct {
    RunContext *run;
    LoaderPlace place;
    PythonProcess process;
    PythonMessage ready;
    double look_budget; /* its part of the CPU time that watching the processes may take */

    pthread_mutex_t mutex; /* for the rest, while the thread runs */
    pthread_cond_t changed;
    ProcessTree *tree;
    TreeUsage last_usage; /* once `finished` */
    bool finished;        /* with this segment */
    TakenBatch *waiting;  /* a ring of place.credits */
    uint64_t taken;
    uint64_t batches;
    uint64_t largest_batch;
    uint64_t batch_bytes;
    unsigned most_workers;
    Turns turns;
    double first_batch_seconds;
    double shortest_turn_seconds;
    double gap_seconds; /* summed, from the end of an epoch to the next one's first batch */
    uint64_t gaps;
    double epoch_end_seconds;
    double import_bytes;   /* what was read before the clock first started */
    double reported_bytes; /* to the recorder */
} Listener;

/* Starts the processes. The caller ends them with listener_close, also after a failure. */
bool listener_open(Listener *listener, RunContext *run, const LoaderPlace *place, Error *error);
void listener_close(Listener *listener);

/* Waits until the loader's function has returned. A signal or --stall-timeout ends that. */
bool listener_await_ready(Listener *listener, Error *error);

/* Whether the function took a keyword, which is given as ",NAME,". */
bool listener_takes(const Listener *listener, const char *between_commas);

/* Starts the thread for a segment. */
bool listener_start(Listener *listener, Error *error);

/* The caller holds the mutex. */
TreeUsage listener_usage(Listener *listener);

bool listener_take(Listener *listener, TakenBatch *batch);
