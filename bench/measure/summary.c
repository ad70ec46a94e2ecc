#include "measure/summary.h"

#include "base/array.h"
#include "measure/predict.h"
#include "measure/soundness.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

/* A steady part shorter than this share of the run does not speak for it. */
#define STEADY_SHARE_LEAST 0.3
#define NEGLIGIBLE_SHARE 0.01
#define COLD_SHARE_LEAST 0.2
#define REFETCHED_TIMES_LEAST 1.05

/* A stretch of a run. */
typedef struct {
    const Tally *tally;
    uint64_t images; /* those of the tally that were delivered */
    double made;     /* the images that the span's CPU time went into */
    Snapshot span;
    Steady steady;
} Stretch;

static Steady steady_between(const Measurement *measurement, double start, double end)
{
    double first_batch = measurement->first_batch_seconds;
    start = fmax(start, measurement->warm_seconds);
    return steady_find(&measurement->timeline, start > first_batch ? start : first_batch,
                       fmin(end, measurement->drain_seconds));
}

static Stretch stretch_of_run(const Measurement *measurement)
{
    return (Stretch){&measurement->tally, measurement_images(measurement),
                     (double)measurement->tally.images, *measurement_end(measurement),
                     steady_between(measurement, 0, INFINITY)};
}

static Snapshot steady_span(const Measurement *measurement, const Steady *steady)
{
    Snapshot start = timeline_at(&measurement->timeline, steady->start_seconds);
    Snapshot end = timeline_at(&measurement->timeline, steady->end_seconds);
    return snapshot_between(&start, &end);
}

/* What a real loader does before that is to start its workers, however long it takes. */
static bool steady_speaks(const Stretch *stretch)
{
    double seconds = stretch->steady.end_seconds - stretch->steady.start_seconds;
    bool real = stretch->span.of[LEVEL_MAIN_PROCESSES] > 0 && stretch->steady.images_per_second > 0;
    return !(stretch->span.of[COUNTER_PAUSED] > 0) &&
           (real || seconds >= STEADY_SHARE_LEAST * stretch->span.of[COUNTER_SECONDS]);
}

static Snapshot judged_span(const Measurement *measurement, const Stretch *stretch)
{
    return steady_speaks(stretch) ? steady_span(measurement, &stretch->steady) : stretch->span;
}

static BottleneckVerdict threads_judge(const Measurement *measurement, const Stretch *stretch)
{
    Snapshot span = judged_span(measurement, stretch);
    double cpus = measurement->setup.cpus;
    BottleneckVerdict verdict = bottleneck_judge(&span, cpus, steady_speaks(stretch));
    /* What a buffer held may have carried them through the steady part alone. */
    if (verdict.bottleneck == BOTTLENECK_ACCELERATOR &&
        snapshot_fed_share(&stretch->span) < UTILIZATION_GOAL)
        return bottleneck_judge(&stretch->span, cpus, false);
    return verdict;
}

static BottleneckVerdict stretch_judge(const Measurement *measurement, const Stretch *stretch)
{
    BottleneckVerdict verdict = threads_judge(measurement, stretch);
    if (verdict.bottleneck == BOTTLENECK_STORAGE && measurement->setup.reading.disordered) {
        verdict.bottleneck = BOTTLENECK_HARNESS;
        strcpy(verdict.evidence, "this mount streams each file, and several reads in flight in "
                                 "one file held it up");
    }
    return verdict;
}

/* Hits are the bytes read less those fetched. Where a read fetches more than its sample, the excess
 * hides hits. It is then known only if none can be hidden: nothing was fetched, nothing can have
 * been cached, or all was read and nothing was fetched twice. */
static bool hits_are_known(const Measurement *measurement, const Workload *workload,
                           const Snapshot *span)
{
    const ReadingSetup *reading = &measurement->setup.reading;
    if (!reading->overfetching || measurement->meter.method != CACHE_METHOD_ACCOUNTING ||
        snapshot_hit_ratio(span) >= 1 - NEGLIGIBLE_SHARE)
        return true;
    const Snapshot *end = measurement_end(measurement);
    bool read_once = measurement->epochs_begun <= 1 || workload->read.evict_each_epoch ||
                     workload->read.cache_limit_bytes > 0;
    if (read_once && measurement->cache_state.resident_share <= NEGLIGIBLE_SHARE)
        return true;
    return measurement->epochs[0].complete &&
           end->of[COUNTER_FETCHED_BYTES] <= REFETCHED_TIMES_LEAST * reading->scattered_bytes;
}

