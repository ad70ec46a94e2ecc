#include "measure/run_result.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/series.h"
#include "measure/soundness.h"
#include "measure/statistics.h"
#include "measure/summary.h"

#include <math.h>

/* MLPerf Storage's rules for the size of a dataset. */
enum { MLPERF_STEPS_LEAST = 500, MLPERF_MEMORY_TIMES = 5 };

#define NOTABLE_SHARE 0.05

static const char *string_or_null(const char *string)
{
    return *string ? string : NULL;
}

static void shuffle_notes_put(Json *notes, const Snapshot *end)
{
    double undelivered = snapshot_ratio(end, LEVEL_SHUFFLED_RECORDS, COUNTER_RECORDS);
    if (end->of[COUNTER_IMAGES] > 0 && undelivered > NOTABLE_SHARE)
        json_put_format(
            notes, NULL,
            "%s of the records read were still in the shuffle buffer at the end, so the "
            "whole run's rate is low. Use the steady rate, run for longer, or lower "
            "--shuffle-buffer.",
            units_percent(undelivered).text);
    if (snapshot_busy_share(end) - snapshot_utilization(end) > NOTABLE_SHARE)
        json_put_format(notes, NULL,
                        "The GPUs were %s busy only by using up the shuffle buffer. The "
                        "utilization given is what reading could sustain.",
                        units_percent(snapshot_busy_share(end)).text);
}

static void status_put(Json *result, const Measurement *measurement)
{
    json_put_string(result, "status", run_status_name(measurement->status));
    json_put_bool(result, "partial", measurement->status != RUN_COMPLETE);
    json_put_string(result, "error", string_or_null(measurement->error.message));
    Json *notes = json_put_array(result, "notes");
    for (size_t i = 0; i < measurement->note_count; i++)
        json_put_string(notes, NULL, measurement->notes[i]);
    shuffle_notes_put(notes, measurement_end(measurement));
}

/* The median over the second half of the time that the count was being adjusted. */
static double workers_settled(const Measurement *measurement)
{
    double counts[TIMELINE_CAPACITY];
    size_t count = 0;
    double start = (measurement->first_batch_seconds + measurement->drain_seconds) / 2;
    for (size_t i = 0; i < measurement->timeline.count; i++) {
        const Snapshot *sample = &measurement->timeline.samples[i];
        if (sample->of[COUNTER_SECONDS] >= start &&
            sample->of[COUNTER_SECONDS] <= measurement->drain_seconds)
            counts[count++] = sample->of[LEVEL_ACTIVE_WORKERS];
    }
    return ceil(values_median(counts, count));
}

static void pipeline_put(Json *json, const Measurement *measurement, const Workload *workload)
{
    const RunSetup *setup = &measurement->setup;
    json_put_string(json, "engine", setup->engine);
    json_put_string(json, "engine_reason", string_or_null(setup->engine_reason));
    const ReadingSetup *reading = &setup->reading;
    json_put_string(json, "reading",
                    reading->known ? (reading->blocking ? "blocking" : "ahead") : NULL);
    Json *mount =
        json_put(json, "mount", reading->known && !reading->blocking ? json_new_object() : NULL);
    json_put_bool(mount, "opens_wait", reading->opens_wait);
    json_put_bool(mount, "reads_wait", reading->reads_wait);
    json_put_bool(mount, "needs_order", reading->needs_order);
    json_put_string(json, "simd", image_simd_name(workload->transform.simd));
    json_put_count(json, "loaders", setup->loaders);
    json_put_count(json, "readers", setup->readers);
    json_put_count(json, "workers", setup->workers);
    json_put_number(json, "workers_settled",
                    workload->batch.workers == WORKERS_AUTO ? workers_settled(measurement) : NAN);
    json_put_count(json, "interleave", setup->interleave);
    json_put_count(json, "open_ahead", setup->open_ahead);
    json_put_number(json, "cpus", setup->cpus);
    json_put_number(json, "memory_bytes", setup->memory_bytes);
    json_put_number(json, "predicted_memory_bytes", setup->predicted_memory_bytes);
}

