/* How work is shared among loaders, ranks and a job's workers. */
#include "advice/rules.h"

static const Remedy sharding_remedy = {
    .advice = "Give each of your loader's workers its own share of the files.",
    .tensorflow = "files.shard(num_workers, index), before interleave",
    .pytorch =
        "In an IterableDataset, split the files by torch.utils.data.get_worker_info() and by "
        "rank; otherwise use DistributedSampler",
};

static const Remedy balance_remedy = {
    .advice = "Make the files equal in size, and their count a multiple of the readers or many "
              "times larger.",
    .tensorflow = "options.experimental_distribute.auto_shard_policy = AutoShardPolicy.DATA evens "
                  "out the records, but has every worker read every file",
    .pytorch = "Choose num_workers so that num_workers times the ranks divides the shard count",
};

Grade check_duplicate_reads(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double loaders = json_number(run, "pipeline.loaders");
    if (!json_equals(run, "workload.sharding", "all") || !(loaders >= limits->copies))
        return GRADE_SILENT;
    finding_message(finding, "As the workload asks, each of %s loaders read the whole dataset.",
                    units_count(loaders).text);
    finding_evidence(finding, {"copies", loaders});
    finding_remedy(finding, &sharding_remedy);
    finding_try(finding, "--sharding split");
    return GRADE_INFO;
}

Grade check_duplicate_reads_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double copies = json_number(trace, "job.evidence.duplicate_reads.copies");
    double wasted = json_number(trace, "job.evidence.duplicate_reads.wasted_bytes");
    if (!(copies >= limits->copies && wasted > 0))
        return GRADE_SILENT;
    finding_message(
        finding,
        "%s readers each went through the whole dataset at the same time, so %s of the "
        "reading was repeated. Unless they drop the copies, the model sees every sample "
        "%s times in an epoch.",
        units_count(copies).text, units_bytes(wasted).text, units_count(copies).text);
    finding_evidence(finding, {"copies", copies}, {"wasted_bytes", wasted},
                     {"times_read", json_number(trace, "job.evidence.duplicate_reads.times_read")},
                     {"epochs", json_number(trace, "job.epochs")});
    finding_remedy(finding, &sharding_remedy);
    finding_try(finding, "--sharding split");
    finding_gain(finding, copies, "through an epoch, if each file were read once");
    return GRADE_HIGH;
}

typedef struct {
    double count, least, greatest, sum;
} Spread;

static void spread_add(Spread *spread, double value)
{
    if (isnan(value))
        return;
    spread->least = spread->count > 0 ? fmin(spread->least, value) : value;
    spread->greatest = fmax(spread->greatest, value);
    spread->sum += value;
    spread->count++;
}

static double spread_mean_without(const Spread *spread, double value)
{
    return spread->count > 1 ? (spread->sum - value) / (spread->count - 1) : NAN;
}

static Grade bytes_judge(Spread bytes, const char *readers, const AdviceSettings *limits,
                         Json *finding)
{
    double spread = (bytes.greatest - bytes.least) / bytes.greatest;
    double over_mean = bytes.greatest * bytes.count / bytes.sum;
    if (!(bytes.count > 1 && spread > 0 && spread >= limits->imbalance_share && over_mean > 1))
        return GRADE_SILENT;
    finding_message(finding,
                    "Of %s %s, the busiest read %s and the least busy %s. An epoch lasts as long "
                    "as the busiest takes.",
                    units_count(bytes.count).text, readers, units_bytes(bytes.greatest).text,
                    units_bytes(bytes.least).text);
    finding_evidence(finding, {"readers", bytes.count}, {"least_bytes", round(bytes.least)},
                     {"greatest_bytes", round(bytes.greatest)}, {"spread", spread});
    finding_remedy(finding, &balance_remedy);
    finding_gain(finding, over_mean, "if all read the same amount, and input is the limit");
    if (over_mean >= 2)
        return GRADE_HIGH;
    return over_mean >= 1 + limits->lost_share ? GRADE_WARN : GRADE_INFO;
}

