/* Writes what the threads report into the measurement. Any thread may call these. */
#pragma once

#include "measure/measurement.h"

typedef struct Journal Journal;

/* The run's counters now, without the host's. */
typedef Snapshot SnapshotSource(void *context);

/* READERS will each report every epoch. */
Journal *journal_create(Measurement *measurement, const Dataset *dataset, unsigned readers,
                        Error *error);
void journal_destroy(Journal *journal);

/* Reports count only between these two, so a thread that returns from a hung call long after the
 * run does no harm. END is the last snapshot, and closes the epochs that are still open. */
void journal_open(Journal *journal, SnapshotSource *source, void *context);
void journal_close(Journal *journal, const Snapshot *end);

Snapshot journal_snapshot(const Journal *journal);

void journal_epoch_begun(Journal *journal, uint64_t epoch);

/* A visit ends what an open began. True when another loader has the shard open already. */
bool journal_shard_opened(Journal *journal, uint32_t shard, uint64_t epoch);
void journal_visit(Journal *journal, const Visit *visit);

void journal_bytes_read(Journal *journal, uint64_t epoch, uint64_t bytes);

/* A reader found RECORDS in all in the epoch. */
void journal_epoch_read(Journal *journal, uint64_t epoch, uint64_t records);

/* No read of a loader is in flight, so what was fetched so far belongs to the epochs so far. With
 * LAST, the loader will read no more. */
void journal_reads_rest(Journal *journal, uint64_t epoch, bool last);

/* The run was stopped at that time, so its steady part ends there at the latest. */
void journal_reading_ends(Journal *journal, double seconds);

/* RECORDS of those that readers found were dealt with. */
void journal_tally(Journal *journal, uint64_t epoch, const Tally *tally, uint64_t records);

void journal_damage(Journal *journal, const Damage *damage);
void journal_latency(Journal *journal, Latency latency, const Histogram *nanoseconds);
void journal_checkpoint(Journal *journal, const Snapshot *span, bool whole);

/* Whether the first epoch is over and gave no image. */
bool journal_found_nothing(Journal *journal);
