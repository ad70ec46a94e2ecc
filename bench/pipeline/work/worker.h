/* A worker thread: it checks, parses, decodes, crops and resizes records straight into a batch. */
#pragma once

#include "pipeline/loader.h"

typedef struct Worker Worker;

Worker *worker_create(Loader *loader, unsigned index);

/* After its thread has ended. */
void worker_destroy(Worker *worker);

/* The thread's body. It owes the control PENDING_READY, PENDING_WORK and PENDING_REPORT. */
void *worker_main(void *argument);
