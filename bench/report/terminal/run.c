#include "report/terminal/run.h"

#include "base/affix.h"
#include "base/array.h"
#include "base/units.h"
#include "console/console.h"
#include "format/format.h"
#include "measure/bottleneck.h"
#include "model/result.h"
#include "report/terminal/prose.h"
#include "report/terminal/table.h"
#include "report/terminal/wording.h"

#include <math.h>
#include <string.h>

enum { EPOCH_ROWS_MOST = 5, HOST_ROWS_MOST = 16, DAMAGE_ROWS_MOST = 3 };

void terminal_describe_dataset(const Json *result, Text *text)
{
    const Json *dataset = json_get(result, "dataset");
    double shards = json_number(dataset, "shards");
    text_format(text, "%s ", units_count(shards).text);
    if (!json_equals(dataset, "compression", "none"))
        text_format(text, "%s ", json_string(dataset, "compression", ""));
    if (format_named(json_string(dataset, "format", ""))->single_record)
        text_format(text, "file%s", units_plural(shards));
    else
        text_format(text, "%s shard%s", json_string(dataset, "format", ""), units_plural(shards));
    text_format(text, ", %s", units_bytes(json_number(dataset, "bytes")).text);
    const char *filesystem = json_string(result, "hosts.0.mounts.0.filesystem", NULL);
    const char *source = json_string(result, "hosts.0.mounts.0.source", "");
    if (filesystem) /* a local device's name tells nothing */
        text_format(text, *source && !starts_with(source, "/dev/") ? ", on %s (%s)" : ", on %s",
                    filesystem, source);
    double ranks = json_number(result, "cluster.ranks");
    double hosts = json_number(result, "cluster.hosts");
    if (json_number(result, "cluster.launched_ranks") > 1)
        text_format(text, ", read by %g rank%s on %g host%s", ranks, units_plural(ranks), hosts,
                    units_plural(hosts));
}

void terminal_print_subject(FILE *stream, const Json *result)
{
    Text dataset = {0};
    terminal_describe_dataset(result, &dataset);
    terminal_flush_field(stream, "Dataset", &dataset);
    bool users_own = strchr(json_string(result, "summary.using", ""), ':') != NULL;
    if (*json_string(result, "workload.name", "") && !users_own)
        console_field(stream, "Workload", "%s", json_string(result, "workload.name", ""));
}

static void rates_describe(const Json *rates, const char *noun, Text *text)
{
    double images = json_number(rates, "images_per_second");
    if (isnan(images))
        text_format(text, "no %s was delivered", noun);
    else
        text_format(text, "%s %ss/s", units_number(images).text, noun);
    if (!isnan(json_number(rates, "bytes_per_second")))
        text_format(text, ", %s", units_byte_rate(json_number(rates, "bytes_per_second")).text);
}

static void rates_print(FILE *stream, const Json *result)
{
    const Json *summary = json_get(result, "summary");
    Text text = {0};
    rates_describe(summary, result_noun(result), &text);
    text_format(&text, " (%s %ss, %s in %s)", units_count(json_number(summary, "images")).text,
                result_noun(result), units_bytes(json_number(summary, "bytes")).text,
                units_seconds(json_number(summary, "seconds")).text);
    terminal_flush_field(stream, "Throughput", &text);

    const Json *steady = json_get(summary, "steady");
    if (!isnan(json_number(steady, "images_per_second")))
        rates_describe(steady, result_noun(result), &text);
    else if (!isnan(json_number(steady, "bytes_per_second")))
        text_format(&text, "%s of reading",
                    units_byte_rate(json_number(steady, "bytes_per_second")).text);
    if (text.length == 0)
        text_append(&text, "unknown: the run was too short to reach one");
    else if (!json_is_true(steady, "settled"))
        text_append(&text, " (still changing)");
    terminal_flush_field(stream, "Steady rate", &text);

    const Json *repeats = json_get(result, "repeats");
    if (json_number(repeats, "count") > 1)
        console_field(
            stream, "Repeats", "the median of %s is shown; mean %s %ss/s (95%% interval %s to %s)",
            units_count(json_number(repeats, "count")).text,
            units_number(json_number(repeats, "images_per_second.mean")).text, result_noun(result),
            units_number(json_number(repeats, "images_per_second.low")).text,
            units_number(json_number(repeats, "images_per_second.high")).text);
    console_field(stream, "Bottleneck", "%s: %s",
                  bottleneck_title(json_string(summary, "bottleneck", "unknown")),
                  json_string(result, "bottleneck.evidence", ""));
}

