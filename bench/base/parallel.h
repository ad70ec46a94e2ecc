/* A loop spread over threads. */
#pragma once

#include "base/error.h"

#include <stddef.h>

/* THREAD is below the thread count, for indexing scratch space. */
typedef bool ParallelTask(void *context, size_t index, unsigned thread, Error *error);

/* Runs TASK for each index below COUNT, begun in order, on at most THREADS threads. No task
 * begins after a failure, a signal or a stall. A thread that hangs in a watched call is abandoned.
 */
bool parallel_for(size_t count, unsigned threads, ParallelTask *task, void *context, Error *error);
