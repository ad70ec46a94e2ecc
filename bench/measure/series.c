#include "measure/series.h"

#include "base/array.h"
#include "base/file.h"

#include <math.h>

enum { BUCKETS_JOINED = HISTOGRAM_STEPS / 4 };

#define AS_IS COUNTER_COUNT

/* A column is one counter over another, or what a function makes of the interval. */
typedef struct {
    const char *name;
    Counter above;
    Counter below;
    double (*derive)(const Snapshot *span);
} Column;

static double cores_used(const Snapshot *span)
{
    return snapshot_cpu_seconds(span) / span->of[COUNTER_SECONDS];
}

static const Column columns[] = {
    {"images_per_second", COUNTER_DELIVERED_IMAGES, COUNTER_SECONDS, NULL},
    {"bytes_per_second", COUNTER_BYTES, COUNTER_SECONDS, NULL},
    {"fetched_bytes_per_second", COUNTER_FETCHED_BYTES, COUNTER_SECONDS, NULL},
    {"cache_hit_ratio", .derive = snapshot_hit_ratio},
    {"reads_in_flight", COUNTER_READ_TIME, COUNTER_SECONDS, NULL},
    {"read_latency_seconds", COUNTER_READ_TIME, COUNTER_READS, NULL},
    {"cores_used", .derive = cores_used},
    {"host_cpu_share", COUNTER_HOST_CPU_BUSY, COUNTER_HOST_CPU_TOTAL, NULL},
    {"throttled_share", COUNTER_THROTTLED_PERIODS, COUNTER_QUOTA_PERIODS, NULL},
    {"rss_bytes", LEVEL_RSS_BYTES, AS_IS, NULL},
    {"page_cache_bytes", LEVEL_PAGE_CACHE_BYTES, AS_IS, NULL},
    {"available_bytes", LEVEL_AVAILABLE_BYTES, AS_IS, NULL},
    {"workers", LEVEL_ACTIVE_WORKERS, AS_IS, NULL},
    {"queue_fill", LEVEL_QUEUED_PARCELS, LEVEL_PARCELS, NULL},
    {"shuffle_fill", LEVEL_SHUFFLED_RECORDS, LEVEL_SHUFFLE_CAPACITY, NULL},
    {"ready_batches", LEVEL_READY_BATCHES, AS_IS, NULL},
    {"accelerator_utilization", .derive = snapshot_busy_share},
    {"checkpoint_bytes_per_second", COUNTER_CHECKPOINT_BYTES, COUNTER_SECONDS, NULL},
    {"device_bytes_per_second", COUNTER_DEVICE_BYTES, COUNTER_SECONDS, NULL},
    {"device_reads_per_second", COUNTER_DEVICE_READS, COUNTER_SECONDS, NULL},
    {"device_busy_share", COUNTER_DEVICE_BUSY_TIME, COUNTER_SECONDS, NULL},
    {"nfs_bytes_per_second", COUNTER_NFS_BYTES, COUNTER_SECONDS, NULL},
    {"nfs_reads_per_second", COUNTER_NFS_READS, COUNTER_SECONDS, NULL},
    {"nfs_round_trip_seconds", COUNTER_NFS_ROUND_TRIP_TIME, COUNTER_NFS_READS, NULL},
    {"nfs_retransmissions", COUNTER_NFS_RETRANSMISSIONS, AS_IS, NULL},
};

static double column_value(const Column *column, const Snapshot *span)
{
    if (column->derive)
        return column->derive(span);
    return column->below == AS_IS ? span->of[column->above]
                                  : snapshot_ratio(span, column->above, column->below);
}

