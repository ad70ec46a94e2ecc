/* Writes what the threads report into the measurement. Any thread may call these. */
#pragma once

#include "measure/measurement.h"

typedef struct Recorder Recorder;

/* The run's counters now, without the host's. */
typedef Snapshot SnapshotSource(void *context);

/* READERS will each report every epoch. */
Recorder *recorder_create(Measurement *measurement, const Dataset *dataset, unsigned readers,
                          Error *error);
void recorder_destroy(Recorder *recorder);

/* Reports count only between these two, so a thread that returns from a hung call long after the
 * run does no harm. END is the last snapshot, and closes the epochs that are still open. */
void recorder_open(Recorder *recorder, SnapshotSource *source, void *context);
void recorder_close(Recorder *recorder, const Snapshot *end);

/* All zeroes while it is closed. */
Snapshot recorder_snapshot(Recorder *recorder);

void recorder_epoch_begun(Recorder *recorder, uint64_t epoch);

/* A visit ends what this begins. True when another loader is reading the extent already. Samples
 * in a random order are not followed one by one. */
bool recorder_extent_begun(Recorder *recorder, uint64_t extent, uint64_t bytes, uint64_t epoch);
void recorder_visit(Recorder *recorder, uint64_t extent, const Visit *visit);

void recorder_bytes_read(Recorder *recorder, uint64_t epoch, uint64_t bytes);

/* A reader found RECORDS in all in the epoch. */
void recorder_epoch_read(Recorder *recorder, uint64_t epoch, uint64_t records);

/* No read of a loader is in flight, so what was fetched so far belongs to the epochs so far. With
 * LAST, the loader will read no more. */
void recorder_reads_rest(Recorder *recorder, uint64_t epoch, bool last);

/* The run was stopped at that time, so its steady part ends there at the latest. */
void recorder_reading_ends(Recorder *recorder, double seconds);

/* RECORDS of those that readers found were dealt with. */
void recorder_tally(Recorder *recorder, uint64_t epoch, const Tally *tally, uint64_t records);

void recorder_damage(Recorder *recorder, const Damage *damage);
void recorder_latency(Recorder *recorder, Latency latency, const Histogram *nanoseconds);
void recorder_checkpoint(Recorder *recorder, const Snapshot *span, bool whole);

/* Whether an epoch is over and gave no image. */
bool recorder_found_nothing(Recorder *recorder);