static void bottleneck_put(Json *json, const Measurement *measurement)
{
    BottleneckVerdict verdict = summary_verdict(measurement);
    json_put_string(json, "verdict", bottleneck_name(verdict.bottleneck));
    json_put_string(json, "evidence", verdict.evidence);
    json_put_rounded(json, "cpu_share", verdict.cpu_share);
    json_put_rounded(json, "storage_share", verdict.storage_share);
    json_put_rounded(json, "reader_share", verdict.reader_share);
    json_put_rounded(json, "cpu_load", verdict.cpu_load);
}

static void states_put(Json *json, const Snapshot *end)
{
    Json *readers = json_put_object(json, "readers");
    json_put_rounded(readers, "busy", end->of[COUNTER_READER_BUSY]);
    json_put_rounded(readers, "waiting_for_storage", end->of[COUNTER_READER_STORAGE]);
    json_put_rounded(readers, "waiting_for_workers", end->of[COUNTER_READER_BLOCKED]);
    Json *workers = json_put_object(json, "workers");
    json_put_rounded(workers, "busy", end->of[COUNTER_WORKER_BUSY]);
    json_put_rounded(workers, "waiting_for_storage", end->of[COUNTER_WORKER_STORAGE]);
    json_put_rounded(workers, "waiting_for_readers", end->of[COUNTER_WORKER_READER]);
    json_put_rounded(workers, "waiting_for_batches", end->of[COUNTER_WORKER_BLOCKED]);
}

static void cache_put(Json *json, const Measurement *measurement, const Dataset *dataset)
{
    static const char *const methods[] = {
        [CACHE_METHOD_ACCOUNTING] = "accounting",
        [CACHE_METHOD_RESIDENCY] = "residency",
        [CACHE_METHOD_DIRECT] = "direct",
        [CACHE_METHOD_MEMORY] = "memory",
    };
    char path[PATH_MAX];
    dataset_shard_path(dataset, 0, path);
    json_put_bool(json, "involved", store_abilities(path)->page_cache);
    json_put_string(json, "method", methods[measurement->meter.method]);
    json_put_string(json, "reason", measurement->meter.reason);
    json_put_rounded(json, "resident_share_at_start", measurement->cache_state.resident_share);
    json_put_rounded(json, "prepare_seconds", measurement->cache_state.seconds);
    Json *curve =
        json_put(json, "curve", series_of_reuse(&measurement->reuse, dataset->total_bytes));
    json_put_bool(curve, "projected", measurement->reuse_projected);
}

static void load_put(Json *json, const Measurement *measurement)
{
    const Snapshot *end = measurement_end(measurement);
    json_put_rounded(json, "cpu_share",
                     snapshot_ratio(end, COUNTER_HOST_CPU_BUSY, COUNTER_HOST_CPU_TOTAL));
    json_put_rounded(json, "cores_busy",
                     snapshot_ratio(end, COUNTER_HOST_CPU_BUSY, COUNTER_SECONDS));
    json_put_rounded(json, "steal_share",
                     snapshot_ratio(end, COUNTER_HOST_CPU_STEAL, COUNTER_HOST_CPU_TOTAL));
    json_put_rounded(json, "throttled_seconds", end->of[COUNTER_THROTTLED_TIME]);
    json_put_rounded(json, "throttled_share",
                     snapshot_ratio(end, COUNTER_THROTTLED_PERIODS, COUNTER_QUOTA_PERIODS));
    json_put_number(json, "major_faults", end->of[COUNTER_MAJOR_FAULTS]);
    json_put_number(json, "swapped_bytes", end->of[COUNTER_SWAPPED_BYTES]);
    double available = NAN;
    for (size_t i = 0; i < measurement->timeline.count; i++)
        available = fmin(available, measurement->timeline.samples[i].of[LEVEL_AVAILABLE_BYTES]);
    json_put_number(json, "least_available_bytes", available);
}

static void slow_shards_put(Json *list, const VisitLog *visits, const Dataset *dataset)
{
    for (const Visit *visit = visits->slow; visit < visits->slow + visits->slow_count; visit++) {
        char path[PATH_MAX];
        dataset_shard_path(dataset, visit->shard, path);
        Json *json = json_put_object(list, NULL);
        json_put_string(json, "file", path);
        json_put_count(json, "epoch", (uint64_t)visit->epoch + 1);
        json_put_count(json, "bytes", visit->bytes);
        json_put_count(json, "reads", visit->reads);
        json_put_rounded(json, "open_seconds", visit->open_seconds);
        json_put_rounded(json, "mean_read_seconds",
                         visit->reads ? visit->read_seconds / visit->reads : NAN);
        json_put_rounded(json, "max_read_seconds", visit->longest_read_seconds);
    }
}

