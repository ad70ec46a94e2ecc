/* The sizes of reads and files, and the cost of opening them, in runs and in traces. */
#include "advice/rules.h"

#include "format/format.h"
#include "host/kernel.h"

#include <string.h>

static const Remedy larger_reads_remedy = {
    .advice = "Read 256 KiB or more at a time: each call has a fixed cost, and on a network "
              "filesystem it may be a round trip.",
    .tensorflow = "TFRecordDataset(files, buffer_size=1 << 20)",
    .pytorch = "open(path, 'rb', buffering=1 << 20) in the Dataset, or read a whole sample at once",
};

#define PACKING_ADVICE(from, into, finding, running)                                               \
    "Pack the samples into shards of 100 MB or more, and read those from front to back. To "       \
    "measure the gain, copy them into shards with `feedbench generate " into " --from " from       \
    " --format webdataset" finding "`, and compare with `feedbench run " into running "`. Until "  \
    "then, keep more files open at once."

const Remedy packing_remedy = {
    .advice = PACKING_ADVICE("DATA", "DIR", "", ""),
    .tensorflow = "Write shards with tf.io.TFRecordWriter, and read them with TFRecordDataset",
    .pytorch = "Write shards with webdataset.ShardWriter, and read them with webdataset.WebDataset",
};

static const Remedy metadata_remedy = {
    .advice = "Open files further ahead and more at once, or have fewer and larger files.",
    .tensorflow = "interleave(..., num_parallel_calls=tf.data.AUTOTUNE), or for loose files "
                  "map(tf.io.read_file, num_parallel_calls=tf.data.AUTOTUNE)",
    .pytorch = "Raise DataLoader's num_workers, and call no os.path.exists or os.stat for a sample",
    .system = "On NFS, mount data that never change with ro,nocto,actimeo=600",
};

static void larger_reads_propose(const AdviceSettings *limits, Json *finding)
{
    finding_remedy(finding, &larger_reads_remedy);
    finding_try(finding, "--read-size %.0fMiB",
                fmax(1, ceil((double)limits->small_read_bytes / MIB)));
}

/* A read that takes in most of its file could not be larger. */
static bool reads_are_small(double read_bytes, double file_bytes, const AdviceSettings *limits)
{
    return read_bytes < (double)limits->small_read_bytes && file_bytes >= 2 * read_bytes;
}

Grade check_small_reads(const Json *run, const AdviceSettings *limits, Json *finding)
{
    bool as_loader = run_blocks(run); /* which may choose its own sizes */
    double size = json_number(run, as_loader ? "storage.mean_read_bytes" : "workload.read_size");
    double reads = json_number(run, "storage.reads");
    double file_bytes = json_number(run, "dataset.bytes") / json_number(run, "dataset.shards");
    bool by_sample =
        json_equals(run, "dataset.access", "random") ||
        (as_loader && format_named(json_string(run, "dataset.format", ""))->single_record);
    if (by_sample || run_reads_objects(run) || !(reads >= MANY) ||
        !reads_are_small(size, file_bytes, limits))
        return GRADE_SILENT;
    double cpu_share = json_number(run, "summary.cpu_ms_per_image_by_stage.read") /
                       json_number(run, "summary.cpu_ms_per_image");
    finding_message(finding, "The run made %s reads of only %s, in files of %s.",
                    units_count(reads).text, units_bytes_binary(size).text,
                    units_bytes(file_bytes).text);
    finding_evidence(finding, {"read_bytes", size}, {"reads", reads}, {"cpu_share", cpu_share});
    larger_reads_propose(limits, finding);
    return run_grade(run, limits, run_is_held_by_reading(run) || cpu_share >= limits->lost_share);
}

/* By the size that carries most bytes, so that headers and the ends of files do not count. */
Grade check_small_reads_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double size = json_number(trace, "job.requests.usual_bytes");
    if (isnan(size))
        size = json_number(trace, "job.requests.mean_bytes");
    double reads = json_number(trace, "summary.reads");
    double file_bytes = json_number(trace, "job.dataset.file_bytes.median");
    if (!(reads >= MANY) || !reads_are_small(size, file_bytes, limits))
        return GRADE_SILENT;
    finding_message(finding, "Most bytes came in reads of about %s: %s reads, in files of %s.",
                    units_bytes_binary(size).text, units_count(reads).text,
                    units_bytes(file_bytes).text);
    finding_evidence(finding, {"read_bytes", size}, {"reads", reads},
                     {"small_share", json_number(trace, "job.evidence.small_reads.share")},
                     {"read_seconds", json_number(trace, "job.time.read_seconds")});
    larger_reads_propose(limits, finding);
    return size <= TINY_READ_BYTES ? GRADE_HIGH : GRADE_WARN;
}

static void more_files_propose(const Json *run, Json *finding)
{
    if (run_has_real_loader(run))
        return; /* its workers are another rule's matter */
    if (run_blocks(run)) {
        waiting_workers_propose(run, finding);
        return;
    }
    if (json_number(run, "pipeline.interleave") >= json_number(run, "dataset.shards"))
        return; /* all are open at once already */
    double interleave = fmin(fmax(4 * json_number(run, "workload.interleave"), 32), 4096);
    double ahead = fmax(4 * interleave, json_number(run, "workload.open_ahead"));
    finding_try(finding, "--interleave %.0f --open-ahead %.0f", interleave, ahead);
}

/* Of the time in opens and reads. */
static double open_share(const Json *run)
{
    double opens =
        json_number(run, "latency.open.count") * json_number(run, "latency.open.mean_seconds");
    double reads =
        json_number(run, "latency.read.count") * json_number(run, "latency.read.mean_seconds");
    return opens / (opens + reads);
}