static const char *hits_excuse(const Json *result)
{
    if (!json_string(result, "cache.method", NULL))
        return json_string(result, "cache.reason", "");
    return json_number(result, "summary.bytes") > 0
               ? "random reads fetch more than they use, which hides their hits"
               : "nothing was read";
}

static void samples_print(FILE *stream, const Json *summary)
{
    double tokens = json_number(summary, "tokens_per_second");
    double wait_ms = json_number(summary, "storage_wait_ms_per_image");
    double fetched = json_number(summary, "fetched_per_byte_used");
    if (!isnan(tokens))
        console_field(stream, "Tokens", "%s a second", units_number(tokens).text);
    if (!isnan(wait_ms))
        console_field(stream, "Waiting",
                      "%s for each sample, since each of feedbench's workers reads for itself",
                      units_seconds(wait_ms / 1e3).text);
    if (!isnan(fetched))
        console_field(stream, "Fetched", "%s bytes for each byte used", units_number(fetched).text);
}

static void requests_print(FILE *stream, const Json *result)
{
    const Json *objects = json_get(result, "storage.objects");
    if (json_type(objects) != JSON_OBJECT)
        return;
    console_field(stream, "Requests",
                  "%s a second; first byte p50 %s, p99 %s; %s retried, %s throttled",
                  units_number(json_number(objects, "requests_per_second")).text,
                  units_seconds(json_number(result, "latency.first_byte.p50_seconds")).text,
                  units_seconds(json_number(result, "latency.first_byte.p99_seconds")).text,
                  units_count(json_number(objects, "retries")).text,
                  units_count(json_number(objects, "throttled")).text);
    console_field(stream, "HTTP and TLS", "%s of CPU for each GB",
                  units_seconds(json_number(objects, "cpu_seconds_per_gigabyte")).text);
}

static bool loader_is_users(const Json *result)
{
    return json_type(json_get(result, "loader")) == JSON_OBJECT;
}

static void real_loader_print(FILE *stream, const Json *result)
{
    const Json *loader = json_get(result, "loader");
    Text text = {0};
    text_append(&text, json_string(result, "summary.using", ""));
    JSON_FOR_EACH (value, json_get(loader, "set"))
        text_format(&text, " %s=%s", json_key(value), json_string(value, "", ""));
    text_format(&text, ", on Python %s", json_string(loader, "python", ""));
    terminal_flush_field(stream, "Loader", &text);
    text_format(&text, "imports %s and set-up %s, off the clock",
                units_seconds(json_number(loader, "import_seconds")).text,
                units_seconds(json_number(loader, "setup_seconds")).text);
    if (json_number(result, "summary.first_batch_seconds") > 0)
        text_format(&text, "; first batch after %s",
                    units_seconds(json_number(result, "summary.first_batch_seconds")).text);
    if (json_number(loader, "epoch_pause_seconds") > 0)
        text_format(&text, "; %s lost at each new epoch",
                    units_seconds(json_number(loader, "epoch_pause_seconds")).text);
    terminal_flush_field(stream, "Start-up", &text);
    static const char *const states[][2] = {{"cpu", "on a CPU or queued for one"},
                                            {"storage", "waiting for storage"},
                                            {"main", "waiting for the main process"},
                                            {"asleep", "asleep"}};
    for (size_t i = 0; i < COUNT_OF(states); i++) {
        double share = json_number(json_get(loader, "worker_time"), states[i][0]);
        if (share > 0)
            text_format(&text, "%s%s %s", text.length ? ", " : "", units_percent(share).text,
                        states[i][1]);
    }
    terminal_flush_field(stream, json_number(loader, "processes") > 0 ? "Its workers" : "Its time",
                         &text);
}

