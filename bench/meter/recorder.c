#include "meter/recorder.h"

#include "base/array.h"
#include "base/clock.h"

#include <math.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    _Atomic uint64_t bytes;
    uint64_t attributed_bytes; /* those whose share of the fetched bytes is settled */
    unsigned readers_done;
    uint64_t records_found;
    uint64_t records_done;
} EpochProgress;

struct Recorder {
    pthread_mutex_t mutex;
    Measurement *measurement;
    unsigned readers;
    bool is_open;
    SnapshotSource *source;
    void *context;
    ReuseTracker *tracker;
    _Atomic uint16_t *openers; /* for each extent, or NULL like the tracker */
    double attributed_fetched_bytes;
    size_t first_open_epoch;
    uint64_t fruitless_reads;                 /* of an epoch by a reader, since the last image */
    uint64_t fruitful_epoch;                  /* the latest that gave one */
    EpochProgress epochs[EPOCH_CAPACITY + 1]; /* the last stands for all later ones */
};

Recorder *recorder_create(Measurement *measurement, const Dataset *dataset, unsigned readers,
                          Error *error)
{
    Recorder *recorder = calloc(1, sizeof *recorder);
    if (!recorder) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&recorder->mutex, NULL);
    recorder->measurement = measurement;
    recorder->readers = readers;
    if (dataset->access == ACCESS_RANDOM) /* nothing is kept for each sample */
        return recorder;
    recorder->tracker =
        reuse_tracker_create((uint32_t)dataset->extent_count, dataset->total_bytes, error);
    recorder->openers = calloc(dataset->extent_count, sizeof *recorder->openers);
    if (recorder->tracker && recorder->openers)
        return recorder;
    error_no_memory(error);
    recorder_destroy(recorder);
    return NULL;
}

void recorder_destroy(Recorder *recorder)
{
    if (!recorder)
        return;
    if (recorder->tracker)
        reuse_tracker_destroy(recorder->tracker);
    free((void *)recorder->openers);
    free(recorder);
}

/* NULL, without the lock, when the recorder is closed. */
static Measurement *recorder_lock(Recorder *recorder)
{
    pthread_mutex_lock(&recorder->mutex);
    if (recorder->is_open)
        return recorder->measurement;
    pthread_mutex_unlock(&recorder->mutex);
    return NULL;
}

static void recorder_unlock(Recorder *recorder)
{
    pthread_mutex_unlock(&recorder->mutex);
}

static EpochProgress *progress_of(Recorder *recorder, uint64_t epoch)
{
    return &recorder->epochs[MIN(epoch, EPOCH_CAPACITY)];
}

static size_t epochs_listed(const Recorder *recorder)
{
    return MIN(recorder->measurement->epochs_begun, EPOCH_CAPACITY);
}

/* The kernel counts fetched bytes for the whole process. Those since the last time go to the
 * epochs in proportion to the bytes read for each, which is exact with one loader. */
static void fetched_attribute(Recorder *recorder, double fetched_bytes)
{
    uint64_t fresh[EPOCH_CAPACITY + 1];
    double all_fresh = 0;
    for (size_t i = 0; i <= epochs_listed(recorder); i++) {
        fresh[i] = recorder->epochs[i].bytes - recorder->epochs[i].attributed_bytes;
        recorder->epochs[i].attributed_bytes += fresh[i];
        all_fresh += (double)fresh[i];
    }
    double fetched = fetched_bytes - recorder->attributed_fetched_bytes;
    for (size_t i = 0; i < epochs_listed(recorder); i++) {
        EpochRecord *record = &recorder->measurement->epochs[i];
        record->bytes += (double)fresh[i];
        record->fetched_bytes += fetched * (fresh[i] ? (double)fresh[i] / all_fresh : 0);
    }
    recorder->attributed_fetched_bytes = fetched_bytes;
}

static void finished_epochs_close(Recorder *recorder)
{
    for (; recorder->first_open_epoch < epochs_listed(recorder); recorder->first_open_epoch++) {
        const EpochProgress *progress = &recorder->epochs[recorder->first_open_epoch];
        if (progress->readers_done < recorder->readers ||
            progress->records_done < progress->records_found)
            return;
        EpochRecord *record = &recorder->measurement->epochs[recorder->first_open_epoch];
        record->end = recorder->source(recorder->context);
        record->complete = true;
        if (record->tally.images == 0 && recorder->measurement->empty_epoch == 0)
            recorder->measurement->empty_epoch = recorder->first_open_epoch + 1;
    }
}

void recorder_open(Recorder *recorder, SnapshotSource *source, void *context)
{
    pthread_mutex_lock(&recorder->mutex);
    recorder->is_open = true;
    recorder->source = source;
    recorder->context = context;
    recorder_unlock(recorder);
}

void recorder_close(Recorder *recorder, const Snapshot *end)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    fetched_attribute(recorder, end->of[COUNTER_FETCHED_BYTES]);
    for (size_t i = 0; i < epochs_listed(recorder); i++) {
        if (!measurement->epochs[i].complete || i + 1 == measurement->epochs_begun)
            measurement->epochs[i].end = *end;
    }
    if (recorder->tracker)
        reuse_tracker_curve(recorder->tracker, &measurement->reuse);
    recorder->is_open = false;
    recorder_unlock(recorder);
}

Snapshot recorder_snapshot(Recorder *recorder)
{
    Snapshot now = {0};
    if (recorder_lock(recorder)) {
        now = recorder->source(recorder->context);
        recorder_unlock(recorder);
    }
    return now;
}

