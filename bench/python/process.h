/* One loader's Python processes, and the talk with them that driver.py describes. */
#pragma once

#include "meter/request.h"

#include <sys/types.h>

typedef struct {
    pid_t keeper; /* 0 before the start */
    int channel;
    int lifeline;
    size_t buffered;
    char buffer[4096];
} PythonProcess;

/* What differs between the loaders of a run. */
typedef struct {
    unsigned workers;
    unsigned rank;
    unsigned world_size;
    uint64_t seed;
    unsigned credits; /* the batches that it may be ahead of its accelerators; 0 for any number */
} LoaderPlace;

/* Refuses a --using or --set that is malformed, and a file that is not there. */
bool python_settings_check(const LoaderSettings *settings, Error *error);

bool python_process_start(PythonProcess *process, const RunRequest *request,
                          const LoaderPlace *place, Error *error);

/* Returns when every process is gone, or is stuck in the kernel. */
void python_process_end(PythonProcess *process);

typedef enum { ALLOW_EPOCH = 'e', ALLOW_BATCH = 'c' } Permit;

/* Any thread may call it. A loader that has died is found by python_process_hear. */
void python_process_allow(const PythonProcess *process, Permit permit);

typedef enum { HEARD_NOTHING, HEARD_READY, HEARD_BATCH, HEARD_END, HEARD_FAILURE } Heard;

typedef struct {
    uint64_t samples; /* these three of a batch */
    uint64_t ready_ns;
    uint64_t bytes;        /* of its arrays; 0 where they were not weighed */
    double import_seconds; /* the rest with HEARD_READY */
    double setup_seconds;
    char version[32];
    char framework[16];  /* "-" for none that we know */
    char keywords[1024]; /* those that the function took, each between commas */
} PythonMessage;

/* Waits a moment for the next message. HEARD_FAILURE sets the error. */
Heard python_process_hear(PythonProcess *process, PythonMessage *message, Error *error);
