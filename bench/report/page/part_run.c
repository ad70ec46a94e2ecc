#include "report/page/parts.h"

#include "base/array.h"
#include "base/units.h"
#include "measure/bottleneck.h"
#include "model/result.h"
#include "report/terminal/wording.h"

#include <math.h>

static const Headline figures[] = {
    {.main = {"Tokens a second", "summary.tokens_per_second", AS_NUMBER}},
    {{"Data read", "summary.bytes_per_second", AS_BYTE_RATE},
     {"in all", "summary.bytes", AS_BYTES}},
    {{"Served from cache", "summary.cache_hit_ratio", AS_PERCENT},
     {"from storage", "summary.fetched_bytes", AS_BYTES}},
    {{"GPUs busy", "summary.accelerator_utilization", AS_PERCENT},
     {"a second wanted", "accelerators.demand_images_per_second", AS_NUMBER}},
    {{"Duration", "summary.seconds", AS_SECONDS}, {"delivered", "summary.images", AS_COUNT}},
    {.main = {"Cost per 1,000 images", "summary.cost_per_1k_images", AS_NUMBER}},
    {{0}, {0}},
};

static const Field epoch_fields[] = {
    {"Epoch", "epoch", AS_COUNT},
    {"Read from", "read_from", AS_SECONDS},
    {"Data read", "bytes", AS_BYTES},
    {"From cache", "cache_hit_ratio", AS_PERCENT},
    {"Delivered from", "start_seconds", AS_SECONDS},
    {"Delivered in", "seconds", AS_SECONDS},
    {"Images/s", "images_per_second", AS_NUMBER},
    {"GPUs busy", "accelerator_utilization", AS_PERCENT},
    {"Bottleneck", "bottleneck", AS_BOTTLENECK},
    {"Finished", "complete", AS_TEXT},
    {0},
};

static const Field repeat_fields[] = {{"Duration", "seconds", AS_SECONDS}, SUMMARY_FIELDS(""), {0}};

static const Field latency_fields[] = {
    {"Wait", "title", AS_TEXT},
    {"Count", "count", AS_COUNT},
    {"Mean", "mean_seconds", AS_SECONDS},
    {"p50", "p50_seconds", AS_SECONDS},
    {"p95", "p95_seconds", AS_SECONDS},
    {"p99", "p99_seconds", AS_SECONDS},
    {"Longest", "max_seconds", AS_SECONDS},
    {0},
};

static const Field slow_shard_fields[] = {
    {"File", "file", AS_TEXT},
    {"Epoch", "epoch", AS_COUNT},
    {"Open", "open_seconds", AS_SECONDS},
    {"Mean read", "mean_read_seconds", AS_SECONDS},
    {"Longest read", "max_read_seconds", AS_SECONDS},
    {0},
};

static const Field storage_fields[] = {
    {"Opens", "storage.opens", AS_COUNT},
    {"Reads", "storage.reads", AS_COUNT},
    {"Reads a second", "summary.reads_per_second", AS_NUMBER},
    {"Mean read", "storage.mean_read_bytes", AS_BYTES_BINARY},
    {"Mean reads in flight", "storage.queue_depth.mean", AS_NUMBER},
    {"Wait for storage, per sample", "summary.storage_wait_ms_per_image", AS_MILLISECONDS},
    {"Fetched against used", "summary.fetched_per_byte_used", AS_TIMES},
    {"Device's mean read", "storage.device.mean_read_bytes", AS_BYTES_BINARY},
    {"Device busy", "storage.device.busy_share", AS_PERCENT},
    {"NFS mean read", "storage.nfs.mean_read_bytes", AS_BYTES_BINARY},
    {"NFS round trip", "storage.nfs.mean_round_trip_seconds", AS_SECONDS},
    {"NFS retransmissions", "storage.nfs.retransmissions", AS_COUNT},
    {0},
};

static const Field object_fields[] = {
    {"Requests", "requests", AS_COUNT},
    {"Requests a second", "requests_per_second", AS_NUMBER},
    {"Retried", "retries", AS_COUNT},
    {"Asked to slow down", "throttled", AS_COUNT},
    {"Connections", "connections", AS_COUNT},
    {"CPU time for a GB", "cpu_seconds_per_gigabyte", AS_SECONDS},
    {0},
};