void recorder_epoch_begun(Recorder *recorder, uint64_t epoch)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    measurement->epochs_begun = MAX(measurement->epochs_begun, epoch + 1);
    recorder_unlock(recorder);
}

void recorder_bytes_read(Recorder *recorder, uint64_t epoch, uint64_t bytes)
{
    atomic_fetch_add_explicit(&progress_of(recorder, epoch)->bytes, bytes, memory_order_relaxed);
}

void read_log_send(ReadLog *log)
{
    Recorder *recorder = log->recorder;
    recorder_bytes_read(recorder, log->epoch, log->bytes);
    Measurement *measurement =
        log->begun_count || log->visit_count ? recorder_lock(recorder) : NULL;
    if (measurement) {
        for (size_t i = 0; i < log->begun_count; i++)
            reuse_tracker_access(recorder->tracker, (uint32_t)log->begun[i].extent,
                                 log->begun[i].bytes, log->epoch > 0);
        for (size_t i = 0; i < log->visit_count; i++)
            visit_log_add(&measurement->visits, &log->visits[i]);
        recorder_unlock(recorder);
    }
    log->bytes = log->begun_count = log->visit_count = 0;
}

void read_log_send_if_due(ReadLog *log, uint64_t now_ns)
{
    if (now_ns < log->sent_ns + NS_PER_MS)
        return;
    read_log_send(log);
    log->sent_ns = now_ns;
}

static void read_log_make_room(ReadLog *log, uint64_t epoch)
{
    if (epoch != log->epoch || MAX(log->begun_count, log->visit_count) == READ_LOG_ENTRIES)
        read_log_send(log);
    log->epoch = epoch;
}

bool read_log_begin(ReadLog *log, uint64_t extent, uint64_t bytes, uint64_t epoch)
{
    if (!log->recorder->tracker)
        return false;
    read_log_make_room(log, epoch);
    log->begun[log->begun_count].extent = extent;
    log->begun[log->begun_count++].bytes = bytes;
    return log->recorder->openers[extent]++ > 0;
}

void read_log_visit(ReadLog *log, uint64_t extent, const Visit *visit)
{
    read_log_make_room(log, log->epoch);
    log->visits[log->visit_count++] = *visit;
    if (log->recorder->openers)
        log->recorder->openers[extent]--;
}

void read_log_bytes(ReadLog *log, uint64_t epoch, uint64_t bytes)
{
    read_log_make_room(log, epoch);
    log->bytes += bytes;
}

void recorder_epoch_read(Recorder *recorder, uint64_t epoch, uint64_t records)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    /* Epochs past the list have no tallies, and readers are some way ahead of the workers. */
    if (++recorder->fruitless_reads > (uint64_t)EPOCH_CAPACITY * recorder->readers &&
        measurement->tally.images > 0 && measurement->empty_epoch == 0)
        measurement->empty_epoch = MAX(recorder->fruitful_epoch + 2, EPOCH_CAPACITY + 1);
    progress_of(recorder, epoch)->readers_done++;
    progress_of(recorder, epoch)->records_found += records;
    finished_epochs_close(recorder);
    recorder_unlock(recorder);
}

void recorder_reads_rest(Recorder *recorder, uint64_t epoch, bool last)
{
    if ((epoch >= EPOCH_CAPACITY && !last) || !recorder_lock(recorder))
        return;
    Snapshot now = recorder->source(recorder->context);
    fetched_attribute(recorder, now.of[COUNTER_FETCHED_BYTES]);
    recorder_unlock(recorder);
    if (last)
        recorder_reading_ends(recorder, now.of[COUNTER_SECONDS]);
}

void recorder_reading_ends(Recorder *recorder, double seconds)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    measurement->drain_seconds = fmin(measurement->drain_seconds, seconds);
    recorder_unlock(recorder);
}

void recorder_tally(Recorder *recorder, uint64_t epoch, const Tally *tally, uint64_t records)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    tally_add(&measurement->tally, tally);
    if (tally->images > 0) {
        recorder->fruitless_reads = 0;
        recorder->fruitful_epoch = MAX(recorder->fruitful_epoch, epoch);
    }
    if (epoch < EPOCH_CAPACITY)
        tally_add(&measurement->epochs[epoch].tally, tally);
    progress_of(recorder, epoch)->records_done += records;
    finished_epochs_close(recorder);
    recorder_unlock(recorder);
}

void recorder_damage(Recorder *recorder, const Damage *damage)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    measurement_add_damage(measurement, damage);
    recorder_unlock(recorder);
}

void recorder_latency(Recorder *recorder, Latency latency, const Histogram *nanoseconds)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    histogram_merge(&measurement->latency_ns[latency], nanoseconds);
    recorder_unlock(recorder);
}

void recorder_checkpoint(Recorder *recorder, const Snapshot *span, bool whole)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return;
    if (whole) {
        measurement->checkpoints.count++;
        measurement->checkpoints.bytes += span->of[COUNTER_CHECKPOINT_BYTES];
        measurement->checkpoints.seconds += span->of[COUNTER_SECONDS];
    }
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_info(counter).kind == KIND_TOTAL && counter_info(counter).scope == OF_PROCESS)
            measurement->checkpoints.during.of[counter] += span->of[counter];
    }
    recorder_unlock(recorder);
}

bool recorder_found_nothing(Recorder *recorder)
{
    Measurement *measurement = recorder_lock(recorder);
    if (!measurement)
        return false;
    bool nothing = measurement->empty_epoch > 0;
    recorder_unlock(recorder);
    return nothing;
}
