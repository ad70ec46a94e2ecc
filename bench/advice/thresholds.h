/* The thresholds that no flag sets, and how the reference quotes any threshold. */
#pragma once

#include "base/text.h"
#include "base/units.h"

#define CROWDED_LOAD 0.8
#define GRAVE_DAMAGE_SHARE 0.01
#define MOSTLY_CACHED 0.45 /* the second of two epochs counts, whatever the rounding */

/* Fewer files, reads or requests than this cost nothing, however small they are. */
#define MANY 100
#define TINY_READ_BYTES (16.0 * KIB)
#define SMALL_RANGE_BYTES (4.0 * MIB)
/* A read this large pays for the seek before it. */
#define LARGE_READ_BYTES (4.0 * MIB)
/* Enough to fill 10 Gbit/s over a round trip of 3 ms. */
#define DEEP_QUEUE_BYTES (4.0 * MIB)
/* Over half of 10 Gbit/s, where one TCP connection begins to be the limit. */
#define CONNECTION_BYTES_PER_SECOND 700e6
/* Whole pages alone make it 3 for a sample of 2 kB. */
#define OVERFETCH_TIMES_LEAST 4
#define SERIAL_FAULTS_LEAST 4
/* Under this share, I/O is not what limits a job. */
#define IO_MINOR_SHARE 0.25
#define BUSY_READER_SHARE 0.5
#define SLOW_WRITER_TIMES 1.3

/* More workers do not help if this share more of them gains less than that share. */
#define WORKERS_STEP_SHARE 0.25
#define WORKERS_GAIN_SHARE 0.1

#define IDLE_WORKERS_LEAST 8
#define SHARED_MEMORY_FULL_SHARE 0.7
#define SWAPPED_BYTES_LEAST (64.0 * MIB)
#define BATCH_MEMORY_SHARE 0.25
#define SMALL_BATCH 8
#define SMALL_BATCHES_PER_SECOND 1000

/* Appends PATTERN with its placeholders filled in: {MANY} by that constant, {lost-time} by the
 * default of --advise-lost-time, and {2 lost-time} by twice that. Each must exist. */
void thresholds_fill(const char *pattern, Text *text);
