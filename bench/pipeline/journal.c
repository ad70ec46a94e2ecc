#include "pipeline/journal.h"

#include "base/array.h"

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

struct Journal {
    pthread_mutex_t mutex;
    Measurement *measurement;
    const Dataset *dataset;
    unsigned readers;
    bool is_open;
    SnapshotSource *source;
    void *context;
    ReuseTracker *tracker;
    uint16_t *openers; /* for each shard */
    double attributed_fetched_bytes;
    size_t first_open_epoch;
    EpochProgress epochs[EPOCH_CAPACITY + 1]; /* the last stands for all later ones */
};

Journal *journal_create(Measurement *measurement, const Dataset *dataset, unsigned readers,
                        Error *error)
{
    Journal *journal = calloc(1, sizeof *journal);
    if (!journal) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&journal->mutex, NULL);
    journal->measurement = measurement;
    journal->dataset = dataset;
    journal->readers = readers;
    journal->tracker = reuse_tracker_create(dataset->shard_count, dataset->total_bytes, error);
    journal->openers = calloc(dataset->shard_count, sizeof *journal->openers);
    if (journal->tracker && journal->openers)
        return journal;
    error_no_memory(error);
    journal_destroy(journal);
    return NULL;
}

void journal_destroy(Journal *journal)
{
    if (!journal)
        return;
    if (journal->tracker)
        reuse_tracker_destroy(journal->tracker);
    free(journal->openers);
    free(journal);
}

/* NULL, without the lock, when the journal is closed. */
static Measurement *journal_lock(Journal *journal)
{
    pthread_mutex_lock(&journal->mutex);
    if (journal->is_open)
        return journal->measurement;
    pthread_mutex_unlock(&journal->mutex);
    return NULL;
}

static void journal_unlock(Journal *journal)
{
    pthread_mutex_unlock(&journal->mutex);
}

static EpochProgress *progress_of(Journal *journal, uint64_t epoch)
{
    return &journal->epochs[MIN(epoch, EPOCH_CAPACITY)];
}

static size_t epochs_listed(const Journal *journal)
{
    return MIN(journal->measurement->epochs_begun, EPOCH_CAPACITY);
}

/* The kernel counts fetched bytes for the whole process. Those since the last time go to the
 * epochs in proportion to the bytes read for each, which is exact with one loader. */
static void fetched_attribute(Journal *journal, double fetched_bytes)
{
    uint64_t fresh[EPOCH_CAPACITY + 1];
    double all_fresh = 0;
    for (size_t i = 0; i <= epochs_listed(journal); i++) {
        fresh[i] = journal->epochs[i].bytes - journal->epochs[i].attributed_bytes;
        journal->epochs[i].attributed_bytes += fresh[i];
        all_fresh += (double)fresh[i];
    }
    double fetched = fetched_bytes - journal->attributed_fetched_bytes;
    for (size_t i = 0; i < epochs_listed(journal); i++) {
        EpochRecord *record = &journal->measurement->epochs[i];
        record->bytes += (double)fresh[i];
        record->fetched_bytes += fetched * (fresh[i] ? (double)fresh[i] / all_fresh : 0);
    }
    journal->attributed_fetched_bytes = fetched_bytes;
}

static void finished_epochs_close(Journal *journal)
{
    for (; journal->first_open_epoch < epochs_listed(journal); journal->first_open_epoch++) {
        const EpochProgress *progress = &journal->epochs[journal->first_open_epoch];
        if (progress->readers_done < journal->readers ||
            progress->records_done < progress->records_found)
            return;
        EpochRecord *record = &journal->measurement->epochs[journal->first_open_epoch];
        record->end = journal_snapshot(journal);
        record->complete = true;
    }
}

void journal_open(Journal *journal, SnapshotSource *source, void *context)
{
    pthread_mutex_lock(&journal->mutex);
    journal->is_open = true;
    journal->source = source;
    journal->context = context;
    journal_unlock(journal);
}

