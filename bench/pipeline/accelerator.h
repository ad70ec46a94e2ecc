/* An emulated accelerator: it takes a batch and sleeps for a step. */
#pragma once

#include "pipeline/loader.h"

/* Where accelerators meet before each step, as in synchronous training. One that has run out of
 * batches leaves, so an uneven split cannot hang the others. */
typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t released;
    unsigned members;
    unsigned arrived;
    uint64_t round;
    uint64_t latest_ns; /* of this round's arrivals */
    uint64_t begin_ns;  /* of the step after the last round */
} Barrier;

void barrier_init(Barrier *barrier, unsigned members);

typedef struct {
    Loader *loader;
    Barrier *barrier; /* or NULL */
    Gauges *gauges;
    Histogram wait_ns;
} Accelerator;

/* The thread's body. It owes the control PENDING_READY, PENDING_WORK and PENDING_REPORT. */
void *accelerator_main(void *argument);
