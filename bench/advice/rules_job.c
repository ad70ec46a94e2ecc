/* What only a trace shows: the order of a job's reads, and the life of its workers. */
#include "advice/proposal.h"
#include "advice/rules.h"

Grade check_io_minor_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double share = job_io_share(trace);
    if (!(share < IO_MINOR_SHARE) || json_is_true(trace, "job.incomplete"))
        return GRADE_SILENT;
    finding_message(finding,
                    "None of the job's workers spent over %s of its time opening and reading the "
                    "dataset, so on "
                    "this storage no change to the files or the reads can make the job more than "
                    "%s faster. The rest went to computing, or to waiting for the GPUs.",
                    units_percent(share).text, units_percent(share / (1 - share)).text);
    finding_evidence(finding, {"io_share", share});
    finding_remedy(
        finding,
        &(Remedy){.advice =
                      "If the GPUs are not busy, look at decoding and at the count of your "
                      "loader's workers first: `feedbench sweep` on the dataset shows both. If the "
                      "page cache served this job, trace it again on cold data.",
                  .tensorflow = more_workers_remedy.tensorflow,
                  .pytorch = more_workers_remedy.pytorch});
    return GRADE_OK;
}

Grade check_random_reads_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double jumps = json_number(trace, "job.evidence.random_reads.reads");
    double share = json_number(trace, "job.evidence.random_reads.share_of_bytes");
    double size = json_number(trace, "job.requests.mean_bytes");
    if (!(jumps >= MANY && share > 0 && share >= limits->random_share && size > 0))
        return GRADE_SILENT;
    finding_message(
        finding,
        "%s%s reads, of %s on average, jumped to another place in their file. Files read "
        "that way gave %s of the bytes, and read-ahead cannot help them.",
        json_is_true(trace, "job.evidence.random_reads.estimated") ? "About " : "",
        units_count(jumps).text, units_bytes(size).text, units_percent(share).text);
    finding_evidence(finding, {"random_reads", jumps}, {"share_of_bytes", share},
                     {"mean_read_bytes", size});
    finding_remedy(
        finding,
        &(Remedy){
            .advice = "Shuffle the order of the shards, read each from front to back, and mix "
                      "the samples in a buffer. The workload from --write-workload reads that way.",
            .tensorflow = "files.shuffle(len(files)).interleave(TFRecordDataset).shuffle(10000)",
            .pytorch = "An IterableDataset with a shuffle buffer, such as "
                       "WebDataset(urls, shardshuffle=100).shuffle(10000)"});
    finding_try(finding, "--shuffle-shards --shuffle-buffer 10000");
    return size >= LARGE_READ_BYTES ? GRADE_INFO : GRADE_WARN;
}

Grade check_no_reshuffle_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    (void)limits;
    double correlation = json_number(trace, "job.evidence.reshuffle.order_correlation");
    double files = json_number(trace, "job.evidence.reshuffle.files_compared");
    if (json_type(json_get(trace, "job.evidence.reshuffle.reshuffled")) != JSON_BOOL ||
        json_is_true(trace, "job.evidence.reshuffle.reshuffled") || isnan(correlation + files))
        return GRADE_SILENT;
    finding_message(finding,
                    "The second epoch went through %s files in much the same order as the first "
                    "(correlation %.2f). That can harm training, and a page cache smaller than the "
                    "dataset then serves nothing.",
                    units_count(files).text, correlation);
    finding_evidence(finding, {"order_correlation", correlation}, {"files_compared", files});
    finding_remedy(
        finding,
        &(Remedy){.advice = "Unless this is evaluation, shuffle the files anew each epoch.",
                  .tensorflow = "files.shuffle(len(files), reshuffle_each_iteration=True), "
                                "before repeat",
                  .pytorch = "DataLoader(shuffle=True); with DistributedSampler, call "
                             "sampler.set_epoch(epoch) before each epoch"});
    finding_try(finding, "--shuffle-shards");
    return GRADE_WARN;
}