/* A result has no figures for each loader of one process, but whole shards are dealt to them. */
static Spread loader_bytes_deal(const Json *run)
{
    double loaders = json_number(run, "pipeline.loaders");
    double shards = json_number(run, "dataset.shards");
    double bytes = json_number(run, "dataset.bytes");
    return (Spread){loaders, floor(shards / loaders) * bytes / shards,
                    ceil(shards / loaders) * bytes / shards, bytes};
}

Grade check_imbalance(const Json *run, const AdviceSettings *limits, Json *finding)
{
    if (!json_equals(run, "workload.sharding", "split"))
        return GRADE_SILENT;
    Spread bytes = {0};
    JSON_FOR_EACH (host, json_get(run, "hosts")) {
        JSON_FOR_EACH (rank, json_get(host, "ranks"))
            spread_add(&bytes, json_number(rank, "bytes"));
    }
    Grade grade;
    if (bytes.count <= 1) {
        grade = bytes_judge(loader_bytes_deal(run), "loaders", limits, finding);
        finding_try(finding, "--loaders one");
    } else if (json_number(run, "workload.duration") == 0) {
        grade = bytes_judge(bytes, "ranks", limits, finding);
    } else {
        return GRADE_SILENT; /* in a set time, a rank that reads less is a straggler */
    }
    return MAX(grade, run_grade(run, limits, true));
}

Grade check_imbalance_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double processes = json_number(trace, "job.evidence.imbalance.processes");
    Spread bytes = {processes, json_number(trace, "job.evidence.imbalance.least_bytes"),
                    json_number(trace, "job.evidence.imbalance.greatest_bytes"),
                    processes * json_number(trace, "job.evidence.imbalance.mean_bytes")};
    return bytes_judge(bytes, "workers in the job", limits, finding);
}

/* Ranks with accelerators may keep one pace, and the slow one then shows only in its stalls. This
 * is the share of its time for which a rank had input, or its rate where there is no pace. */
static double rank_speed(const Json *rank)
{
    if (!(json_number(rank, "bytes") > 0))
        return NAN;
    double fed = 1 - json_number(rank, "stall_seconds") / json_number(rank, "seconds");
    return isnan(fed) ? json_number(rank, "bytes_per_second") : fed;
}

Grade check_straggler(const Json *run, const AdviceSettings *limits, Json *finding)
{
    Spread speeds = {0};
    const Json *laggard = NULL;
    const Json *home = NULL;
    JSON_FOR_EACH (host, json_get(run, "hosts")) {
        JSON_FOR_EACH (rank, json_get(host, "ranks")) {
            spread_add(&speeds, rank_speed(rank));
            if (rank_speed(rank) == speeds.least) {
                laggard = rank;
                home = host;
            }
        }
    }
    double relative = speeds.least / spread_mean_without(&speeds, speeds.least);
    double number = json_number(laggard, "rank");
    if (!(relative < 1 - limits->imbalance_share && number >= 0))
        return GRADE_SILENT;
    finding_message(finding,
                    "Rank %.0f, on %s, got its input at %s of the others' speed; its limit was %s. "
                    "In synchronous training every rank waits for the slowest.",
                    number, json_string(home, "name", ""), units_percent(relative).text,
                    json_equals(laggard, "bottleneck", "harness")
                        ? "feedbench itself"
                        : json_string(laggard, "bottleneck", "unknown"));
    finding_name_host(finding, run, home);
    finding_evidence(finding, {"rank", number}, {"relative_speed", relative},
                     {"bytes_per_second", json_number(laggard, "bytes_per_second")},
                     {"stall_seconds", json_number(laggard, "stall_seconds")},
                     {"mean_read_seconds", json_number(laggard, "mean_read_seconds")});
    finding_remedy(
        finding, &(Remedy){.advice = "Run on that host alone, and set its result against another "
                                     "host's with `feedbench compare`: look at the mount options, "
                                     "the link's speed and other load."});
    finding_gain(finding, run_cap_by_demand(run, 1 / relative), "if it kept up with the others");
    return run_grade(run, limits, true);
}