static void reading_put(Json *summary, const Measurement *measurement, const Stretch *stretch)
{
    const ReadingSetup *reading = &measurement->setup.reading;
    const Snapshot *span = &stretch->span;
    double seconds = span->of[COUNTER_SECONDS];
    CacheMethod method = measurement->meter.method;
    bool counted = method == CACHE_METHOD_ACCOUNTING || method == CACHE_METHOD_DIRECT;
    json_put_number(summary, "reads_per_second",
                    span->of[COUNTER_READS] > 0 ? span->of[COUNTER_READS] / seconds : NAN);
    json_put_number(summary, "tokens_per_second",
                    reading->sample_tokens > 0
                        ? reading->sample_tokens * (double)stretch->images / seconds
                        : NAN);
    json_put_rounded(summary, "storage_wait_ms_per_image",
                     reading->blocking
                         ? 1e3 * snapshot_ratio(span, COUNTER_WORKER_STORAGE, COUNTER_RECORDS)
                         : NAN);
    json_put_rounded(summary, "fetched_per_byte_used",
                     reading->scattered_bytes > 0 && counted
                         ? snapshot_ratio(span, COUNTER_FETCHED_BYTES, COUNTER_BYTES)
                         : NAN);
}

static void steady_put(Json *summary, const Steady *steady)
{
    Json *json = json_put_object(summary, "steady");
    json_put_number(json, "images_per_second", steady->images_per_second);
    json_put_number(json, "bytes_per_second", steady->bytes_per_second);
    json_put_bool(json, "settled", steady->settled);
    json_put_rounded(json, "start_seconds", steady->start_seconds);
    json_put_rounded(json, "end_seconds", steady->end_seconds);
}

static void cpu_put(Json *summary, const Snapshot *span, double images)
{
    double total = snapshot_cpu_seconds(span);
    json_put_number(summary, "cpu_seconds", total);
    json_put_number(summary, "cpu_ms_per_image", 1e3 * total / images);
    json_put_number(summary, "cpu_user_seconds", span->of[COUNTER_CPU_USER]);
    json_put_number(summary, "cpu_system_seconds", span->of[COUNTER_CPU_SYSTEM]);
    json_put_number(summary, "cores_used", total / span->of[COUNTER_SECONDS]);

    static const char *const names[] = {"parse", "decode", "resize", "other"};
    Json *stages = json_put_object(summary, "cpu_ms_per_image_by_stage");
    double reading = total;
    for (Counter stage = COUNTER_CPU_PARSE; stage <= COUNTER_CPU_OTHER; stage++)
        reading -= span->of[stage];
    json_put_number(stages, "read", 1e3 * fmax(reading, 0) / images);
    for (Counter stage = COUNTER_CPU_PARSE; stage <= COUNTER_CPU_OTHER; stage++)
        json_put_number(stages, names[stage - COUNTER_CPU_PARSE], 1e3 * span->of[stage] / images);
}

static void mean_image_put(Json *summary, const Snapshot *span)
{
    double decoded = span->of[COUNTER_IMAGE_PIXELS] > 0 ? span->of[COUNTER_IMAGES] : NAN;
    Json *json = json_put_object(summary, "mean_image");
    json_put_rounded(json, "bytes", span->of[COUNTER_ENCODED_BYTES] / decoded);
    json_put_rounded(json, "pixels", span->of[COUNTER_IMAGE_PIXELS] / decoded);
    json_put_rounded(json, "samples", span->of[COUNTER_IMAGE_SAMPLES] / decoded);
    json_put_rounded(json, "window_pixels", span->of[COUNTER_WINDOW_PIXELS] / decoded);
    json_put_rounded(json, "large_pixels", span->of[COUNTER_LARGE_PIXELS] / decoded);
}

static void new_memory_put(Json *summary, NewMemoryCosts costs)
{
    Json *json = json_put_object(summary, "new_memory_ns_per_byte");
    json_put_rounded(json, "heap", costs.heap);
    json_put_rounded(json, "block", costs.block);
    json_put_rounded(json, "shared", costs.shared);
}

static void predictions_put(Json *summary, const Snapshot *span, const Workload *workload,
                            NewMemoryCosts new_memory)
{
    static const char *const loaders[] = {"tensorflow", "pytorch"};
    static const char *const sources[] = {"none", "model", "user"};
    Json *figures = json_put_object(summary, "predicted_cpu_ms_per_image");
    Json *bases = json_put_object(summary, "prediction_basis");
    for (StockLoader loader = 0; loader < STOCK_LOADER_COUNT; loader++) {
        Prediction prediction = predict_stock_loader(loader, span, workload, new_memory);
        json_put_rounded(figures, loaders[loader], prediction.cpu_ms_per_image);
        Json *basis = json_put_object(bases, loaders[loader]);
        json_put_string(basis, "source", sources[prediction.source]);
        json_put_string(basis, "detail", prediction.detail);
    }
}

/* Workers that are not forked import everything again, from the page cache, and that is no hit on
 * the data. It is taken off only as far as the samples leave bytes unexplained. */
