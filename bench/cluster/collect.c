#include "cluster/collect.h"

#include "measure/merge.h"
#include "measure/summary.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { WORD_BYTES = sizeof(uint64_t), MEASUREMENT_WORDS = sizeof(Measurement) / WORD_BYTES };

/* Most of a measurement is unused room. It travels as spans, each followed by its words. */
typedef struct {
    uint32_t zeros;
    uint32_t words;
} PackedRun;

struct Collector {
    const Workload *workload;
    RankLocation location; /* of the last rank */
    Json *hosts;
    Json *open_host;
    Measurement rank;
    Measurement mount;
    Measurement host;
    Measurement job;
};

static bool word_is_zero(const char *bytes, size_t word)
{
    uint64_t value;
    memcpy(&value, bytes + word * WORD_BYTES, sizeof value);
    return value == 0;
}

static void measurement_pack(const Measurement *measurement, Text *packed)
{
    const char *bytes = (const char *)measurement;
    for (size_t at = 0; at < MEASUREMENT_WORDS;) {
        PackedRun span = {0};
        for (; at < MEASUREMENT_WORDS && word_is_zero(bytes, at); at++)
            span.zeros++;
        for (; at < MEASUREMENT_WORDS && !word_is_zero(bytes, at); at++)
            span.words++;
        text_append_bytes(packed, &span, sizeof span);
        text_append_bytes(packed, bytes + (at - span.words) * WORD_BYTES,
                          (size_t)span.words * WORD_BYTES);
    }
}

/* Returns the bytes used, or 0 when they are no measurement. */
static size_t measurement_unpack(const char *packed, size_t size, Measurement *measurement)
{
    memset(measurement, 0, sizeof *measurement);
    size_t used = 0;
    for (size_t at = 0; at < MEASUREMENT_WORDS;) {
        PackedRun span;
        if (size - used < sizeof span)
            return 0;
        memcpy(&span, packed + used, sizeof span);
        used += sizeof span;
        at += span.zeros;
        size_t bytes = (size_t)span.words * WORD_BYTES;
        if (at + span.words > MEASUREMENT_WORDS || bytes > size - used)
            return 0;
        memcpy((char *)measurement + at * WORD_BYTES, packed + used, bytes);
        used += bytes;
        at += span.words;
    }
    return used;
}

static void figures_put(Json *json, const RankReport *report)
{
    const Measurement *measurement = report->measurement;
    const Snapshot *end = measurement_end(measurement);
    const Histogram *reads_ns = &measurement->latency_ns[LATENCY_READ];
    double seconds = end->of[COUNTER_SECONDS] - report->idle_seconds;
    double images = (double)measurement_images(measurement);
    double bytes = end->of[COUNTER_BYTES];
    double accelerators = measurement->setup.accelerators;
    json_put_string(json, "status", run_status_name(measurement->status));
    json_put_string(json, "path", report->path);
    json_put_count(json, "workers", measurement->setup.workers);
    json_put_rounded(json, "cpus", measurement->setup.cpus);
    json_put_number(json, "images", images);
    json_put_number(json, "bytes", bytes);
    json_put_rounded(json, "seconds", seconds);
    json_put_rounded(json, "images_per_second", images > 0 ? images / seconds : NAN);
    json_put_rounded(json, "bytes_per_second", bytes > 0 ? bytes / seconds : NAN);
    json_put_rounded(json, "cpu_seconds", snapshot_cpu_seconds(end));
    json_put_rounded(json, "cache_hit_ratio", snapshot_hit_ratio(end));
    json_put_string(json, "bottleneck", bottleneck_name(summary_verdict(measurement).bottleneck));
    json_put_rounded(json, "mean_read_seconds", histogram_mean(reads_ns) / 1e9);
    json_put_rounded(json, "p99_read_seconds", histogram_percentile(reads_ns, 0.99) / 1e9);
    json_put_rounded(json, "stall_seconds", end->of[COUNTER_ACCELERATOR_WAIT] / accelerators);
    json_put_rounded(json, "meeting_seconds", end->of[COUNTER_ACCELERATOR_MEET] / accelerators);
}