static const Field loader_fields[] = {
    {"Function", "summary.using", AS_TEXT},
    {"Its settings", "loader.set", AS_TEXT},
    {"Python", "loader.python", AS_TEXT},
    {"Worker processes", "loader.processes", AS_COUNT},
    {"Imports, off the clock", "loader.import_seconds", AS_SECONDS},
    {"Set-up, off the clock", "loader.setup_seconds", AS_SECONDS},
    {"Lost at each new epoch", "loader.epoch_pause_seconds", AS_SECONDS},
    {"Main process busy", "loader.main_busy_share", AS_PERCENT},
    {"Shared memory", "loader.shared_memory_bytes", AS_BYTES},
    {0},
};

static const Field load_fields[] = {
    {"All CPUs busy", "host_load.cpu_share", AS_PERCENT},
    {"Stolen by the hypervisor", "host_load.steal_share", AS_PERCENT},
    {"Periods throttled", "host_load.throttled_share", AS_PERCENT},
    {"Peak memory", "summary.peak_rss_bytes", AS_BYTES},
    {"Least memory available", "host_load.least_available_bytes", AS_BYTES},
    {0},
};

static const Field accelerator_fields[] = {
    {"Count", "accelerators.count", AS_COUNT},
    {"Step time", "accelerators.step_seconds", AS_SECONDS},
    {"Steps that waited", "accelerators.stalls", AS_COUNT},
    {"Time waiting for batches", "stall_share", AS_PERCENT},
    {"MLPerf utilization met (unofficial)", "mlperf.utilization_met", AS_TEXT},
    {"MLPerf dataset size met (unofficial)", "mlperf.size_met", AS_TEXT},
    {0},
};

static const Field checkpoint_fields[] = {
    {"Written", "count", AS_COUNT},
    {"Write speed", "bytes_per_second", AS_BYTE_RATE},
    {"Reading meanwhile", "reading_during.bytes_per_second", AS_BYTE_RATE},
    {"Reading otherwise", "reading_otherwise.bytes_per_second", AS_BYTE_RATE},
    {0},
};

static void verdict_add(Json *outline, const Json *run)
{
    Json *lines = json_get(part_add_opening(outline, run), "lines");
    const char *evidence = json_string(run, "bottleneck.evidence", "");
    if (*evidence)
        json_put_format(lines, NULL, "Bottleneck, %s: %s.",
                        bottleneck_title(json_string(run, "summary.bottleneck", "unknown")),
                        evidence);
}

static void cautions_add(Json *outline, const Json *run)
{
    double skipped = json_number(run, "summary.skipped");
    if (skipped > 0)
        outline_text(outline, BLOCK_CAUTION, "The run skipped %s damaged record%s.",
                     units_count(skipped).text, units_plural(skipped));
    outline_sentences(outline, BLOCK_CAUTION, json_get(run, "notes"), "");
}

static void repeats_add(Json *outline, const Json *run)
{
    const Json *repeats = json_get(run, "repeats");
    if (!(json_number(repeats, "count") > 1))
        return;
    outline_text(outline, BLOCK_HEADING, "Repeats");
    outline_text(outline, BLOCK_PARAGRAPH,
                 "The mean is %s %ss/s, with a 95%% interval of %s to %s. The rest of this "
                 "report shows the run with the median rate.",
                 units_number(json_number(repeats, "images_per_second.mean")).text,
                 result_noun(run), units_number(json_number(repeats, "images_per_second.low")).text,
                 units_number(json_number(repeats, "images_per_second.high")).text);
    outline_table(outline, "Each run", repeat_fields, json_get(repeats, "summaries"));
}

/* Reading runs ahead of delivery, by as much as the shuffle buffer holds. */
static double epoch_first_read(const Json *access, double epoch)
{
    double first = NAN;
    const Json *start = json_get(access, "progress_seconds.0.0");
    JSON_FOR_EACH (each, json_get(access, "epoch")) {
        if (json_number(each, "") == epoch)
            first = fmin(first, json_number(start, ""));
        start = json_next(start);
    }
    return first;
}

static void timeline_chart_add(Json *outline, const Json *run)
{
    Json *data = outline_chart(outline, "timeline", run,
                               CHART_PATHS("timeline", "access", "dataset.shards", "dataset.access",
                                           "accelerators.demand_images_per_second"));
    Json *delivered = json_put_array(data, "epoch_starts");
    Json *read = json_put_array(data, "epoch_reads");
    Json *epochs = json_copy(json_get(run, "epochs"));
    JSON_FOR_EACH (epoch, epochs) {
        double first = epoch_first_read(json_get(run, "access"), json_number(epoch, "epoch"));
        json_put_number(epoch, "read_from", first);
        json_put_number(read, NULL, first);
        json_put_number(delivered, NULL, json_number(epoch, "start_seconds"));
    }
    if (json_length(epochs) > 1)
        outline_table(outline, "Epochs, which are read before they are delivered", epoch_fields,
                      epochs);
    json_free(epochs);
}

