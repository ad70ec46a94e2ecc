/* A worker thread: it checks, parses, decodes, crops and resizes records straight into a batch. */
#pragma once

#include "pipeline/read/reader.h"

typedef struct Worker Worker;

/* With blocking reads it borrows a READER to drive; otherwise that is NULL. */
Worker *worker_create(Loader *loader, unsigned index, Reader *reader);

/* After its thread has ended. */
void worker_destroy(Worker *worker);

/* The thread's body. It owes the control PENDING_READY, PENDING_WORK and PENDING_REPORT, and
 * with a reader PENDING_IO. */
void *worker_main(void *argument);