/* NULL, which is null in the result, where the host has no such counters. */
static Json *requests_describe(const Snapshot *end, Counter reads, Counter bytes)
{
    Json *json = isnan(end->of[reads]) ? NULL : json_new_object();
    json_put_number(json, "reads", end->of[reads]);
    json_put_number(json, "bytes", end->of[bytes]);
    json_put_rounded(json, "mean_read_bytes", snapshot_ratio(end, bytes, reads));
    return json;
}

static Json *objects_describe(const Snapshot *end)
{
    if (!(end->of[COUNTER_OBJECT_REQUESTS] > 0))
        return NULL;
    Json *json = json_new_object();
    json_put_number(json, "requests", end->of[COUNTER_OBJECT_REQUESTS]);
    json_put_rounded(json, "requests_per_second",
                     snapshot_ratio(end, COUNTER_OBJECT_REQUESTS, COUNTER_SECONDS));
    json_put_number(json, "retries", end->of[COUNTER_OBJECT_RETRIES]);
    json_put_number(json, "throttled", end->of[COUNTER_OBJECT_THROTTLED]);
    json_put_number(json, "retried_bytes", end->of[COUNTER_OBJECT_RETRIED_BYTES]);
    json_put_number(json, "connections", end->of[COUNTER_OBJECT_CONNECTIONS]);
    json_put_rounded(json, "cpu_seconds", end->of[COUNTER_OBJECT_CPU]);
    json_put_rounded(json, "cpu_seconds_per_gigabyte",
                     1e9 * end->of[COUNTER_OBJECT_CPU] /
                         (end->of[COUNTER_BYTES] + end->of[COUNTER_CHECKPOINT_BYTES]));
    return json;
}

static void storage_put(Json *json, const Measurement *measurement, const Dataset *dataset)
{
    const Snapshot *end = measurement_end(measurement);
    json_put_number(json, "opens", end->of[COUNTER_OPENS]);
    json_put_number(json, "reads", end->of[COUNTER_READS]);
    json_put_number(json, "short_reads", end->of[COUNTER_SHORT_READS]);
    json_put_rounded(json, "mean_read_bytes", snapshot_ratio(end, COUNTER_BYTES, COUNTER_READS));
    Json *depth = json_put_object(json, "queue_depth");
    json_put_count(depth, "allowed", measurement->setup.queue_depth);
    json_put_rounded(depth, "mean",
                     measurement->latency_ns[LATENCY_READ].sum / 1e9 / end->of[COUNTER_SECONDS]);
    json_put_count(depth, "max", measurement->most_reads_in_flight);
    slow_shards_put(json_put_array(json, "slowest_shards"), &measurement->visits, dataset);

    Json *device = json_put(json, "device",
                            requests_describe(end, COUNTER_DEVICE_READS, COUNTER_DEVICE_BYTES));
    json_put_rounded(device, "mean_read_seconds",
                     snapshot_ratio(end, COUNTER_DEVICE_READ_TIME, COUNTER_DEVICE_READS));
    json_put_rounded(device, "busy_share",
                     snapshot_ratio(end, COUNTER_DEVICE_BUSY_TIME, COUNTER_SECONDS));
    Json *nfs = json_put(json, "nfs", requests_describe(end, COUNTER_NFS_READS, COUNTER_NFS_BYTES));
    json_put_rounded(nfs, "mean_round_trip_seconds",
                     snapshot_ratio(end, COUNTER_NFS_ROUND_TRIP_TIME, COUNTER_NFS_READS));
    json_put_rounded(nfs, "mean_queue_seconds",
                     snapshot_ratio(end, COUNTER_NFS_QUEUE_TIME, COUNTER_NFS_READS));
    json_put_number(nfs, "retransmissions", end->of[COUNTER_NFS_RETRANSMISSIONS]);
    json_put(json, "objects", objects_describe(end));
}