static void latency_add(Json *outline, const Json *run)
{
    static const char *const waits[][2] = {
        {"latency.open", "Opening a file"},
        {"latency.first_byte", "An object's first byte"},
        {"latency.read", "One read"},
        {"latency.image", "Preparing a sample"},
        {"latency.batch_wait", "Waiting for a batch"},
    };
    Json *rows = json_new_array();
    for (size_t i = 0; i < COUNT_OF(waits); i++) {
        const Json *wait = json_get(run, waits[i][0]);
        if (json_number(wait, "count") > 0)
            json_put_string(json_put(rows, NULL, json_copy(wait)), "title", waits[i][1]);
    }
    outline_text(outline, BLOCK_HEADING, "Latency");
    json_put(outline_chart(outline, "latency", NULL, CHART_PATHS(NULL)), "waits", json_copy(rows));
    outline_table(outline, "Percentiles", latency_fields, rows);
    json_free(rows);
}

static void stages_add(Json *outline, const Json *run)
{
    if (json_type(json_get(run, "loader")) == JSON_OBJECT) {
        outline_chart(outline, "loader", run, CHART_PATHS("loader.worker_time"));
        outline_facts(outline, "The loader", loader_fields, run);
        return;
    }
    outline_chart(outline, "stages", run, CHART_PATHS("summary", "thread_seconds", "accelerators"));
    Text prediction = {0};
    wording_prediction(json_get(run, "summary"), &prediction);
    if (prediction.length > 0)
        outline_text(outline, BLOCK_PARAGRAPH, "Predicted CPU for an image: %s.",
                     text_string(&prediction));
    text_free(&prediction);
}

static void accelerators_add(Json *outline, const Json *run)
{
    Json *facts = json_new_object();
    chart_data_copy(facts, run, CHART_PATHS("accelerators", "mlperf"));
    json_put_number(facts, "stall_share", wording_stall_share(run));
    outline_facts(outline, "Emulated GPUs", accelerator_fields, facts);
    json_free(facts);
}

void part_add_run_details(Json *outline, const Json *run, const char *timeline_heading)
{
    if (json_type(run) != JSON_OBJECT)
        return;
    part_add_hosts(outline, run);
    outline_text(outline, BLOCK_HEADING, "%s", timeline_heading);
    timeline_chart_add(outline, run);

    outline_text(outline, BLOCK_HEADING, "Where the time went");
    stages_add(outline, run);
    outline_facts(outline, "Requests", storage_fields, run);
    outline_facts(outline, "Object store", object_fields, json_get(run, "storage.objects"));
    outline_facts(outline, "Load", load_fields, run);
    accelerators_add(outline, run);
    outline_facts(outline, "Checkpoints", checkpoint_fields, json_get(run, "checkpoints"));
    latency_add(outline, run);

    outline_text(outline, BLOCK_HEADING, "Cache and files");
    outline_chart(outline, "cache", run, CHART_PATHS("cache.curve"));
    outline_table(outline, "Slowest files", slow_shard_fields,
                  json_get(run, "storage.slowest_shards"));
    part_add_damage(outline, run);
}

void part_add_run(Json *outline, const Json *run)
{
    verdict_add(outline, run);
    const char *middle =
        json_is_true(run, "summary.steady.settled") ? "when steady" : "midway, still changing";
    bool images = wording_is_of_images(run);
    const Headline rate[] = {
        {{"Throughput", "summary.images_per_second", images ? AS_IMAGE_RATE : AS_SAMPLE_RATE},
         {middle, "summary.steady.images_per_second", AS_NUMBER}},
        {{"CPU per image", "summary.cpu_ms_per_image", AS_MILLISECONDS},
         {"cores used", "summary.cores_used", AS_NUMBER}},
        {{0}, {0}},
    };
    outline_figures(outline, rate, run);
    outline_figures(outline, figures, run);
    cautions_add(outline, run);
    part_add_findings(outline, run);
    repeats_add(outline, run);
    part_add_run_details(outline, run, "Timeline");
    part_add_setup(outline, run);
}