void journal_close(Journal *journal, const Snapshot *end)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    fetched_attribute(journal, end->of[COUNTER_FETCHED_BYTES]);
    for (size_t i = 0; i < epochs_listed(journal); i++) {
        if (!measurement->epochs[i].complete || i + 1 == measurement->epochs_begun)
            measurement->epochs[i].end = *end;
    }
    reuse_tracker_curve(journal->tracker, &measurement->reuse);
    journal->is_open = false;
    journal_unlock(journal);
}

Snapshot journal_snapshot(const Journal *journal)
{
    return journal->source(journal->context);
}

void journal_epoch_begun(Journal *journal, uint64_t epoch)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    measurement->epochs_begun = MAX(measurement->epochs_begun, epoch + 1);
    journal_unlock(journal);
}

bool journal_shard_opened(Journal *journal, uint32_t shard, uint64_t epoch)
{
    if (!journal_lock(journal))
        return false;
    bool shared = journal->openers[shard]++ > 0;
    reuse_tracker_access(journal->tracker, shard, dataset_shard_bytes(journal->dataset, shard),
                         epoch > 0);
    journal_unlock(journal);
    return shared;
}

void journal_bytes_read(Journal *journal, uint64_t epoch, uint64_t bytes)
{
    atomic_fetch_add_explicit(&progress_of(journal, epoch)->bytes, bytes, memory_order_relaxed);
}

void journal_visit(Journal *journal, const Visit *visit)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    journal->openers[visit->shard]--;
    visit_log_add(&measurement->visits, visit);
    journal_unlock(journal);
}

void journal_epoch_read(Journal *journal, uint64_t epoch, uint64_t records)
{
    if (!journal_lock(journal))
        return;
    progress_of(journal, epoch)->readers_done++;
    progress_of(journal, epoch)->records_found += records;
    finished_epochs_close(journal);
    journal_unlock(journal);
}

void journal_reads_rest(Journal *journal, uint64_t epoch, bool last)
{
    if ((epoch >= EPOCH_CAPACITY && !last) || !journal_lock(journal))
        return;
    Snapshot now = journal_snapshot(journal);
    fetched_attribute(journal, now.of[COUNTER_FETCHED_BYTES]);
    journal_unlock(journal);
    if (last)
        journal_reading_ends(journal, now.of[COUNTER_SECONDS]);
}

void journal_reading_ends(Journal *journal, double seconds)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    measurement->drain_seconds = fmin(measurement->drain_seconds, seconds);
    journal_unlock(journal);
}

void journal_tally(Journal *journal, uint64_t epoch, const Tally *tally, uint64_t records)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    tally_add(&measurement->tally, tally);
    if (epoch < EPOCH_CAPACITY)
        tally_add(&measurement->epochs[epoch].tally, tally);
    progress_of(journal, epoch)->records_done += records;
    finished_epochs_close(journal);
    journal_unlock(journal);
}

void journal_damage(Journal *journal, const Damage *damage)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    measurement_add_damage(measurement, damage);
    journal_unlock(journal);
}

void journal_latency(Journal *journal, Latency latency, const Histogram *nanoseconds)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    histogram_merge(&measurement->latency_ns[latency], nanoseconds);
    journal_unlock(journal);
}

void journal_checkpoint(Journal *journal, const Snapshot *span, bool whole)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return;
    if (whole) {
        measurement->checkpoints.count++;
        measurement->checkpoints.bytes += span->of[COUNTER_CHECKPOINT_BYTES];
        measurement->checkpoints.seconds += span->of[COUNTER_SECONDS];
    }
    for (size_t i = 0; i < COUNTER_FIRST_OF_HOST; i++)
        measurement->checkpoints.during.of[i] += span->of[i];
    journal_unlock(journal);
}

bool journal_found_nothing(Journal *journal)
{
    Measurement *measurement = journal_lock(journal);
    if (!measurement)
        return false;
    bool nothing = measurement->epochs[0].complete && measurement->epochs[0].tally.images == 0;
    journal_unlock(journal);
    return nothing;
}
