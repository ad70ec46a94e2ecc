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

void recorder_bytes_read(Recorder *recorder, uint64_t epoch, uint64_t bytes);

enum { READ_LOG_ENTRIES = 64 };

/* What one reader has yet to report. It goes in batches, so that readers of small samples share
 * neither a lock nor a cache line for each. Start from zeroes and the recorder. */
typedef struct {
    Recorder *recorder;
    uint64_t sent_ns;
    uint64_t epoch; /* of all that it holds but the visits */
    uint64_t bytes;
    size_t begun_count;
    struct {
        uint64_t extent;
        uint64_t bytes;
    } begun[READ_LOG_ENTRIES];
    size_t visit_count;
    Visit visits[READ_LOG_ENTRIES];
} ReadLog;

/* A visit ends what this begins. True when another loader is reading the extent already. Samples
 * in a random order are not followed one by one. */
bool read_log_begin(ReadLog *log, uint64_t extent, uint64_t bytes, uint64_t epoch);
void read_log_visit(ReadLog *log, uint64_t extent, const Visit *visit);
void read_log_bytes(ReadLog *log, uint64_t epoch, uint64_t bytes);

/* Before the reader reports an epoch, and before it ends. */
void read_log_send(ReadLog *log);

/* After each request, so that a thread that then hangs takes little with it. */
void read_log_send_if_due(ReadLog *log, uint64_t now_ns);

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
