/* Runs that wait for storage, and why. */
#include "advice/rules.h"

#include "format/format.h"

/* With this many times --advise-queue-depth in flight, a deeper queue is no remedy. */
#define AMPLE_QUEUES 4

const Remedy deeper_queue_remedy = {
    .advice = "Keep more reads in flight, so that their waits overlap. If the rate does not rise, "
              "the storage's bandwidth is the limit.",
    .tensorflow = "interleave(..., cycle_length=16, num_parallel_calls=tf.data.AUTOTUNE), or "
                  "TFRecordDataset(files, num_parallel_reads=16)",
    .pytorch = "Raise DataLoader's num_workers: each worker has one read in flight",
};

static const Remedy nearer_remedy = {
    .advice = "The run kept more reads in flight than a real loader does. Use storage that answers "
              "sooner, or larger files and reads.",
};

static const Remedy bandwidth_remedy = {
    .advice = "Use faster or local storage for this data, or store fewer bytes for each sample.",
    .tensorflow = "dataset.cache('/local/disk/path') before decoding keeps later epochs off this "
                  "storage",
    .pytorch = "Copy the shards to a local disk first; WebDataset's cache_dir keeps only those "
               "from URLs, never from a mount",
};

static const Remedy outlier_remedy = {
    .advice = "Take samples from whichever file is ready, so that one slow read does not hold up "
              "the others. Then look for the cause: a cold tier, a failing disk, a busy server.",
    .tensorflow = "interleave(..., num_parallel_calls=tf.data.AUTOTUNE, deterministic=False)",
    .pytorch = "DataLoader(in_order=False), from PyTorch 2.6, or a larger prefetch_factor",
};

/* Reads that overtake each other in one file make such a daemon start its download anew. */
static void streams_propose(const Json *run, double files, Json *finding)
{
    json_put_string(finding, "advice",
                    "This mount streams each file from an object store, and starts again when "
                    "reads arrive out of order. Keep one read in flight in each file, and read "
                    "more files at once.");
    finding_try(finding, "--queue-depth 1 --interleave %.0f",
                fmin(fmax(files, json_number(run, "workload.interleave")), 4096));
}

static double loaders_that_split(const Json *run)
{
    return json_equals(run, "workload.sharding", "all")
               ? 1
               : fmax(json_number(run, "pipeline.loaders"), 1);
}

/* Proposes TIMES the reads in flight: in each file if it has room for them, or else in more files.
 */
static void depth_propose(const Json *run, double times, Json *finding)
{
    double shards = json_number(run, "dataset.shards");
    double own_shards = ceil(shards / loaders_that_split(run));
    double file_reads =
        json_number(run, "dataset.bytes") / shards / json_number(run, "workload.read_size");
    double depth = ceil(times * json_number(run, "workload.queue_depth"));
    double interleave = ceil(times * json_number(run, "workload.interleave"));
    bool samples = json_equals(run, "dataset.access", "random") &&
                   !format_named(json_string(run, "dataset.format", ""))->single_record;
    if (run_blocks(run))
        waiting_workers_propose(run, finding);
    else if (!samples && run_streams_objects(run))
        streams_propose(run, fmin(interleave, own_shards), finding);
    else if (samples || file_reads >= depth ||
             (own_shards < interleave && file_reads > depth / times))
        finding_try(finding, "--queue-depth %.0f", fmin(depth, 1024));
    else if (own_shards > interleave / times)
        finding_try(finding, "--interleave %.0f", fmin(interleave, 4096));
}

static bool queue_is_ample(const Json *run, const AdviceSettings *limits)
{
    return json_number(run, "storage.queue_depth.mean") >=
           AMPLE_QUEUES * (double)limits->queue_depth;
}

static bool queue_is_shallow(const Json *run, const AdviceSettings *limits)
{
    double allowed = json_number(run, "storage.queue_depth.allowed");
    return allowed < (double)limits->queue_depth &&
           allowed * json_number(run, "storage.mean_read_bytes") < DEEP_QUEUE_BYTES;
}

/* Storage at its bandwidth serves a queue in turn, so the first reads take one turn, two, three...
 * up to the usual time. A fixed latency leaves no such ramp. Anything under half a turn was a copy
 * from the page cache. */
static bool reads_never_queued(const Json *run, double in_flight)
{
    double missed = 1 - fmax(json_number(run, "summary.cache_hit_ratio"), 0);
    double usual = fmax(json_number(run, "latency.read.p50_seconds"),
                        json_number(run, "latency.read.mean_seconds") / missed);
    const Json *edge = json_first(json_get(run, "latency.read.histogram.edges_seconds"));
    double ramp = NAN;
    JSON_FOR_EACH (count, json_get(run, "latency.read.histogram.counts")) {
        edge = json_next(edge);
        double seconds = json_number(edge, "");
        bool on_ramp = seconds > usual / (2 * in_flight) && seconds <= usual / 2;
        ramp = fmax(ramp, 0) + (on_ramp ? json_number(count, "") : 0);
    }
    return ramp < in_flight / 4;
}