static Snapshot imports_leave_out(const LoaderRecord *loader, const Stretch *stretch)
{
    Snapshot span = stretch->span;
    double bytes = span.of[COUNTER_BYTES];
    double least = fmax(loader->sample_bytes * stretch->made, span.of[COUNTER_FETCHED_BYTES]);
    if (loader->sample_bytes > 0)
        span.of[COUNTER_BYTES] = fmin(bytes, fmax(bytes - loader->import_bytes, least));
    return span;
}

/* Its stages and labels are not seen. Its workers' start and the batches that they leave unfinished
 * are a large part of a short run, so the cost of a sample is that of the steady part. */
static void real_loader_amend(Json *summary, const Measurement *measurement, const Stretch *stretch)
{
    Snapshot span = steady_span(measurement, &stretch->steady);
    double images =
        span.of[measurement->setup.accelerators ? COUNTER_IMAGES : COUNTER_DELIVERED_IMAGES];
    if (stretch->steady.images_per_second > 0 && images > 0)
        json_put_number(summary, "cpu_ms_per_image", 1e3 * snapshot_cpu_seconds(&span) / images);
    static const char *const unseen[] = {"cpu_ms_per_image_by_stage", "label_sum", "engine",
                                         "predicted_cpu_ms_per_image", "reads_per_second"};
    for (size_t i = 0; i < COUNT_OF(unseen); i++)
        json_put(summary, unseen[i], NULL);
}

static Json *stretch_describe(const Measurement *measurement, const Workload *workload,
                              const Stretch *stretch)
{
    const Tally *tally = stretch->tally;
    const Snapshot *span = &stretch->span;
    double seconds = span->of[COUNTER_SECONDS];
    double bytes = span->of[COUNTER_BYTES];
    double images = stretch->images ? (double)stretch->images : NAN; /* no images have no rate */
    Snapshot data = imports_leave_out(&measurement->loader, stretch);
    double hit_ratio =
        hits_are_known(measurement, workload, span) ? snapshot_hit_ratio(&data) : NAN;
    double cost = workload->run.cost_per_hour > 0 ? workload->run.cost_per_hour : NAN;

    Json *summary = json_new_object();
    json_put_count(summary, "images", stretch->images);
    json_put_count(summary, "skipped", tally->skipped);
    json_put_count(summary, "lost_shards", tally->lost_shards);
    json_put_count(summary, "lost_bytes", tally->lost_bytes);
    json_put_number(summary, "label_sum",
                    workload->run.until <= UNTIL_READ ? NAN : (double)(int64_t)tally->label_sum);
    json_put_number(summary, "bytes", bytes);
    json_put_number(summary, "seconds", seconds);
    json_put_rounded(summary, "paused_seconds", span->of[COUNTER_PAUSED]);
    json_put_number(summary, "images_per_second", images / seconds);
    json_put_number(summary, "bytes_per_second", bytes > 0 ? bytes / seconds : NAN);
    if (workload->run.checksum)
        json_put_format(summary, "checksum", "%016" PRIx64, tally->checksum);
    else
        json_put(summary, "checksum", NULL);
    reading_put(summary, measurement, stretch);
    steady_put(summary, &stretch->steady);
    cpu_put(summary, span, stretch->made > 0 ? stretch->made : NAN);
    json_put_string(summary, "using",
                    loader_is_real(&measurement->loader) ? measurement->loader.using : "feedbench");
    json_put_number(summary, "peak_rss_bytes", span->of[LEVEL_PEAK_RSS_BYTES]);
    json_put_string(summary, "engine", measurement->setup.engine);
    json_put_number(summary, "cache_hit_ratio", hit_ratio);
    json_put_number(summary, "cached_bytes", round(hit_ratio * data.of[COUNTER_BYTES]));
    json_put_number(summary, "fetched_bytes", round(span->of[COUNTER_FETCHED_BYTES]));
    json_put_number(summary, "accelerator_utilization", snapshot_utilization(span));
    json_put_string(summary, "bottleneck",
                    bottleneck_name(stretch_judge(measurement, stretch).bottleneck));
    json_put_number(summary, "cost_per_1k_images", cost / 3600 * seconds * 1000 / images);
    mean_image_put(summary, span);
    new_memory_put(summary, measurement->setup.new_memory);
    predictions_put(summary, span, workload, measurement->setup.new_memory);
    if (loader_is_real(&measurement->loader))
        real_loader_amend(summary, measurement, stretch);
    return summary;
}

