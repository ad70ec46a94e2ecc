/* All that one run measured. Plain data of a fixed size, about 1 MB, without pointers. */
#pragma once

#include "base/histogram.h"
#include "cache/cache.h"
#include "cache/reuse.h"
#include "measure/loader.h"
#include "measure/new_memory.h"
#include "measure/snapshot.h"
#include "measure/visits.h"

enum { EPOCH_CAPACITY = 500, DAMAGE_CAPACITY = 100, NOTE_CAPACITY = 8, NOTE_BYTES = 320 };

/* Exact sums over records, in any order. The last two wrap. */
typedef struct {
    uint64_t images;
    uint64_t skipped;
    uint64_t lost_shards; /* given up part way, with --on-error skip */
    uint64_t lost_bytes;  /* the rest of those shards, in which records cannot be counted */
    uint64_t label_sum;
    uint64_t checksum;
} Tally;

static inline void tally_add(Tally *into, const Tally *from)
{
    into->images += from->images;
    into->skipped += from->skipped;
    into->lost_shards += from->lost_shards;
    into->lost_bytes += from->lost_bytes;
    into->label_sum += from->label_sum;
    into->checksum += from->checksum;
}

/* Counts belong to the epoch of their record. Times run to the epoch's last image. */
typedef struct {
    Tally tally;
    double bytes;
    double fetched_bytes;
    Snapshot end; /* without the host's counters */
    bool complete;
} EpochRecord;

typedef struct {
    uint32_t shard;
    bool whole_file; /* it could not be opened, so record and offset mean nothing */
    bool compressed; /* the offset counts uncompressed bytes */
    uint64_t record;
    uint64_t offset;
    char cause[400];
} Damage;

typedef enum { RUN_COMPLETE, RUN_INTERRUPTED, RUN_STALLED, RUN_FAILED } RunStatus;
typedef enum {
    LATENCY_OPEN,
    LATENCY_READ,
    LATENCY_IMAGE,
    LATENCY_BATCH,
    LATENCY_FIRST_BYTE,
    LATENCY_COUNT
} Latency;

/* How feedbench's own pipeline read. All zeroes for another load. */
typedef struct {
    bool known;
    bool blocking;
    bool opens_wait; /* these three as in MountHabits */
    bool reads_wait;
    bool needs_order;
    bool disordered; /* it needs order, and several reads were in flight in a file all the same */
    double sample_tokens; /* 0 for data that is not tokens */
    /* Where samples are read here and there in their files, the bytes of those files; or 0. */
    double scattered_bytes;
    bool overfetching;          /* such a read may bring much that belongs to other samples */
    double found_fetched_bytes; /* 0, or what was cached after a cold run that nothing counted */
} ReadingSetup;

/* What really ran, which the workload may have left open. */
typedef struct {
    char engine[16];
    char engine_reason[NOTE_BYTES]; /* "" or why it is not io_uring */
    ReadingSetup reading;
    uint32_t loaders;
    uint32_t readers;
    uint32_t workers;
    uint32_t accelerators;
    uint32_t interleave; /* these three over all loaders */
    uint32_t open_ahead;
    uint64_t queue_depth;
    double cpus; /* the cores that affinity and quota allow */
    double memory_bytes;
    double predicted_memory_bytes;
    NewMemoryCosts new_memory; /* measured only where images are decoded */
} RunSetup;

typedef struct {
    double count; /* these three of those that were written and synced whole */
    double bytes;
    double seconds;
    Snapshot during; /* the totals of the times when one of them was being written */
} CheckpointRecord;

/* The steps that accelerators finished. */
typedef struct {
    uint64_t count;
    uint64_t images;
    uint64_t least; /* these two of one accelerator */
    uint64_t most;
} Steps;

typedef struct {
    RunStatus status;
    Error error; /* unless it is complete */
    RunSetup setup;
    LoaderRecord loader;
    size_t note_count;
    char notes[NOTE_CAPACITY][NOTE_BYTES];

    Tally tally;
    Steps steps;
    uint64_t empty_epoch;       /* the first that gave no image, counted from 1; or 0 */
    Timeline timeline;          /* from the start to the end of the run, so never empty */
    double first_batch_seconds; /* when every loader had made one, or NAN */
    double warm_seconds;        /* when a real loader's workers had all made one; otherwise 0 */
    double drain_seconds;       /* when reading began to run out */
    uint64_t epochs_begun;
    EpochRecord epochs[EPOCH_CAPACITY];

    Histogram latency_ns[LATENCY_COUNT];
    uint64_t most_reads_in_flight;
    VisitLog visits;

    CacheMeter meter;
    CacheState cache_state; /* before the first epoch */
    ReuseCurve reuse;
    bool reuse_projected; /* from the order that a second epoch would have had */

    CheckpointRecord checkpoints;
    size_t damage_count;
    Damage damage[DAMAGE_CAPACITY]; /* the first ones, each once */
} Measurement;

static inline const Snapshot *measurement_end(const Measurement *measurement)
{
    return &measurement->timeline.samples[measurement->timeline.count - 1];
}

/* With accelerators, only the images of finished steps count. */
static inline uint64_t measurement_images(const Measurement *measurement)
{
    return measurement->setup.accelerators ? measurement->steps.images : measurement->tally.images;
}

const char *run_status_name(RunStatus status);

/* Adds a sentence for the user, unless it is there already or there is no room. */
void measurement_note(Measurement *measurement, const char *format, ...) PRINTF_LIKE(2, 3);

/* Lists it, unless it is there already or there is no room. */
void measurement_add_damage(Measurement *measurement, const Damage *damage);

/* "FILE: record 3 at offset 10205: CAUSE" */
void damage_describe(const Damage *damage, const Dataset *dataset, Text *text);