static void storage_print(FILE *stream, const Json *result)
{
    const Json *summary = json_get(result, "summary");
    const char *mode = json_string(result, "workload.cache", "");
    bool objects = json_type(json_get(result, "cache.involved")) == JSON_BOOL &&
                   !json_is_true(result, "cache.involved");
    if (objects)
        console_field(stream, "Page cache", "not involved: every byte came from the object store");
    else if (isnan(json_number(summary, "cache_hit_ratio")))
        console_field(stream, "Page cache", "%s; hit ratio unknown: %s", mode, hits_excuse(result));
    else
        console_field(stream, "Page cache", "%s; served %s of the bytes, and %s came from storage",
                      mode, units_percent(json_number(summary, "cache_hit_ratio")).text,
                      units_bytes(json_number(summary, "fetched_bytes")).text);

    if (loader_is_users(result)) {
        real_loader_print(stream, result);
        return;
    }
    const Json *read = json_get(result, "latency.read");
    console_field(
        stream, "Reads", "p50 %s, p99 %s; %s a second, %s in flight on average (%s engine)",
        units_seconds(json_number(read, "p50_seconds")).text,
        units_seconds(json_number(read, "p99_seconds")).text,
        units_number(json_number(result, "storage.reads") / json_number(summary, "seconds")).text,
        units_number(json_number(result, "storage.queue_depth.mean")).text,
        json_string(summary, "engine", "unknown"));
    samples_print(stream, summary);
    if (objects)
        requests_print(stream, result);
    else if (format_named(json_string(result, "dataset.format", ""))->single_record)
        console_field(stream, "Opens", "p50 %s, p99 %s; listing the files took %s",
                      units_seconds(json_number(result, "latency.open.p50_seconds")).text,
                      units_seconds(json_number(result, "latency.open.p99_seconds")).text,
                      units_seconds(json_number(result, "dataset.listing_seconds")).text);
}

static void cpu_print(FILE *stream, const Json *result)
{
    const Json *summary = json_get(result, "summary");
    Text text = {0};
    text_format(&text, "%s ms", units_number(json_number(summary, "cpu_ms_per_image")).text);
    const char *separator = ": ";
    JSON_FOR_EACH (stage, json_get(summary, "cpu_ms_per_image_by_stage")) {
        if (json_number(stage, "") > 0) {
            text_format(
                &text, "%s%s %s", separator, json_key(stage),
                units_percent(json_number(stage, "") / json_number(summary, "cpu_ms_per_image"))
                    .text);
            separator = ", ";
        }
    }
    if (isnan(json_number(summary, "cpu_ms_per_image")))
        text_free(&text);
    else
        terminal_flush_field(stream, wording_title("CPU per image", wording_is_of_images(result)),
                             &text);

    wording_prediction(summary, &text);
    terminal_flush_field(stream, "Predicted CPU", &text);

    double workers = json_number(result, "pipeline.workers");
    text_format(&text, "%s of %g, by ", units_number(json_number(summary, "cores_used")).text,
                json_number(result, "pipeline.cpus"));
    if (json_number(result, "pipeline.workers_settled") > 0)
        text_format(&text, "%g of feedbench's %g workers in the end",
                    json_number(result, "pipeline.workers_settled"), workers);
    else if (json_number(result, "loader.processes") == 0)
        text_append(&text, "the loader's own threads");
    else
        text_format(&text, "%g %s worker%s", workers,
                    loader_is_users(result) ? "loader" : "feedbench", units_plural(workers));
    if (!isnan(json_number(result, "host_load.cpu_share")))
        text_format(&text, "; %s %s busy",
                    json_length(json_get(result, "hosts")) > 1 ? "the hosts were"
                                                               : "the whole host was",
                    units_percent(json_number(result, "host_load.cpu_share")).text);
    terminal_flush_field(stream, "Cores used", &text);
    text_append(&text, units_bytes(json_number(summary, "peak_rss_bytes")).text);
    if (json_number(result, "loader.shared_memory_bytes") > 0)
        text_format(&text, ", with %s in /dev/shm",
                    units_bytes(json_number(result, "loader.shared_memory_bytes")).text);
    terminal_flush_field(stream, "Peak memory", &text);
}