Grade check_single_reader_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double busy = json_number(trace, "job.evidence.readers.busy_readers");
    if (json_number(trace, "job.evidence.readers.concurrent_processes") != 1 ||
        !(json_number(trace, "summary.files") > 1) ||
        json_number(trace, "job.evidence.readers.files_at_once") > 1 ||
        json_number(trace, "job.evidence.readers.threads_per_process") > 1 ||
        json_number(trace, "job.evidence.readers.reads_in_flight_per_file") > 1 || !(busy <= 1))
        return GRADE_SILENT;
    /* Counters of several epochs hide how many files were open, and threads go unrecorded. */
    if (isnan(json_number(trace, "job.evidence.readers.files_at_once")) &&
        isnan(json_number(trace, "job.evidence.readers.threads_per_process")))
        return GRADE_SILENT;
    finding_message(finding,
                    "One process read the dataset, one file at a time, and spent %s of its time in "
                    "I/O calls. Nothing overlaps those waits.",
                    units_percent(busy).text);
    finding_evidence(finding, {"processes", 1}, {"busy_share", busy});
    finding_remedy(finding, &(Remedy){.advice = "Read several files at once.",
                                      .tensorflow = deeper_queue_remedy.tensorflow,
                                      .pytorch = "DataLoader(num_workers=4) or more"});
    finding_try(finding, "--interleave 8");
    finding_gain(finding, fmin(1 / (1 - busy), 8), "from overlapping those waits alone");
    if (busy >= BUSY_READER_SHARE)
        return GRADE_HIGH;
    /* In PyTorch the one reader also decodes, which the trace does not show. */
    bool costs = busy >= limits->lost_share || json_equals(trace, "job.framework", "pytorch");
    return costs ? GRADE_WARN : GRADE_INFO;
}

Grade check_workers_restarted_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double generations = json_number(trace, "job.evidence.restarts.generations");
    double epochs = json_number(trace, "job.epochs");
    double idle = json_number(trace, "job.evidence.restarts.idle_seconds");
    double share = json_number(trace, "job.evidence.restarts.idle_share");
    if (!(generations >= 2 && epochs > 1.1 && generations >= floor(epochs) && share >= 0))
        return GRADE_SILENT;
    finding_message(
        finding,
        "The job started new workers %s times in %.3g epochs, and nothing was read for %s "
        "in between (%s of the time).",
        units_count(generations).text, epochs, units_seconds(idle).text, units_percent(share).text);
    finding_evidence(finding, {"generations", generations}, {"epochs", epochs},
                     {"idle_seconds", idle}, {"idle_share", share});
    finding_remedy(
        finding, &(Remedy){.advice = "Keep your loader's workers alive from one epoch to the next.",
                           .tensorflow = "One dataset with repeat(), and steps_per_epoch in fit",
                           .pytorch = "DataLoader(persistent_workers=True)"});
    finding_gain(finding, 1 / (1 - share), "if those pauses were all start-up");
    return share >= limits->lost_share / 2 ? GRADE_WARN : GRADE_INFO;
}

Grade check_streaming_job(const Json *trace, const AdviceSettings *limits, Json *finding)
{
    double size = json_number(trace, "job.requests.usual_bytes");
    double file_bytes = json_number(trace, "job.dataset.file_bytes.median");
    if (!json_equals(trace, "job.order.within_files", "sequential") ||
        !(size >= (double)limits->small_read_bytes &&
          file_bytes >= (double)limits->small_file_bytes))
        return GRADE_SILENT;
    finding_message(finding, "Files of about %s are read from front to back, %s at a time.",
                    units_bytes(file_bytes).text, units_bytes_binary(size).text);
    finding_evidence(finding, {"read_bytes", size}, {"median_file_bytes", file_bytes});
    finding_remedy(finding, &(Remedy){.advice = "Nothing to change in how each file is read."});
    return GRADE_OK;
}