Json *series_of_timeline(const Timeline *timeline)
{
    Json *json = json_new_object();
    Json *seconds = json_put_array(json, "seconds");
    for (size_t i = 1; i < timeline->count; i++)
        json_put_rounded(seconds, NULL, timeline->samples[i].of[COUNTER_SECONDS]);
    for (const Column *column = columns; column < columns + COUNT_OF(columns); column++) {
        Json *values = json_put_array(json, column->name);
        bool known = false;
        for (size_t i = 1; i < timeline->count; i++) {
            Snapshot span = snapshot_between(&timeline->samples[i - 1], &timeline->samples[i]);
            double value = column_value(column, &span);
            known = known || isfinite(value);
            json_put_rounded(values, NULL, value < 0 ? 0 : value);
        }
        if (!known)
            json_put(json, column->name, NULL);
    }
    return json;
}

/* Four bins to a doubling, from the first that holds anything to the last. */
static void bins_put(Json *json, const Histogram *histogram)
{
    Json *edges = json_put_array(json, "edges_seconds");
    Json *counts = json_put_array(json, "counts");
    uint64_t seen = 0;
    for (size_t first = 0; seen < histogram->count; first += BUCKETS_JOINED) {
        uint64_t count = 0;
        for (size_t i = 0; i < BUCKETS_JOINED; i++)
            count += histogram->buckets[first + i];
        if (seen + count == 0)
            continue;
        if (seen == 0)
            json_put_rounded(edges, NULL, (double)histogram_bucket_start(first) / 1e9);
        json_put_rounded(edges, NULL, (double)histogram_bucket_start(first + BUCKETS_JOINED) / 1e9);
        json_put_count(counts, NULL, count);
        seen += count;
    }
}

Json *series_of_latency(const Histogram *nanoseconds)
{
    Json *json = json_new_object();
    json_put_count(json, "count", nanoseconds->count);
    json_put_rounded(json, "mean_seconds", histogram_mean(nanoseconds) / 1e9);
    json_put_rounded(json, "p50_seconds", histogram_percentile(nanoseconds, 0.5) / 1e9);
    json_put_rounded(json, "p95_seconds", histogram_percentile(nanoseconds, 0.95) / 1e9);
    json_put_rounded(json, "p99_seconds", histogram_percentile(nanoseconds, 0.99) / 1e9);
    json_put_rounded(json, "max_seconds", histogram_percentile(nanoseconds, 1) / 1e9);
    bins_put(json_put_object(json, "histogram"), nanoseconds);
    return json;
}

Json *series_of_visits(const VisitLog *visits, const Dataset *dataset)
{
    Json *json = json_new_object();
    json_put_count(json, "visits", visits->seen);
    Json *shards = json_put_array(json, "shard");
    Json *names = json_put_array(json, "name");
    Json *epochs = json_put_array(json, "epoch");
    Json *marks = json_put_array(json, "progress_seconds");
    for (size_t i = 0; i < visits->kept_count; i++) {
        char path[PATH_MAX];
        dataset_shard_path(dataset, visits->kept[i].shard, path);
        json_put_count(shards, NULL, visits->kept[i].shard);
        json_put_string(names, NULL, path_name(path));
        json_put_count(epochs, NULL, (uint64_t)visits->kept[i].epoch + 1);
    }
    for (size_t mark = 0; mark < VISIT_MARKS; mark++) {
        Json *times = json_put_array(marks, NULL);
        for (size_t i = 0; i < visits->kept_count; i++)
            json_put_rounded(times, NULL, visits->kept[i].marks[mark]);
    }
    return json;
}

Json *series_of_reuse(const ReuseCurve *curve, uint64_t dataset_bytes)
{
    if (!(curve->counted_bytes > 0))
        return NULL;
    Json *json = json_new_object();
    Json *sizes = json_put_array(json, "cache_bytes");
    Json *ratios = json_put_array(json, "hit_ratio");
    for (size_t i = 0; i < REUSE_POINTS; i++) {
        json_put_number(sizes, NULL, round((double)dataset_bytes * (double)i / (REUSE_POINTS - 1)));
        json_put_rounded(ratios, NULL, curve->hit_bytes[i] / curve->counted_bytes);
    }
    return json;
}