static Json *accelerators_describe(const Measurement *measurement, const Workload *workload)
{
    if (measurement->setup.accelerators == 0)
        return NULL;
    const Snapshot *end = measurement_end(measurement);
    double step_seconds = (double)workload->accelerators.step_ns / 1e9;
    double batch = workload->batch.batch_memory_bytes
                       ? snapshot_ratio(end, COUNTER_IMAGES, COUNTER_BATCHES)
                       : (double)workload->batch.batch_size;
    if (measurement->loader.batch_size > 0)
        batch = (double)measurement->loader.batch_size;
    Json *json = json_new_object();
    json_put_count(json, "count", measurement->setup.accelerators);
    json_put_number(json, "step_seconds", step_seconds);
    json_put_rounded(json, "demand_images_per_second",
                     measurement->setup.accelerators * batch / step_seconds);
    Json *steps = json_put_object(json, "steps");
    json_put_count(steps, "least", measurement->steps.least);
    json_put_rounded(steps, "mean",
                     (double)measurement->steps.count / measurement->setup.accelerators);
    json_put_count(steps, "most", measurement->steps.most);
    json_put_rounded(json, "startup_seconds",
                     end->of[COUNTER_ACCELERATOR_STARTUP] / measurement->setup.accelerators);
    json_put_rounded(json, "compute_seconds", end->of[COUNTER_ACCELERATOR_COMPUTE]);
    json_put_rounded(json, "stall_seconds", end->of[COUNTER_ACCELERATOR_WAIT]);
    json_put_rounded(json, "meeting_seconds", end->of[COUNTER_ACCELERATOR_MEET]);
    json_put_rounded(json, "checkpoint_seconds", end->of[COUNTER_ACCELERATOR_CHECKPOINT]);
    json_put_number(json, "stalls", end->of[COUNTER_STALLS]);
    Json *causes = json_put_object(json, "stall_seconds_by_cause");
    json_put_rounded(causes, "cpu", end->of[COUNTER_STALL_CPU]);
    json_put_rounded(causes, "storage", end->of[COUNTER_STALL_STORAGE]);
    json_put_rounded(causes, "readers", end->of[COUNTER_STALL_READER]);
    return json;
}

static void reading_put(Json *json, const Snapshot *span)
{
    json_put_rounded(json, "images_per_second",
                     snapshot_ratio(span, COUNTER_DELIVERED_IMAGES, COUNTER_SECONDS));
    json_put_rounded(json, "bytes_per_second",
                     snapshot_ratio(span, COUNTER_BYTES, COUNTER_SECONDS));
    json_put_rounded(json, "mean_read_seconds",
                     snapshot_ratio(span, COUNTER_READ_TIME, COUNTER_READS));
}

static Json *checkpoints_describe(const Measurement *measurement, const Workload *workload)
{
    if (workload->checkpoint.bytes == 0)
        return NULL;
    const CheckpointRecord *record = &measurement->checkpoints;
    double seconds = record->seconds;
    Snapshot otherwise = snapshot_between(&record->during, measurement_end(measurement));
    Json *json = json_new_object();
    json_put_number(json, "count", record->count);
    json_put_number(json, "bytes", record->bytes);
    json_put_rounded(json, "seconds", seconds);
    json_put_rounded(json, "bytes_per_second", seconds > 0 ? record->bytes / seconds : NAN);
    reading_put(json_put_object(json, "reading_during"), &record->during);
    reading_put(json_put_object(json, "reading_otherwise"), &otherwise);
    double pace = snapshot_ratio(&record->during, COUNTER_BYTES, COUNTER_SECONDS) /
                  snapshot_ratio(&otherwise, COUNTER_BYTES, COUNTER_SECONDS);
    bool blocks = workload->checkpoint.mode == CHECKPOINT_BLOCKING;
    json_put_rounded(json, "reading_slowdown", blocks || !isfinite(pace) ? NAN : fmax(1 - pace, 0));
    const Snapshot *end = measurement_end(measurement);
    double stopped = end->of[COUNTER_ACCELERATOR_CHECKPOINT];
    json_put_rounded(json, "pause_share",
                     stopped /
                         (stopped + end->of[COUNTER_ACCELERATOR_COMPUTE] +
                          end->of[COUNTER_ACCELERATOR_WAIT] + end->of[COUNTER_ACCELERATOR_MEET]));
    return json;
}

