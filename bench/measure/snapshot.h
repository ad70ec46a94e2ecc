/* Every counter of a run at one moment, and a timeline of such moments in bounded memory. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Times are seconds, summed over the threads of their kind. Each has a row in snapshot.c. */
typedef enum {
    /* Totals since the clock started. */
    COUNTER_SECONDS,
    COUNTER_PAUSED,           /* of those, while the process stood still */
    COUNTER_RECORDS,          /* found by the readers */
    COUNTER_IMAGES,           /* put into batches */
    COUNTER_DELIVERED_IMAGES, /* used by accelerators, evenly over each step; without any, all */
    COUNTER_BATCHES,
    COUNTER_BYTES,
    COUNTER_FETCHED_BYTES,
    COUNTER_OPENS,
    COUNTER_READS,
    COUNTER_SHORT_READS,
    COUNTER_READ_TIME,     /* the latencies of all reads */
    COUNTER_ENCODED_BYTES, /* of the decoded images */
    COUNTER_IMAGE_PIXELS,
    COUNTER_IMAGE_SAMPLES, /* over all components: 3 to a pixel at 4:4:4, and 1.5 at 4:2:0 */
    COUNTER_WINDOW_PIXELS,
    COUNTER_LARGE_PIXELS,  /* of the images that have more than LARGE_IMAGE_PIXELS */
    COUNTER_UNUSUAL_BYTES, /* of the encoded bytes, those of progressive JPEGs and PNGs */
    COUNTER_CPU_USER,
    COUNTER_CPU_SYSTEM,
    COUNTER_CPU_PARSE,
    COUNTER_CPU_DECODE,
    COUNTER_CPU_RESIZE,
    COUNTER_CPU_OTHER, /* what remains of the process's CPU time is reading */
    COUNTER_READER_BUSY,
    COUNTER_READER_STORAGE, /* waiting for an open or a read */
    COUNTER_READER_BLOCKED, /* waiting for the workers */
    COUNTER_WORKER_BUSY,
    COUNTER_WORKER_STARVED, /* without records, or not needed */
    COUNTER_WORKER_STORAGE, /* of such waits that are over, while the readers waited for storage */
    COUNTER_WORKER_READER,  /* likewise, while the readers did anything else */
    COUNTER_WORKER_BLOCKED, /* waiting for room in a batch */
    COUNTER_WORKER_ASLEEP,  /* these two are a real loader's */
    COUNTER_MAIN_BUSY,
    COUNTER_ACCELERATOR_COMPUTE,
    COUNTER_ACCELERATOR_WAIT, /* for a batch */
    COUNTER_ACCELERATOR_MEET,
    COUNTER_ACCELERATOR_CHECKPOINT,
    COUNTER_ACCELERATOR_STARTUP, /* before a loader that keeps up could have had a first batch */
    COUNTER_ACCELERATOR_STOPPED, /* after the run was told to stop */
    COUNTER_STALLS,
    COUNTER_STALL_CPU, /* an accelerator's waits, by what was going on upstream */
    COUNTER_STALL_STORAGE,
    COUNTER_STALL_READER,
    COUNTER_CHECKPOINT_BYTES,
    COUNTER_MAJOR_FAULTS,
    COUNTER_OBJECT_REQUESTS, /* these six as in Traffic */
    COUNTER_OBJECT_RETRIES,
    COUNTER_OBJECT_THROTTLED,
    COUNTER_OBJECT_RETRIED_BYTES,
    COUNTER_OBJECT_CONNECTIONS,
    COUNTER_OBJECT_CPU,
    /* Totals of the whole host, as in HostCounters. */
    COUNTER_HOST_CPU_BUSY,
    COUNTER_HOST_CPU_TOTAL,
    COUNTER_HOST_CPU_STEAL,
    COUNTER_THROTTLED_TIME,
    COUNTER_THROTTLED_PERIODS,
    COUNTER_QUOTA_PERIODS,
    COUNTER_SWAPPED_BYTES,
    COUNTER_DEVICE_READS,
    COUNTER_DEVICE_BYTES,
    COUNTER_DEVICE_READ_TIME,
    COUNTER_DEVICE_BUSY_TIME,
    COUNTER_NFS_READS,
    COUNTER_NFS_BYTES,
    COUNTER_NFS_ROUND_TRIP_TIME,
    COUNTER_NFS_QUEUE_TIME,
    COUNTER_NFS_RETRANSMISSIONS,
    /* Levels of the whole host. */
    LEVEL_PAGE_CACHE_BYTES,
    LEVEL_AVAILABLE_BYTES,
    /* Levels of the process. */
    LEVEL_RSS_BYTES,
    LEVEL_PEAK_RSS_BYTES,
    LEVEL_READERS,
    LEVEL_ACTIVE_WORKERS,
    LEVEL_MAIN_PROCESSES, /* of real loaders, whose active workers are their other processes */
    LEVEL_ACCELERATORS,
    LEVEL_QUEUED_PARCELS, /* waiting for a worker */
    LEVEL_PARCELS,
    LEVEL_SHUFFLED_RECORDS,
    LEVEL_SHUFFLE_CAPACITY,
    LEVEL_READY_BATCHES,
    COUNTER_COUNT,
} Counter;

typedef enum { KIND_TOTAL = 1, KIND_LEVEL } CounterKind;
typedef enum { IN_NUMBER, IN_BYTES, IN_SECONDS } CounterUnit; /* gauges count nanoseconds */

/* Whose it is. Processes that share a host or a mount see the same values, which must not add. */
typedef enum { OF_PROCESS, OF_HOST, OF_MOUNT } CounterScope;

typedef struct {
    CounterKind kind;
    CounterUnit unit;
    CounterScope scope;
    bool elapsed; /* wall time, which for several processes is the longest and not the sum */
} CounterInfo;

CounterInfo counter_info(Counter counter);

/* An unknown value is NAN. */
typedef struct {
    double of[COUNTER_COUNT];
} Snapshot;

/* What happened between two moments: totals are differences, and levels are those of END. */
Snapshot snapshot_between(const Snapshot *start, const Snapshot *end);

/* One counter over another; NAN when the second is not above 0. */
double snapshot_ratio(const Snapshot *span, Counter above, Counter below);

double snapshot_cpu_seconds(const Snapshot *span);
double snapshot_hit_ratio(const Snapshot *span);

/* The share of their time, without start-up, in which the accelerators computed. That is the
 * samples that they used over those that they wanted, whatever kept them from the rest. */
double snapshot_busy_share(const Snapshot *span);

/* The same, but no more than reading could sustain. A shuffle buffer fills before the first step,
 * and on that stock even storage that is far too slow would keep accelerators busy for a while. */
double snapshot_utilization(const Snapshot *span);

/* What utilization would be if waiting for batches were the only loss: without checkpoints, pauses
 * and the time after an accelerator's data ran out. */
double snapshot_fed_share(const Snapshot *span);

enum { TIMELINE_CAPACITY = 600 };

/* Start from {0}. */
typedef struct {
    size_t count;
    unsigned halvings;
    Snapshot samples[TIMELINE_CAPACITY];
} Timeline;

/* When it is full, every second sample goes, and the caller should add half as often. Samples are
 * totals, so that loses detail and nothing else. */
void timeline_add(Timeline *timeline, const Snapshot *sample);

/* Interpolated, and the first or last sample outside the timeline, which must not be empty. */
Snapshot timeline_at(const Timeline *timeline, double seconds);
