/* A reader keeps its lanes' reads in flight, interleaves their records, shuffles them
 * and hands them to the workers. It has a thread of its own, which sleeps only in its engine, so
 * that completions are timed at once. Or each worker drives one: see `workers_read` in plan.h. */
#pragma once

#include "pipeline/loader.h"
#include "pipeline/read/lane.h"

typedef struct Reader Reader;

Reader *reader_create(Loader *loader, unsigned index);

/* After its thread has ended. */
void reader_destroy(Reader *reader);

/* The thread's body. It owes the control PENDING_READY, PENDING_REPORT and PENDING_IO, and ends
 * only when dismissed, because workers use its buffers and its engine. */
void *reader_main(void *argument);

/* In place of that thread, for a worker that reads for itself. reader_finish pays PENDING_IO, and
 * returns when dismissed. */
bool reader_prepare(Reader *reader, Error *error);
void reader_report(Reader *reader);
void reader_finish(Reader *reader);

typedef enum {
    PULL_PARCEL,
    PULL_WAIT,  /* for storage; only when reading ahead */
    PULL_LATER, /* other workers are still finishing the epoch */
    PULL_END,
} Pull;

/* The parcel before must have been returned. Blocking reads fetch only what the next record needs,
 * and leave nothing in flight. After PULL_WAIT or PULL_LATER, await and pull again. */
Pull reader_pull(Reader *reader, Parcel **parcel);
void reader_await(Reader *reader);

/* Any thread may ask while the run lasts. */
unsigned reader_most_reads_in_flight(const Reader *reader);
