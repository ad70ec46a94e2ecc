/* A run on an object store, where a request costs as much as megabytes of data. */
#include "advice/rules.h"

static double object_bytes(const Json *run)
{
    return json_number(run, "dataset.bytes") / json_number(run, "dataset.shards");
}

static void request_figures_add(const Json *run, Json *finding)
{
    finding_evidence(
        finding, {"requests_per_second", json_number(run, "storage.objects.requests_per_second")},
        {"first_byte_seconds", json_number(run, "latency.first_byte.p50_seconds")},
        {"cpu_seconds_per_gigabyte", json_number(run, "storage.objects.cpu_seconds_per_gigabyte")});
}

static void connections_propose(const Json *run, double times, Json *finding)
{
    bool by_depth =
        object_bytes(run) >
            json_number(run, "workload.queue_depth") * json_number(run, "workload.read_size") ||
        (json_equals(run, "dataset.access", "random") && object_bytes(run) > SMALL_RANGE_BYTES);
    if (run_blocks(run))
        waiting_workers_propose(run, finding);
    else if (by_depth)
        finding_try(finding, "--queue-depth %.0f",
                    fmin(ceil(times * json_number(run, "workload.queue_depth")), 1024));
    else if (json_number(run, "pipeline.interleave") < json_number(run, "dataset.shards"))
        finding_try(finding, "--interleave %.0f",
                    fmin(ceil(times * json_number(run, "workload.interleave")), 4096));
}

Grade check_small_objects(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double count = json_number(run, "dataset.shards");
    if (!run_reads_objects(run) ||
        !(count >= MANY && object_bytes(run) < (double)limits->small_file_bytes))
        return GRADE_SILENT;
    finding_message(finding,
                    "The dataset is %s objects of %s on average. Each takes a request of its own, "
                    "which waited %s for its first byte.",
                    units_count(count).text, units_bytes(object_bytes(run)).text,
                    units_seconds(json_number(run, "latency.first_byte.p50_seconds")).text);
    request_figures_add(run, finding);
    finding_remedy(finding, &packing_remedy);
    connections_propose(run, 4, finding);
    return run_grade(run, limits, run_is_held_by_reading(run));
}

Grade check_small_ranges(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double size = json_number(run, "storage.mean_read_bytes");
    double reads = json_number(run, "storage.reads");
    bool by_sample = json_equals(run, "dataset.access", "random");
    if (!run_reads_objects(run) || !(reads >= MANY && size < SMALL_RANGE_BYTES) ||
        !(object_bytes(run) >= 2 * size) ||
        (!by_sample && !(json_number(run, "workload.read_size") < SMALL_RANGE_BYTES)))
        return GRADE_SILENT;
    finding_message(finding, "The run asked for %s ranges of only %s, in objects of %s.",
                    units_count(reads).text, units_bytes_binary(size).text,
                    units_bytes(object_bytes(run)).text);
    request_figures_add(run, finding);
    finding_remedy(
        finding,
        &(Remedy){.advice = by_sample ? "Each sample is a request. Read objects from front to "
                                        "back and shuffle in memory, or copy them to a local disk."
                                      : "Ask for 8 MiB or more at a time: each request costs a "
                                        "round trip, and CPU time at both ends."});
    finding_try(finding, "%s", by_sample ? "--access stream" : "--read-size 8MiB");
    return run_grade(run, limits, run_is_held_by_reading(run));
}

Grade check_few_connections(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double connections = json_number(run, "storage.queue_depth.max");
    if (!run_reads_objects(run) || !run_is_held_by(run, "storage") ||
        !(connections < (double)limits->queue_depth))
        return GRADE_SILENT;
    double rate = json_number(run, "summary.bytes_per_second");
    finding_message(finding,
                    "The run waited for the object store with at most %s connection%s in use, for "
                    "%s. A store limits what one connection gets.",
                    units_count(connections).text, units_plural(connections),
                    units_byte_rate(rate).text);
    finding_evidence(finding, {"connections", connections}, {"bytes_per_second", rate});
    finding_remedy(finding, &deeper_queue_remedy);
    connections_propose(run, 2 * (double)limits->queue_depth / fmax(connections, 1), finding);
    return run_grade(run, limits, true);
}

Grade check_retried_requests(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double retries = json_number(run, "storage.objects.retries");
    double requests = json_number(run, "storage.objects.requests");
    double throttled = json_number(run, "storage.objects.throttled");
    if (!(retries > 0 && retries >= limits->retransmit_share * requests))
        return GRADE_SILENT;
    finding_message(
        finding,
        "%s of %s requests had to be made again, %s of them because the server asked to slow down.",
        units_count(retries).text, units_count(requests).text, units_count(throttled).text);
    finding_evidence(finding, {"retries", retries}, {"throttled", throttled},
                     {"requests", requests});
    finding_remedy(
        finding,
        &(Remedy){.advice = 2 * throttled >= retries
                                ? "Make fewer and larger requests, or spread the objects over "
                                  "more prefixes, or have the limit on requests raised."
                                : "Look for a failing node, a proxy that drops connections, "
                                  "or packet loss."});
    return run_is_starved(run, limits) ? GRADE_HIGH : GRADE_WARN;
}