Grade check_storage_bound(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double rate = json_number(run, "summary.bytes_per_second");
    double in_flight = json_number(run, "storage.queue_depth.mean");
    double read_seconds = json_number(run, "latency.read.mean_seconds");
    if (!run_is_held_by(run, "storage") || isnan(rate + in_flight + read_seconds))
        return GRADE_SILENT;
    /* The mean would be thinned by epochs that came from the cache, and by the run's start and end.
     */
    double deepest = fmax(in_flight, json_number(run, "storage.queue_depth.max"));
    bool untested = deepest * json_number(run, "storage.mean_read_bytes") < DEEP_QUEUE_BYTES;
    bool by_latency = untested || reads_never_queued(run, deepest);
    const char *reading = by_latency ? "Reads did not queue, which suggests latency, not bandwidth."
                                     : "Reads queued up, which suggests the storage's bandwidth.";
    if (untested)
        reading = "With so few bytes in flight, the latency of each read sets the rate, and the "
                  "bandwidth may be higher.";
    double hit_ratio = json_number(run, "summary.cache_hit_ratio");
    Text cached = {0};
    if (hit_ratio >= limits->cached_share)
        text_format(&cached, " (%s of it from the page cache)", units_percent(hit_ratio).text);
    json_put_string(finding, "cause", by_latency ? "latency" : "bandwidth");
    finding_message(
        finding, "The run read %s%s, with an average of %s reads in flight that took %s each. %s",
        units_byte_rate(rate).text, text_string(&cached), units_number(in_flight).text,
        units_seconds(read_seconds).text, reading);
    text_free(&cached);
    finding_evidence(
        finding, {"bytes_per_second", rate}, {"reads_in_flight", in_flight},
        {"mean_read_seconds", read_seconds},
        {"storage_share", json_number(run, "bottleneck.storage_share")},
        {"accelerator_utilization", json_number(run, "summary.accelerator_utilization")});
    finding_remedy(finding, by_latency ? &deeper_queue_remedy : &bandwidth_remedy);
    if (!queue_is_ample(run, limits) || run_streams_objects(run))
        depth_propose(run, 4, finding);
    else if (by_latency)
        finding_remedy(finding, &nearer_remedy);
    /* A run that decodes nothing and feeds nothing is meant to find the storage's limit. */
    return run_grade(run, limits,
                     json_equals(run, "workload.until", "decode") || run_is_starved(run, limits));
}

Grade check_shallow_queue(const Json *run, const AdviceSettings *limits, Json *finding)
{
    if (!run_is_held_by(run, "storage") || run_blocks(run) || run_reads_objects(run) ||
        !queue_is_shallow(run, limits))
        return GRADE_SILENT;
    double allowed = json_number(run, "storage.queue_depth.allowed");
    double times = 2 * (double)limits->queue_depth / allowed;
    finding_message(finding,
                    "The run waited for storage with at most %s read%s in flight. Most storage "
                    "needs %s or more to reach its speed.",
                    units_count(allowed).text, units_plural(allowed),
                    units_count((double)limits->queue_depth).text);
    finding_evidence(finding, {"reads_allowed", allowed},
                     {"reads_in_flight", json_number(run, "storage.queue_depth.mean")});
    finding_remedy(finding, &deeper_queue_remedy);
    depth_propose(run, times, finding);
    finding_gain(finding, fmin(times, run_headroom(run)), "if the storage has bandwidth to spare");
    return run_grade(run, limits, true);
}

static void ready_order_propose(const Json *run, const AdviceSettings *limits, Json *finding)
{
    finding_remedy(finding, &outlier_remedy);
    if (!run_blocks(run) && json_equals(run, "workload.interleave_order", "strict"))
        finding_try(finding, "--interleave-order ready");
    else if (!queue_is_ample(run, limits))
        depth_propose(run, 4, finding);
}

/* The mean read of the quickest listed shard, if the slowest is an outlier against it; or NAN. */
static double outlier_peer_seconds(const Json *slowest, const AdviceSettings *limits)
{
    double seconds = json_number(slowest, "mean_read_seconds");
    /* Another epoch may have come from the cache. */
    double others = NAN;
    for (const Json *shard = json_next(slowest); shard; shard = json_next(shard)) {
        if (json_number(shard, "epoch") == json_number(slowest, "epoch"))
            others = fmin(others, json_number(shard, "mean_read_seconds"));
    }
    bool outlier =
        seconds >= limit_seconds(limits->slow_read_ns) && seconds >= limits->tail_ratio * others;
    return outlier ? others : NAN;
}

Grade check_slow_shards(const Json *run, const AdviceSettings *limits, Json *finding)
{
    const Json *slowest = json_get(run, "storage.slowest_shards.0");
    double seconds = json_number(slowest, "mean_read_seconds");
    double others = outlier_peer_seconds(slowest, limits);
    if (isnan(others))
        return GRADE_SILENT;
    finding_message(finding, "Reads of %s took %s on average, against %s or less in other files.",
                    json_string(slowest, "file", "one file"), units_seconds(seconds).text,
                    units_seconds(others).text);
    finding_evidence(finding, {"slowest_mean_read_seconds", seconds},
                     {"other_mean_read_seconds", others});
    ready_order_propose(run, limits, finding);
    return run_grade(run, limits, run_is_held_by(run, "storage"));
}

/* Against the mean: read-ahead answers most reads at once, which makes the median meaningless. */
Grade check_tail_latency(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double p99 = json_number(run, "latency.read.p99_seconds");
    double mean = json_number(run, "latency.read.mean_seconds");
    if (!(p99 >= limit_seconds(limits->slow_read_ns) && p99 >= limits->tail_ratio * mean) ||
        !run_is_held_by(run, "storage"))
        return GRADE_SILENT;
    if (!isnan(outlier_peer_seconds(json_get(run, "storage.slowest_shards.0"), limits)))
        return GRADE_SILENT; /* slow-shards says where */
    finding_message(finding, "One read in a hundred took %s or more, against a mean of %s.",
                    units_seconds(p99).text, units_seconds(mean).text);
    finding_evidence(finding, {"p99_read_seconds", p99}, {"mean_read_seconds", mean},
                     {"max_read_seconds", json_number(run, "latency.read.max_seconds")});
    ready_order_propose(run, limits, finding);
    /* Among hits, the reads that reach storage look like a tail. */
    return run_grade(run, limits,
                     !(json_number(run, "summary.cache_hit_ratio") >= limits->cached_share));
}
