/* A reader thread: it keeps its lanes' reads in flight, interleaves their records, shuffles them
 * and hands them to the workers. It sleeps only in its engine, so completions are timed at once. */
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

/* Any thread may call these while the run lasts. */
void reader_find_oldest(const Reader *reader, PendingRequest *oldest);
unsigned reader_most_reads_in_flight(const Reader *reader);
