/* Ranks that never ran, with figures that are easy to add up. */
#pragma once

#include "base/array.h"
#include "cluster/collect.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { IMAGE_BYTES = 1000, HOST_BUSY_CPUS = 3, NFS_BYTES_PER_SECOND = 5000 };

typedef struct {
    double seconds;
    double images_per_second;
    uint64_t read_ns;
    unsigned epochs;
    unsigned visits;
} MadeUp;

static inline Snapshot made_up_snapshot(const MadeUp *rank, double seconds)
{
    double images = rank->images_per_second * seconds;
    return (Snapshot){.of = {
                          [COUNTER_SECONDS] = seconds,
                          [COUNTER_IMAGES] = images,
                          [COUNTER_DELIVERED_IMAGES] = images,
                          [COUNTER_OPENS] = images / 100,
                          [COUNTER_BYTES] = images * IMAGE_BYTES,
                          [COUNTER_FETCHED_BYTES] = images * IMAGE_BYTES,
                          [COUNTER_HOST_CPU_BUSY] = HOST_BUSY_CPUS * seconds,
                          [COUNTER_NFS_BYTES] = NFS_BYTES_PER_SECOND * seconds,
                          [COUNTER_DEVICE_BYTES] = NAN,
                          [LEVEL_PAGE_CACHE_BYTES] = 1e9,
                          [LEVEL_PEAK_RSS_BYTES] = 1e6,
                      }};
}

/* It works at an even rate, and is sampled at times that are no multiples of a tenth of a second.
 */
static inline void made_up_measure(const MadeUp *rank, Measurement *measurement)
{
    memset(measurement, 0, sizeof *measurement);
    uint64_t images = (uint64_t)llround(rank->images_per_second * rank->seconds);
    measurement->setup = (RunSetup){"uring", .workers = 2, .cpus = 2, .memory_bytes = 8e9};
    measurement->tally = (Tally){.images = images, .checksum = UINT64_MAX};
    measurement->first_batch_seconds = images ? 10 / rank->images_per_second : NAN;
    measurement->drain_seconds = rank->seconds;
    size_t samples = (size_t)fmin(ceil(rank->seconds / 0.107), TIMELINE_CAPACITY - 1);
    for (size_t i = 0; i <= samples; i++) {
        Snapshot sample = made_up_snapshot(rank, rank->seconds * (double)i / (double)samples);
        timeline_add(&measurement->timeline, &sample);
    }
    measurement->epochs_begun = rank->epochs;
    for (unsigned i = 0; i < rank->epochs; i++)
        measurement->epochs[i] = (EpochRecord){
            .tally.images = images / rank->epochs,
            .end = made_up_snapshot(rank, rank->seconds * (i + 1) / rank->epochs),
            .complete = true,
        };
    histogram_add(&measurement->latency_ns[LATENCY_READ], rank->read_ns, images);
    for (unsigned i = 0; i < rank->visits; i++) {
        double at = rank->seconds * i / rank->visits;
        visit_log_add(&measurement->visits, &(Visit){.shard = i,
                                                     .marks = {at, at, at, at, at},
                                                     .read_seconds = (double)rank->read_ns / 1e9});
    }
}

static inline Text made_up_pack(RankLocation location, const Measurement *measurement)
{
    Json *host = json_new_object();
    json_put_format(host, "name", "host-%u", location.host);
    json_put_format(json_put_object(json_put_array(host, "mounts"), NULL), "path", "/mnt/%u",
                    (unsigned)location.device);
    Text packed = {0};
    rank_report_pack(&(RankReport){measurement, host, "/mnt/data", 0}, &packed);
    json_free(host);
    return packed;
}
