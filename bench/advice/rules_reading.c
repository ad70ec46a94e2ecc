/* Runs that are held up by their way of reading: blocking, mapped, or out of order. */
#include "advice/rules.h"

#include "format/format.h"

#define WORKERS_TIMES_MOST 8

static const Remedy read_around_remedy = {
    .advice = "Each page fault fetched a whole read-ahead window. Tell the kernel that access is "
              "random, or read each sample with pread.",
    .pytorch = "mmap.madvise(mmap.MADV_RANDOM) on the mapping, lmdb.open(readahead=False), or "
               "os.pread in place of numpy.memmap",
    .system = "Lower read_ahead_kb of the device, or of the mount's /sys/class/bdi entry",
};

static const Remedy whole_pages_remedy = {
    .advice = "Storage is read in whole pages or more. Read longer samples, or several that lie "
              "together.",
};

static const Remedy serial_faults_remedy = {
    .advice = "Ask for a sample's pages all at once, or pack the samples into shards that are read "
              "from front to back.",
    .pytorch = "madvise(MADV_WILLNEED) on a sample's range before it is touched, or os.pread. "
               "python-lmdb offers neither: copy the database to a local disk",
};

static bool run_maps(const Json *run)
{
    return json_equals(run, "pipeline.engine", "mmap");
}

/* As many as would keep the cores busy or feed the accelerators, if the wait stays as it is. */
static double workers_wanted(const Json *run)
{
    double workers = json_number(run, "pipeline.workers");
    double wanted = fmin(json_number(run, "pipeline.cpus") * run_workers_per_core(run),
                         1.25 * workers / json_number(run, "summary.accelerator_utilization"));
    /* A worker needs a shard of its own. */
    if (!json_equals(run, "dataset.access", "random") &&
        format_named(json_string(run, "dataset.format", ""))->stream)
        wanted = fmin(wanted, json_number(run, "dataset.shards"));
    return ceil(fmin(wanted, WORKERS_TIMES_MOST * workers));
}

void waiting_workers_propose(const Json *run, Json *finding)
{
    double wanted = workers_wanted(run);
    if (wanted > json_number(run, "pipeline.workers"))
        finding_try(finding, "--workers %.0f",
                    fmin(ceil(wanted / fmax(1, json_number(run, "cluster.ranks"))), 4096));
}

Grade check_waiting_workers(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double wait_ms = json_number(run, "summary.storage_wait_ms_per_image");
    double workers = json_number(run, "pipeline.workers");
    if (!run_is_held_by(run, "storage") || !(wait_ms > 0 && workers > 0))
        return GRADE_SILENT;
    double rate = json_number(run, "accelerators.demand_images_per_second");
    double pytorch_ms = json_number(run, "summary.predicted_cpu_ms_per_image.pytorch");
    double needed = ceil(rate * (pytorch_ms + wait_ms) / 1e3);
    Text need = {0};
    if (needed > 0)
        text_format(&need, " With that wait, PyTorch needs %s DataLoader workers to feed the GPUs.",
                    units_count(needed).text);
    finding_message(finding,
                    "Each of feedbench's workers waited %s for a sample and then spent %s of CPU "
                    "time on it, so "
                    "%s worker%s could not keep the cores busy.%s",
                    units_seconds(wait_ms / 1e3).text,
                    units_seconds(json_number(run, "summary.cpu_ms_per_image") / 1e3).text,
                    units_count(workers).text, units_plural(workers), text_string(&need));
    text_free(&need);
    finding_evidence(finding, {"wait_ms_per_image", wait_ms}, {"workers", workers},
                     {"pytorch_workers_needed", needed});
    finding_remedy(
        finding,
        &(Remedy){.advice = "Give your loader more workers than there are cores, so that their "
                            "waits overlap. If the wait then grows as much, the "
                            "storage's bandwidth is the limit.",
                  .pytorch = deeper_queue_remedy.pytorch});
    if (workers_wanted(run) <= workers && workers >= json_number(run, "dataset.shards"))
        finding_remedy(finding,
                       &(Remedy){.advice = "Each file has a worker already, and more would have "
                                           "none to read: split the data into more files."});
    waiting_workers_propose(run, finding);
    return run_grade(run, limits, true);
}

Grade check_overfetch(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double times = json_number(run, "summary.fetched_per_byte_used");
    if (!(times >= OVERFETCH_TIMES_LEAST))
        return GRADE_SILENT;
    double window = json_number(run, "hosts.0.mounts.0.read_ahead_bytes");
    bool reads_around = run_maps(run) && !json_equals(run, "workload.madvise", "random") &&
                        !json_equals(run, "workload.madvise", "willneed");
    Text setting = {0};
    if (reads_around && window > 0)
        text_format(&setting, " The mount reads %s ahead.", units_bytes_binary(window).text);
    finding_message(finding, "The run fetched %s to use %s, which is %s times as much.%s",
                    units_bytes(json_number(run, "summary.fetched_bytes")).text,
                    units_bytes(json_number(run, "summary.bytes")).text, units_number(times).text,
                    text_string(&setting));
    text_free(&setting);
    finding_evidence(finding, {"fetched_per_byte_used", times}, {"read_ahead_bytes", window});
    finding_remedy(finding, reads_around ? &read_around_remedy : &whole_pages_remedy);
    if (reads_around)
        finding_try(finding, "--madvise willneed");
    return run_grade(run, limits, reads_around || run_is_held_by(run, "storage"));
}

Grade check_serial_faults(const Json *run, const AdviceSettings *limits, Json *finding)
{
    double faults = json_number(run, "host_load.major_faults") / json_number(run, "summary.images");
    if (!run_maps(run) || !run_is_held_by(run, "storage") ||
        !(faults >= SERIAL_FAULTS_LEAST && isfinite(faults)) ||
        json_equals(run, "workload.madvise", "willneed"))
        return GRADE_SILENT;
    finding_message(finding, "A sample took %s page faults, and each waited for storage in turn.",
                    units_number(faults).text);
    finding_evidence(finding, {"major_faults_per_sample", faults});
    finding_remedy(finding, &serial_faults_remedy);
    finding_try(finding, "--madvise willneed");
    return run_grade(run, limits, true);
}

Grade check_disorder(const Json *run, const AdviceSettings *limits, Json *finding)
{
    if (!run_is_held_by(run, "harness") || !run_is_disordered(run))
        return GRADE_SILENT;
    finding_message(finding,
                    "This mount streams each file, and the run kept %s reads in flight in each. "
                    "That was feedbench's doing, so the storage may be able to do much more.",
                    units_count(json_number(run, "storage.queue_depth.allowed") /
                                json_number(run, "pipeline.interleave"))
                        .text);
    finding_evidence(finding, {"reads_allowed", json_number(run, "storage.queue_depth.allowed")});
    finding_remedy(finding, &(Remedy){.advice = "Keep one read in flight in each file, as --engine "
                                                "auto does here, and read more files at once."});
    finding_try(finding, "--queue-depth 1");
    return run_grade(run, limits, true);
}