static void checkpoints_print(FILE *stream, const Json *result)
{
    const Json *checkpoints = json_get(result, "checkpoints");
    if (!(json_number(checkpoints, "count") > 0))
        return;
    Text text = {0};
    text_format(&text, "%g written at %s; ", json_number(checkpoints, "count"),
                units_byte_rate(json_number(checkpoints, "bytes_per_second")).text);
    double slowdown = json_number(checkpoints, "reading_slowdown");
    if (json_equals(result, "workload.checkpoint_mode", "blocking"))
        text_format(&text, "they stopped the GPUs for %s of the time",
                    units_percent(json_number(checkpoints, "pause_share")).text);
    else
        text_format(
            &text, "reading ran at %s meanwhile and %s otherwise",
            units_byte_rate(json_number(checkpoints, "reading_during.bytes_per_second")).text,
            units_byte_rate(json_number(checkpoints, "reading_otherwise.bytes_per_second")).text);
    if (slowdown > 0)
        text_format(&text, ", %s slower during saves", units_percent(slowdown).text);
    terminal_flush_field(stream, "Checkpoints", &text);
}

static void accelerators_print(FILE *stream, const Json *result)
{
    const Json *accelerators = json_get(result, "accelerators");
    if (json_type(accelerators) == JSON_OBJECT &&
        isnan(json_number(result, "summary.accelerator_utilization")))
        console_field(stream, "Emulated GPUs",
                      "%g; the run was too short to tell how busy they are",
                      json_number(accelerators, "count"));
    else if (json_type(accelerators) == JSON_OBJECT)
        console_field(
            stream, "Emulated GPUs",
            "%g, busy %s of the time; they want %s %ss/s, and waited for batches %s of the time",
            json_number(accelerators, "count"),
            units_percent(json_number(result, "summary.accelerator_utilization")).text,
            units_number(json_number(accelerators, "demand_images_per_second")).text,
            result_noun(result), units_percent(wording_stall_share(result)).text);
    const Json *rules = json_get(result, "mlperf");
    if (json_type(rules) == JSON_OBJECT)
        console_field(stream, "MLPerf's rules",
                      "unofficial: utilization of %s %s; dataset of %s %s",
                      units_percent(json_number(rules, "least_utilization")).text,
                      json_is_true(rules, "utilization_met") ? "met" : "NOT met",
                      units_bytes(json_number(rules, "least_dataset_bytes")).text,
                      json_is_true(rules, "size_met") ? "met" : "NOT met");
    checkpoints_print(stream, result);
}

static void extras_print(FILE *stream, const Json *result)
{
    const Json *summary = json_get(result, "summary");
    Text text = {0};
    double skipped = json_number(summary, "skipped");
    double lost_shards = json_number(summary, "lost_shards");
    if (skipped > 0) {
        text_format(&text, "%s damaged record%s", units_count(skipped).text, units_plural(skipped));
        if (lost_shards > 0)
            text_format(&text, "; the rest of %s file%s (%s) was lost too",
                        units_count(lost_shards).text, units_plural(lost_shards),
                        units_bytes(json_number(summary, "lost_bytes")).text);
        if (json_number(summary, "epochs") > 1)
            text_format(&text, ", summed over %s epochs",
                        units_count(json_number(summary, "epochs")).text);
        terminal_flush_field(stream, "Skipped", &text);
    }
    if (json_number(summary, "cost_per_1k_images") > 0)
        console_field(stream, "Cost", "%s per 1,000 %ss",
                      units_number(json_number(summary, "cost_per_1k_images")).text,
                      result_noun(result));
    if (json_string(summary, "checksum", NULL))
        console_field(stream, "Checksum", "%s", json_string(summary, "checksum", ""));
}