Json *summary_of_run(const Measurement *measurement, const Workload *workload)
{
    Stretch stretch = stretch_of_run(measurement);
    Json *summary = stretch_describe(measurement, workload, &stretch);
    json_put_number(summary, "batches",
                    measurement->setup.accelerators ? (double)measurement->steps.count
                                                    : stretch.span.of[COUNTER_BATCHES]);
    json_put_number(summary, "first_batch_seconds", measurement->first_batch_seconds);
    double found_bytes = measurement->setup.reading.found_fetched_bytes;
    if (found_bytes > 0) {
        json_put_number(summary, "fetched_bytes", found_bytes);
        json_put_rounded(summary, "fetched_per_byte_used",
                         found_bytes / stretch.span.of[COUNTER_BYTES]);
    }
    json_put_count(summary, "epochs", measurement->epochs_begun);
    return summary;
}

/* Of the first COUNT epochs. */
static uint64_t epochs_images(const Measurement *measurement, size_t count)
{
    uint64_t images = 0;
    for (size_t i = 0; i < count; i++)
        images += measurement->epochs[i].tally.images;
    return images;
}

/* Where the first COUNT epochs end. Batches are made ahead, so with accelerators that is when they
 * have used as many images. */
static Snapshot epochs_end(const Measurement *measurement, size_t count)
{
    const Timeline *timeline = &measurement->timeline;
    if (count == 0)
        return timeline->samples[0];
    const Snapshot *made = &measurement->epochs[count - 1].end;
    if (measurement->setup.accelerators == 0 || count == measurement->epochs_begun)
        return *made;
    double images = (double)epochs_images(measurement, count);
    for (const Snapshot *after = timeline->samples + 1; after < timeline->samples + timeline->count;
         after++) {
        double excess = after->of[COUNTER_DELIVERED_IMAGES] - images;
        if (excess < 0)
            continue;
        Snapshot span = snapshot_between(after - 1, after);
        double early = excess * snapshot_ratio(&span, COUNTER_SECONDS, COUNTER_DELIVERED_IMAGES);
        return timeline_at(timeline, after->of[COUNTER_SECONDS] - fmax(early, 0));
    }
    return *measurement_end(measurement);
}

/* A shuffle buffer takes in later epochs while the first is used. If the cache serves those, they
 * would thin out the first one's wait for storage, and it would pass for fed. */
static void first_epoch_wait_restore(Snapshot *span, const EpochRecord *record)
{
    double missed = record->fetched_bytes / record->bytes;
    double times = missed / snapshot_ratio(span, COUNTER_FETCHED_BYTES, COUNTER_BYTES);
    if (missed >= COLD_SHARE_LEAST && times > 1 && isfinite(times))
        span->of[COUNTER_READER_STORAGE] *= times;
}

Json *summary_of_epoch(const Measurement *measurement, const Workload *workload, size_t epoch)
{
    const EpochRecord *record = &measurement->epochs[epoch];
    const Snapshot start = epochs_end(measurement, epoch);
    const Snapshot end = epochs_end(measurement, epoch + 1);
    uint64_t delivered = measurement_images(measurement);
    delivered -= MIN(delivered, epochs_images(measurement, epoch));
    Stretch stretch = {
        &record->tally,
        MIN(record->tally.images, delivered),
        measurement->setup.accelerators ? end.of[COUNTER_IMAGES] - start.of[COUNTER_IMAGES]
                                        : (double)record->tally.images,
        snapshot_between(&start, &end),
        steady_between(measurement, start.of[COUNTER_SECONDS], end.of[COUNTER_SECONDS]),
    };
    Snapshot host_start = timeline_at(&measurement->timeline, start.of[COUNTER_SECONDS]);
    Snapshot host_end = timeline_at(&measurement->timeline, end.of[COUNTER_SECONDS]);
    for (Counter counter = 0; counter < COUNTER_COUNT; counter++) {
        if (counter_info(counter).kind == KIND_TOTAL && counter_info(counter).scope != OF_PROCESS)
            stretch.span.of[counter] = host_end.of[counter] - host_start.of[counter];
    }
    if (epoch == 0 && measurement->setup.accelerators)
        first_epoch_wait_restore(&stretch.span, record);
    stretch.span.of[COUNTER_BYTES] = record->bytes;
    stretch.span.of[COUNTER_FETCHED_BYTES] = record->fetched_bytes;
    Json *summary = stretch_describe(measurement, workload, &stretch);
    json_put_count(summary, "epoch", epoch + 1);
    json_put_number(summary, "start_seconds", start.of[COUNTER_SECONDS]);
    json_put_bool(summary, "complete", record->complete && stretch.images == record->tally.images);
    return summary;
}

BottleneckVerdict summary_verdict(const Measurement *measurement)
{
    Stretch stretch = stretch_of_run(measurement);
    return stretch_judge(measurement, &stretch);
}

Json *summary_of_loader(const Measurement *measurement)
{
    Stretch stretch = stretch_of_run(measurement);
    Snapshot span = judged_span(measurement, &stretch);
    return loader_describe(&measurement->loader, &span, &stretch.span);
}