static Json *rules_describe(const Json *result, const Measurement *measurement,
                            const Workload *workload, const Dataset *dataset, const Json *hosts)
{
    if (!workload->label.mlperf_rules)
        return NULL;
    const RunSetup *setup = &measurement->setup;
    double steps_bytes = (double)MLPERF_STEPS_LEAST * setup->accelerators *
                         (double)workload->batch.batch_size * (double)dataset->mean_record_bytes;
    double memory_bytes = 0; /* the rule counts all that is installed, whatever a cgroup allows */
    JSON_FOR_EACH (host, hosts)
        memory_bytes += json_number(host, "memory_bytes");
    double least_bytes = fmax(steps_bytes, MLPERF_MEMORY_TIMES * memory_bytes);
    Json *json = json_new_object();
    json_put_bool(json, "unofficial", true);
    json_put_number(json, "least_utilization", workload->label.least_utilization);
    json_put_bool(json, "utilization_met",
                  soundness_feeding(result, workload->label.least_utilization) == FEEDING_FED);
    json_put_number(json, "least_dataset_bytes", least_bytes);
    json_put_bool(json, "size_met", (double)dataset->total_bytes >= least_bytes);
    return json;
}

Json *damage_to_json(const Damage *damage, const Dataset *dataset)
{
    char path[PATH_MAX];
    dataset_shard_path(dataset, damage->shard, path);
    Json *json = json_new_object();
    json_put_string(json, "file", path);
    json_put_number(json, "record", damage->whole_file ? NAN : (double)damage->record);
    json_put_number(json, "offset", damage->whole_file ? NAN : (double)damage->offset);
    json_put_bool(json, "compressed", damage->compressed);
    json_put_string(json, "cause", damage->cause);
    Text message = {0};
    damage_describe(damage, dataset, &message);
    json_put_string(json, "message", text_string(&message));
    text_free(&message);
    return json;
}

/* What only feedbench's own readers can tell. */
static void unseen_clear(Json *result)
{
    static const char *const members[][2] = {
        {"pipeline", "engine"},     {"pipeline", "simd"},       {"pipeline", "readers"},
        {"pipeline", "interleave"}, {"pipeline", "open_ahead"}, {"thread_seconds", "readers"},
        {"storage", "queue_depth"},
    };
    for (size_t i = 0; i < COUNT_OF(members); i++)
        json_put(json_get(result, members[i][0]), members[i][1], NULL);
}

void run_result_fill(Json *result, const Measurement *measurement, const Workload *workload,
                     const Dataset *dataset, Json *hosts)
{
    static const char *const latencies[] = {"open", "read", "image", "batch_wait", "first_byte"};
    status_put(result, measurement);
    json_put(result, "summary", summary_of_run(measurement, workload));
    bottleneck_put(json_put_object(result, "bottleneck"), measurement);
    json_put(result, "workload", workload_to_json(workload));
    json_put(result, "dataset", dataset_describe(dataset));
    json_put(result, "hosts", hosts);
    pipeline_put(json_put_object(result, "pipeline"), measurement, workload);
    json_put(result, "loader", summary_of_loader(measurement));
    states_put(json_put_object(result, "thread_seconds"), measurement_end(measurement));
    load_put(json_put_object(result, "host_load"), measurement);
    cache_put(json_put_object(result, "cache"), measurement, dataset);
    storage_put(json_put_object(result, "storage"), measurement, dataset);
    Json *latency = json_put_object(result, "latency");
    for (size_t i = 0; i < LATENCY_COUNT; i++)
        json_put(latency, latencies[i], series_of_latency(&measurement->latency_ns[i]));
    json_put(result, "accelerators", accelerators_describe(measurement, workload));
    json_put(result, "checkpoints", checkpoints_describe(measurement, workload));

    Json *damage = json_put_array(result, "damage");
    for (size_t i = 0; i < measurement->damage_count; i++)
        json_put(damage, NULL, damage_to_json(&measurement->damage[i], dataset));
    Json *epochs = json_put_array(result, "epochs");
    for (size_t i = 0; i < MIN(measurement->epochs_begun, EPOCH_CAPACITY); i++)
        json_put(epochs, NULL, summary_of_epoch(measurement, workload, i));
    json_put(result, "mlperf", rules_describe(result, measurement, workload, dataset, hosts));
    if (loader_is_real(&measurement->loader))
        unseen_clear(result);
    json_put(result, "timeline", series_of_timeline(&measurement->timeline));
    json_put(result, "access", series_of_visits(&measurement->visits, dataset));
}