/* A table of the first MOST of several epochs or hosts, whose figures are at SUMMARY_PATH. */
static void parts_print(FILE *stream, const Json *result, const char *noun, const Json *parts,
                        const char *summary_path, size_t most)
{
    size_t count = json_length(parts);
    if (count < 2)
        return;
    Table table = {0};
    table_row(&table, STYLE_DIM);
    for (const char *const *heading =
             (const char *const[]){noun, wording_is_of_images(result) ? "images/s" : "samples/s",
                                   "read", "cached", NULL};
         *heading; heading++)
        table_cell(&table, ALIGN_RIGHT, "%s", *heading);
    table_cell(&table, ALIGN_LEFT, "bottleneck");
    const Json *part = json_first(parts);
    for (size_t row = 1; part && row <= most; row++, part = json_next(part)) {
        const Json *summary = json_get(part, summary_path);
        bool unfinished = json_probe(part, "complete") && !json_is_true(part, "complete");
        table_row(&table, STYLE_PLAIN);
        table_cell(&table, ALIGN_RIGHT, "%s",
                   json_string(json_probe(part, "name"), "", units_count((double)row).text));
        table_cell(&table, ALIGN_RIGHT, "%s",
                   units_number(json_number(summary, "images_per_second")).text);
        /* Its bytes were read ahead, for samples that never came. */
        table_cell(&table, ALIGN_RIGHT, "%s",
                   unfinished ? ""
                              : units_byte_rate(json_number(summary, "bytes_per_second")).text);
        table_cell(&table, ALIGN_RIGHT, "%s",
                   units_percent(json_number(summary, "cache_hit_ratio")).text);
        table_cell(&table, ALIGN_LEFT, "%s",
                   unfinished ? "(unfinished)"
                              : bottleneck_title(json_string(summary, "bottleneck", "")));
    }
    console_blank(stream);
    table_print(&table, stream);
    if (count > most)
        console_line(stream, STYLE_DIM, "  and %zu more in the result", count - most);
}

static void remarks_print(FILE *stream, const Json *result)
{
    if (json_length(json_get(result, "notes")) + json_length(json_get(result, "damage")) > 0)
        console_blank(stream);
    JSON_FOR_EACH (note, json_get(result, "notes"))
        console_wrap(stream, STYLE_PLAIN, 0, "%s", json_string(note, "", ""));
    size_t row = 0;
    JSON_FOR_EACH (damage, json_get(result, "damage")) {
        if (++row > DAMAGE_ROWS_MOST) {
            console_line(stream, STYLE_PLAIN, "`feedbench verify` lists every damaged record.");
            break;
        }
        console_wrap(stream, STYLE_PLAIN, 0, "Skipped %s", json_string(damage, "message", ""));
    }
}

void terminal_print_run(FILE *stream, const Json *result)
{
    terminal_print_opening(stream, result);
    console_blank(stream);
    terminal_print_subject(stream, result);
    rates_print(stream, result);
    storage_print(stream, result);
    cpu_print(stream, result);
    accelerators_print(stream, result);
    extras_print(stream, result);
    parts_print(stream, result, "epoch", json_get(result, "epochs"), "", EPOCH_ROWS_MOST);
    parts_print(stream, result, "host", json_get(result, "hosts"), "summary", HOST_ROWS_MOST);
    remarks_print(stream, result);
}