void rank_report_pack(const RankReport *report, Text *packed)
{
    measurement_pack(report->measurement, packed);
    Json *json = json_new_object();
    json_put(json, "host", json_copy(report->host));
    figures_put(json_put_object(json, "figures"), report);
    json_print(json, false, packed);
    json_free(json);
}

Collector *collector_create(const Workload *workload, Error *error)
{
    Collector *collector = calloc(1, sizeof *collector);
    if (!collector) {
        error_no_memory(error);
        return NULL;
    }
    collector->workload = workload;
    collector->hosts = json_new_array();
    return collector;
}

void collector_destroy(Collector *collector)
{
    if (collector)
        json_free(collector->hosts);
    free(collector);
}

static bool level_close(Measurement *level, Measurement *above, Shared shared)
{
    bool merged = level->timeline.count == 0 || measurement_merge(above, level, shared);
    level->timeline.count = 0;
    return merged;
}

/* ALONE: the job has no other host, to which a part of its cost would belong. */
static bool host_close(Collector *collector, bool alone)
{
    if (!level_close(&collector->mount, &collector->host, SHARED_HOST))
        return false;
    if (collector->host.timeline.count == 0)
        return true;
    Workload workload = *collector->workload;
    if (!alone)
        workload.run.cost_per_hour = 0;
    Json *json = collector->open_host;
    json_put(json, "summary", summary_of_run(&collector->host, &workload));
    json_put_rounded(json_put_object(json, "cache"), "resident_share_at_start",
                     collector->host.cache_state.resident_share);
    json_put(json, "ranks", json_take(json, "ranks"));
    collector->open_host = NULL;
    return level_close(&collector->host, &collector->job, SHARED_NOTHING);
}

static void mounts_add(Json *known, const Json *mounts)
{
    JSON_FOR_EACH (mount, mounts) {
        bool listed = false;
        JSON_FOR_EACH (other, known)
            listed = listed || json_equals(other, "path", json_string(mount, "path", ""));
        if (!listed)
            json_put(known, NULL, json_copy(mount));
    }
}

static void rank_list(Collector *collector, Json *report)
{
    if (!collector->open_host) {
        collector->open_host = json_put(collector->hosts, NULL, json_take(report, "host"));
        json_put_array(collector->open_host, "ranks");
    }
    mounts_add(json_get(collector->open_host, "mounts"), json_get(report, "host.mounts"));
    Json *entry = json_put_object(json_get(collector->open_host, "ranks"), NULL);
    json_put_count(entry, "rank", collector->location.rank);
    JSON_FOR_EACH (figure, json_get(report, "figures"))
        json_put(entry, json_key(figure), json_copy(figure));
}

static bool location_move(Collector *collector, RankLocation location)
{
    RankLocation last = collector->location;
    collector->location = location;
    if (location.host != last.host)
        return host_close(collector, false);
    return location.device == last.device ||
           level_close(&collector->mount, &collector->host, SHARED_HOST);
}

bool collector_add(Collector *collector, RankLocation location, const void *packed, size_t size,
                   Error *error)
{
    size_t used = measurement_unpack(packed, size, &collector->rank);
    Json *report =
        used ? json_parse((const char *)packed + used, size - used, ERROR_DATA, &(Error){0}) : NULL;
    if (!report)
        return error_set(error, ERROR_DATA, "the figures of rank %u cannot be read", location.rank);
    bool added = location_move(collector, location) &&
                 level_close(&collector->rank, &collector->mount, SHARED_HOST_AND_MOUNT);
    if (added)
        rank_list(collector, report);
    json_free(report);
    return added || error_no_memory(error);
}

Measurement *collector_finish(Collector *collector, Json **hosts, Error *error)
{
    bool closed = host_close(collector, json_length(collector->hosts) == 1);
    if (!closed)
        error_no_memory(error);
    *hosts = collector->hosts;
    collector->hosts = NULL;
    return closed && collector->job.timeline.count > 0 ? &collector->job : NULL;
}