/* The shards go beside the files, on the same storage. A pattern or a dot has no such place. */
static void packing_propose(const Json *run, Json *finding)
{
    finding_remedy(finding, &packing_remedy);
    const char *path = json_string(run, "dataset.paths.0", "");
    int length = (int)strlen(path);
    while (length > 0 && path[length - 1] == '/')
        length--;
    if (json_length(json_get(run, "dataset.paths")) != 1 || length == 0 ||
        path[length - 1] == '.' || strpbrk(path, "*?[{"))
        return;
    Text beside = {0};
    Text from = {0};
    Text into = {0};
    Text until = {0};
    text_format(&beside, "%.*s-packed", length, path);
    text_append_shell_word(&from, path);
    text_append_shell_word(&into, text_string(&beside));
    if (!json_equals(run, "workload.until", "decode")) {
        text_append(&until, " --until ");
        text_append_shell_word(&until, json_string(run, "workload.until", "decode"));
    }
    json_put_format(finding, "advice", PACKING_ADVICE("%s", "%s", "%s", "%s"), text_string(&into),
                    text_string(&from),
                    json_is_true(run, "workload.loose_files") ? " --loose-files" : "",
                    text_string(&into), text_string(&until));
    text_free(&beside);
    text_free(&from);
    text_free(&into);
    text_free(&until);
}

Grade check_small_files(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double files = json_number(run, "dataset.shards");
    double file_bytes = json_number(run, "dataset.bytes") / files;
    if (!format_named(json_string(run, "dataset.format", ""))->single_record ||
        run_reads_objects(run) || !(files >= MANY && file_bytes < (double)limits->small_file_bytes))
        return GRADE_SILENT;
    finding_message(finding,
                    "The dataset is %s files of %s on average, so every sample costs an open, a "
                    "read and a close, and read-ahead cannot help.",
                    units_count(files).text, units_bytes(file_bytes).text);
    finding_evidence(finding, {"files", files}, {"mean_file_bytes", round(file_bytes)},
                     {"open_share", open_share(run)},
                     {"listing_seconds", json_number(run, "dataset.listing_seconds")});
    packing_propose(run, finding);
    more_files_propose(run, finding);
    return run_grade(run, limits, run_is_held_by_reading(run));
}

Grade check_small_files_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double files = json_number(trace, "job.evidence.small_files.files");
    double median = json_number(trace, "job.evidence.small_files.median_bytes");
    if (!(files >= MANY && median < (double)limits->small_file_bytes))
        return GRADE_SILENT;
    finding_message(finding,
                    "The job read %s files of about %s%s. Each costs an open, a read and a close, "
                    "which on shared storage are round trips, and read-ahead cannot help.",
                    units_count(files).text, units_bytes(median).text,
                    json_is_true(trace, "job.evidence.small_files.one_sample_each")
                        ? ", one for each sample"
                        : "");
    finding_evidence(finding, {"files", files}, {"median_file_bytes", median},
                     {"opens", json_number(trace, "summary.opens")},
                     {"metadata_share", json_number(trace, "job.evidence.metadata.share_of_io")});
    finding_remedy(finding, &packing_remedy);
    double interleave =
        fmin(fmax(4 * json_number(trace, "job.evidence.readers.files_at_once"), 32), 4096);
    finding_try(finding, "--interleave %.0f --open-ahead %.0f", interleave, 4 * interleave);
    double lost = json_number(trace, "job.evidence.metadata.worst_process_share");
    return lost >= 2 * limits->lost_share ? GRADE_HIGH : GRADE_WARN;
}

Grade check_slow_opens(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double seconds = json_number(run, "latency.open.mean_seconds");
    double share = open_share(run);
    if (!run_is_held_by(run, "storage") ||
        !(seconds >= limit_seconds(limits->slow_open_ns) && share >= 2 * limits->lost_share))
        return GRADE_SILENT;
    finding_message(finding, "An open took %s on average, and opens were %s of the time in I/O.",
                    units_seconds(seconds).text, units_percent(share).text);
    finding_evidence(finding, {"mean_open_seconds", seconds}, {"open_share", share},
                     {"opens", json_number(run, "latency.open.count")});
    finding_remedy(finding, &metadata_remedy);
    const Json *mount = json_get(run, "hosts.0.mounts.0");
    if (json_type(json_get(mount, "nfs")) != JSON_OBJECT ||
        kernel_option(json_string(mount, "options", ""), "nocto"))
        json_put(finding, "system", NULL);
    more_files_propose(run, finding);
    finding_gain(finding, fmin(1 / (1 - share), run_headroom(run)), "if opens took no time");
    return run_grade(run, limits, true);
}

Grade check_slow_metadata_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double seconds = json_number(trace, "job.evidence.metadata.seconds_per_open");
    double share = json_number(trace, "job.evidence.metadata.worst_process_share");
    if (!(seconds >= limit_seconds(limits->slow_open_ns) && share >= limits->lost_share))
        return GRADE_SILENT;
    finding_message(finding,
                    "Open, stat, seek and close took %s for each file opened, and up to %s of the "
                    "time of one of the job's workers.",
                    units_seconds(seconds).text, units_percent(share).text);
    finding_evidence(
        finding, {"seconds_per_open", seconds}, {"worst_process_share", share},
        {"stats_per_open", json_number(trace, "job.evidence.metadata.stats_per_open")});
    finding_remedy(finding, &metadata_remedy);
    finding_try(finding, "--open-ahead 128");
    finding_gain(finding, 1 / (1 - share), "if those calls took no time, and input is the limit");
    return share >= 3 * limits->lost_share ? GRADE_HIGH : GRADE_WARN;
}
