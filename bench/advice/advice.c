/* The table of rules, and the engine that applies it. */
#include "advice/proposal.h"
#include "advice/rules.h"

/* In order of importance: whether the figures can be believed, what limits them, and why. */
static const Rule rules[] = {
    {"io-not-the-limit", "I/O is not what limits this job", ABOUT_JOB, check_io_minor_job,
     .when = "No worker of the job spends {IO_MINOR_SHARE} of its time in I/O calls. No I/O "
             "remedy is then above `warn`",
     .level = "`ok`", .remedy = "Look at decoding and at the count of workers first"},
    {"incomplete-run", "The run did not finish", ABOUT_RUN, check_incomplete,
     .when = "The run stalled or failed", .level = "`high`",
     .remedy = "Mend the cause that it names, and run again"},
    {"paused", "The run was paused", ABOUT_RESULT, check_paused,
     .when = "The process was stopped, as by Ctrl-Z or a scheduler", .level = "`high`",
     .remedy = "Run again, undisturbed"},
    {"too-short", "Too short to judge by", ABOUT_RESULT, check_too_short,
     .when = "A GPU took under {SOUND_STEPS_LEAST} steps, buffers were still filling, "
             "your loader made too few batches or had a long head start, or no checkpoint was "
             "written",
     .level = "`high`", .remedy = "Run for as long as it says"},
    {"served-from-cache", "Served from the page cache", ABOUT_RUN, check_served_from_cache,
     .when = "The page cache served {cached} of the bytes",
     .level = "`high` from {MOSTLY_CACHED}, else `warn`; one lower with `--cache warm` or "
              "`--cache-limit`; `warn` on tmpfs",
     .remedy = "Evict before every epoch, read with `--cache direct`, or use a dataset larger "
               "than memory"},
    {"served-from-cache", "Restored from the page cache", ABOUT_SAVES, check_cached_restores,
     .when = "The page cache kept {cached} of a checkpoint", .level = "`high`",
     .remedy = "Save to storage rather than tmpfs, or restore on a second host"},
    {"write-cache", "A write cache made the first save look fast", ABOUT_SAVES,
     check_write_cache_saves, .when = "The first saves were much quicker than all later ones",
     .level = "`warn`", .remedy = "Plan with the later ones"},
    {"checkpoint-pause", "Checkpoints stop the GPUs for long", ABOUT_SAVES, check_pause_saves,
     .when = "Saves take {0.5 lost-time} of the time",
     .level = "`warn`; `high` from {2 lost-time}. With less, `ok` for a whole checkpoint of the "
              "size asked for",
     .remedy = "Save in the background, less often, or to faster storage"},
    {"straggler", "One host is slow", ABOUT_SAVES, check_slow_host_saves,
     .when = "In every save the slowest writer is on the same host, and takes {SLOW_WRITER_TIMES} "
             "times the median",
     .level = "`warn`", .remedy = "Run on that host alone, and compare it with another"},
    {"host-served-from-cache", "One host read from its cache", ABOUT_RUN,
     check_host_served_from_cache,
     .when = "The hosts' shares of bytes from the page cache differ by {cached}", .level = "`high`",
     .remedy = "Start every host cold"},
    {"hidden-cache", "A hidden cache may have served the data", ABOUT_RUN, check_hidden_cache,
     .when = "A cold or direct run is on a mount that [can have a cache of its "
             "own](../internals/metrics.md#cache-effects)",
     .level = "`warn`; `info` for a dataset of {memory-times} times the memory, except on FUSE",
     .remedy = "Turn that cache off, empty it with `--flush-command`, or outgrow it"},
    {"skipped-records", "Damaged records were skipped", ABOUT_RUN, check_skipped_records,
     .when = "Any record was skipped",
     .level = "`warn`; `high` from {GRAVE_DAMAGE_SHARE}, or if part of a file was lost",
     .remedy = "List them with `feedbench verify`, and restore the files"},
    {"incomplete-trace", "The trace is incomplete", ABOUT_JOB, check_incomplete_job,
     .when = "The job may have read more than the traces show, so totals may be low",
     .level = "`warn`", .remedy = "Mend what the warnings name, and trace again"},
    {"crowded-host", "Other programs took the CPUs", ABOUT_RUN, check_crowded_host,
     .when = "The host is {CROWDED_LOAD} busy, and other work takes {2 lost-time} of it",
     .level = "`warn`; `info` when storage is the limit or the GPUs are fed",
     .remedy = "Measure when the host is quiet"},
    {"cpu-steal", "The hypervisor took the CPUs", ABOUT_RUN, check_cpu_steal,
     .when = "The hypervisor takes {lost-time} of the CPU time",
     .level = "`warn`; `info` when storage is the limit or the GPUs are fed",
     .remedy = "Use dedicated cores, or repeat the run"},
    {"memory-pressure", "Memory ran short", ABOUT_RUN, check_memory_pressure,
     .when = "{SWAPPED_BYTES_LEAST} was swapped, or available memory fell under {free-memory}",
     .level = "`high` with swapping, else `warn`",
     .remedy = "Use a smaller shuffle buffer and smaller tensors, or free memory"},
    {"overfetch", "Far more was fetched than used", ABOUT_RUN, check_overfetch,
     .when = "Random reads fetched {OVERFETCH_TIMES_LEAST} times the bytes that they used",
     .remedy = "Tell the kernel that access is random, or read longer samples"},
    {"serial-faults", "A round trip for every page", ABOUT_RUN, check_serial_faults,
     .when = "Storage is the limit, through a mapping, with {SERIAL_FAULTS_LEAST} major faults a "
             "sample",
     .remedy = "Ask for a sample's pages all at once, or pack the samples into shards"},
    {"waiting-workers", "feedbench's workers wait for their own reads", ABOUT_WORKERS,
     check_waiting_workers, RULE_OWN,
     .when = "Storage is the limit, with [blocking reads](reading.md)",
     .remedy = "Start more workers than there are cores"},
    {"reads-out-of-order", "Reads out of order hold this mount up", ABOUT_RUN, check_disorder,
     .when = "Several reads were in flight in a file, on a mount that streams",
     .remedy = "Keep one read in flight in each file, and read more files at once"},
    {"checkpoint-pause", "Checkpoints stop the GPUs", ABOUT_RUN, check_pause,
     .when = "Saves with `--checkpoint-mode blocking` take {0.5 lost-time} of the GPUs' "
             "time",
     .level = "`warn`; `high` from {2 lost-time}",
     .remedy = "Save in the background, less often, or to faster storage"},
    {"storage-bound", "Storage is the limit", ABOUT_RUN, check_storage_bound, RULE_IO | RULE_OWN,
     .when = "Storage is the limit. One run cannot prove why: `cause` is `latency` when under "
             "{DEEP_QUEUE_BYTES} was in flight, or when the histogram of reads shows no queue "
             "building up, and `bandwidth` otherwise",
     .level = "Graded; `info` for a run that neither decodes nor feeds GPUs",
     .remedy = "Try the deeper queue that it proposes, which helps only against latency; else use "
               "faster storage. From {4 queue-depth} reads in flight it proposes none. On "
               "rclone, gcsfuse and Mountpoint it proposes one read in each of more files"},
    {"cpu-bound", "The CPUs are the limit", ABOUT_RUN, check_cpu_bound, RULE_OWN,
     .when = "The CPUs are the limit", .level = "`high` when GPUs starve, else `info`",
     .remedy = "Add cores, or make the costliest stage cheaper; the advice is for that stage"},
    {"storage-bound", "Your loader waits for storage", ABOUT_LOADER, check_loader_storage_bound,
     .when = "Storage is your loader's limit",
     .remedy = "Start more of its workers, even past the cores. If the rate then stays, use "
               "faster storage"},
    {"cpu-bound", "The CPUs are the limit", ABOUT_LOADER, check_loader_cpu_bound,
     .when = "The CPUs are your loader's limit", .level = "`high` when GPUs starve, else `info`",
     .remedy = "Give each core a worker; then add cores, or make preprocessing cheaper"},
    {"loader-main", "Your loader's main process is the limit", ABOUT_LOADER, check_loader_main,
     .when = "Your loader's main process is the limit",
     .remedy = "Move the work into its workers, or run a loader for each GPU"},
    {"workers-restarted", "Your loader's workers restart each epoch", ABOUT_LOADER,
     check_loader_restarts,
     .when = "Each epoch has new worker processes, and the pauses take {0.5 lost-time} of the run",
     .level = "Graded from {lost-time}, else `info`",
     .remedy = "Keep the workers from one epoch to the next"},
    {"shared-memory", "Shared memory is nearly full", ABOUT_LOADER, check_loader_shared_memory,
     .when = "Your loader filled {SHARED_MEMORY_FULL_SHARE} of `/dev/shm`", .level = "`warn`",
     .remedy = "Allow more shared memory, or prefetch less"},
    {"too-few-cores", "Your own loader needs more cores", ABOUT_RUN, check_too_few_cores, RULE_OWN,
     .when = "By `--pytorch-cpu-ms` or `--tensorflow-cpu-ms`, your loader needs more cores than "
             "the run had. Where `cpu-bound` fires, that says so instead",
     .level = "`warn`", .remedy = "Give the job the cores that it names"},
    {"harness-bound", "feedbench itself is the limit", ABOUT_RUN, check_harness_bound,
     .when = "feedbench's reader threads are the limit",
     .level = "Graded; `info` for a run that neither decodes nor feeds GPUs",
     .remedy = "Raise `--readers`"},
    {"cpu-throttled", "Throttled by the CPU quota", ABOUT_RUN, check_throttled,
     .when = "The cgroup's quota stopped the run in {lost-time} of the scheduler's periods",
     .level = "Graded; `info` if the workers match the quota and no GPU starves",
     .remedy = "Raise the quota, or start no more workers than it allows"},
    {"straggler", "One rank is slow", ABOUT_RUN, check_straggler,
     .when = "A rank gets its input {imbalance} more slowly than the others",
     .remedy = "Run on that host alone, and compare it with another"},
    {"duplicate-reads", "Each of the job's workers reads everything", ABOUT_JOB,
     check_duplicate_reads_job,
     .when = "{copies} readers each read everything at the same time; a second epoch does not "
             "count",
     .level = "`high`", .remedy = "Give each worker its own share of the files"},
    {"small-files", "Many small files", ABOUT_RUN, check_small_files, RULE_IO,
     .when = "{MANY} or more loose files average under {small-file}",
     .remedy = "Pack the samples into shards of 100 MB or more"},
    {"small-files", "Many small files", ABOUT_JOB, check_small_files_job, RULE_IO,
     .when = "The job read {MANY} or more files, with a median under {small-file}",
     .level = "`warn`; `high` if metadata calls take {2 lost-time} of a worker's time",
     .remedy = "Pack the samples into shards of 100 MB or more"},
    {"slow-opens", "Slow opens", ABOUT_RUN, check_slow_opens, RULE_IO,
     .when = "Storage is the limit; opens take {slow-open}, and {2 lost-time} of the time in I/O",
     .remedy = "Open more files at once and further ahead, or have fewer files"},
    {"slow-metadata", "Slow metadata calls", ABOUT_JOB, check_slow_metadata_job, RULE_IO,
     .when = "Metadata calls take {slow-open} for each open, and {lost-time} of a worker's time",
     .level = "`warn`; `high` from {3 lost-time}",
     .remedy = "Open more files at once and further ahead, or have fewer files"},
    {"small-reads", "Small reads", ABOUT_RUN, check_small_reads, RULE_IO | RULE_OWN,
     .when = "`--read-size` is under {small-read} and at most half a file, in {MANY} or more "
             "reads",
     .remedy = "Read 256 KiB or more at a time"},
    {"small-reads", "Small reads", ABOUT_JOB, check_small_reads_job, RULE_IO,
     .when = "Of {MANY} or more reads, most bytes come in those under {small-read} and at most "
             "half a file",
     .level = "`warn`; `high` up to {TINY_READ_BYTES}", .remedy = "Read 256 KiB or more at a time"},
    {"random-reads", "Random reads inside files", ABOUT_JOB, check_random_reads_job, RULE_IO,
     .when = "{random} of the bytes come from files that are read out of order, in {MANY} or more "
             "jumps",
     .level = "`warn`; `info` for reads of {LARGE_READ_BYTES}",
     .remedy = "Read each shard from front to back, and shuffle in a buffer"},
    {"single-reader", "A single reader", ABOUT_JOB, check_single_reader_job,
     .when = "One thread reads one file at a time",
     .level = "`high` if it is in I/O for {BUSY_READER_SHARE} of the time; `warn` from "
              "{lost-time}, or in PyTorch; else `info`",
     .remedy = "Read several files at once"},
    {"slow-shards", "Some files are slow", ABOUT_RUN, check_slow_shards, RULE_IO,
     .when = "One file's reads take {slow-read}, and {tail} times those of another among the "
             "slowest",
     .remedy = "Take samples from whichever file is ready, and look for a cold tier or a failing "
               "disk"},
    {"tail-latency", "A few reads are very slow", ABOUT_RUN, check_tail_latency, RULE_IO,
     .when = "Storage is the limit; the reads' p99 is {slow-read}, and {tail} times their mean; "
             "and no one file is to blame",
     .remedy = "Take samples from whichever file is ready, and look for a busy server or a "
               "failing disk"},
    {"shallow-queue", "Too few reads in flight", ABOUT_RUN, check_shallow_queue, RULE_IO | RULE_OWN,
     .when = "Storage is the limit, with fewer than {queue-depth} reads and {DEEP_QUEUE_BYTES} "
             "allowed in flight",
     .remedy = "Keep more reads in flight"},
    {"retried-requests", "Requests for objects were made again", ABOUT_RUN, check_retried_requests,
     .when = "{retransmissions} of the requests for objects were made again",
     .level = "`warn`; `high` when GPUs starve",
     .remedy = "If the server throttles, make fewer and larger requests; else look at the network"},
    {"small-objects", "Many small objects", ABOUT_RUN, check_small_objects, RULE_IO,
     .when = "{MANY} or more objects average under {small-file}",
     .remedy = "Pack the samples into shards of 100 MB or more"},
    {"small-ranges", "Small ranges of objects", ABOUT_RUN, check_small_ranges, RULE_IO,
     .when = "{MANY} or more ranges are under {SMALL_RANGE_BYTES} and at most half an object",
     .remedy = "Ask for 8 MiB or more at a time"},
    {"few-connections", "Too few connections", ABOUT_RUN, check_few_connections, RULE_IO,
     .when = "A bucket is the limit, with fewer than {queue-depth} connections in use",
     .remedy = "Keep more requests in flight"},
    {"nfs-retransmissions", "NFS requests were sent again", ABOUT_RUN, check_nfs_retransmissions,
     RULE_IO, .when = "{retransmissions} of the NFS reads were sent again",
     .level = "`warn`; `high` when GPUs starve",
     .remedy = "Look for packet loss, a mismatched MTU or an overloaded server"},
    {"nfs-read-size", "A small NFS read size", ABOUT_RUN, check_nfs_read_size, RULE_IO,
     .when = "`rsize` is under {nfs-read}", .remedy = "Mount with `rsize=1048576`"},
    {"nfs-connections", "One NFS connection", ABOUT_RUN, check_nfs_connections, RULE_IO,
     .when = "Storage is the limit, with `nconnect` 1",
     .level = "Graded from {CONNECTION_BYTES_PER_SECOND}, or if requests queue longer than they "
              "travel; else `info`",
     .remedy = "Mount with `nconnect=8`"},
    {"nfs-read-ahead", "Little NFS read-ahead", ABOUT_RUN, check_nfs_read_ahead, RULE_IO,
     .when = "Read-ahead is under {4 nfs-read}, for buffered reads of shards",
     .remedy = "Raise the mount's `read_ahead_kb`"},
    {"read-tuning", "Other read settings are faster", ABOUT_STUDY, check_read_tuning_study,
     .when = "A qualification's best read settings beat the workload's by {2 lost-time}",
     .level = "`warn` when storage is the limit, else `info`",
     .remedy = "Keep as much data in flight in the real job"},
    {"imbalance", "Work is shared unevenly", ABOUT_RUN, check_imbalance,
     .when = "A rank's or loader's share of the bytes is {imbalance} below the largest",
     .level = "`high` if the busiest reads twice the mean; `warn` from {lost-time} above the "
              "mean; else `info`. Never above the graded level",
     .remedy = "Make the shards equal in size, and their count a multiple of the readers"},
    {"imbalance", "Work is shared unevenly", ABOUT_JOB, check_imbalance_job,
     .when = "A worker of the job reads {imbalance} less than the busiest",
     .level = "`high` if the busiest reads twice the mean; `warn` from {lost-time} above the "
              "mean; else `info`",
     .remedy = "Make the shards equal in size, and their count a multiple of the readers"},
    {"too-few-workers", "feedbench had too few workers", ABOUT_WORKERS, check_too_few_workers,
     RULE_OWN,
     .when = "The CPUs are the limit while decoding, and feedbench has fewer workers than CPUs",
     .level = "Graded; `info` within {imbalance} of the CPUs", .remedy = "Give each core a worker"},
    {"too-few-workers", "More workers would help", ABOUT_STUDY, check_too_few_workers_study,
     .when =
         "The most workers tried are recommended, and clearly faster than the next fewer. The CPUs "
         "are their limit, or they wait for their own reads and the rate has not levelled off",
     .level = "`info`; `warn` if the target was missed",
     .remedy = "Try more workers, or add cores"},
    {"too-many-workers", "feedbench had too many workers", ABOUT_WORKERS, check_too_many_workers,
     RULE_OWN,
     .when = "feedbench has twice as many workers as keep the CPUs busy; or {IDLE_WORKERS_LEAST} "
             "or more, under a quarter busy, for fed GPUs",
     .level = "`warn`; `info` when the GPUs are fed", .remedy = "Use fewer workers"},
    {"too-many-workers", "More workers do not help", ABOUT_STUDY, check_too_many_workers_study,
     .when = "The most workers tried gain less than {lost-time} over the recommended count, and "
             "the rate has levelled off: {WORKERS_STEP_SHARE} more workers gained under "
             "{WORKERS_GAIN_SHARE}",
     .level = "`info`; `warn` if they lose that much", .remedy = "Use the recommended count"},
    {"checkpoint-interference", "Checkpoints hold up reading", ABOUT_RUN, check_checkpoints,
     .when = "Input slows by {2 lost-time} while checkpoints are written, and {0.5 lost-time} of "
             "all the time is lost",
     .level = "`high` from {3 lost-time} lost; `warn` from {lost-time}; else `info`. Never above "
              "the graded level",
     .remedy = "Save less often, or to other storage than the dataset's"},
    {"checkpoint-interference", "Checkpoints hold up reading", ABOUT_JOB, check_checkpoints_job,
     .when = "Input slows by {2 lost-time} while checkpoints are written, and {0.5 lost-time} of "
             "all the time is lost",
     .level = "`high` from {3 lost-time} lost; `warn` from {lost-time}; else `info`",
     .remedy = "Save in the background, less often, or to faster storage"},
    {"shallow-prefetch", "Too few batches are kept ready", ABOUT_RUN, check_shallow_prefetch,
     RULE_OWN,
     .when = "GPUs starve in every epoch, yet feedbench's workers, in one loader, wait for a "
             "free batch for {lost-time} of their time",
     .level = "`high`", .remedy = "Keep more batches ready"},
    {"large-batches", "Batches take much of the memory", ABOUT_RUN, check_large_batches, RULE_OWN,
     .when = "The batches in hand take {BATCH_MEMORY_SHARE} of the memory",
     .level = "`info`; `warn` from twice that", .remedy = "Use smaller batches or a smaller type"},
    {"small-batches", "Very small batches", ABOUT_LONE_RUN, check_small_batches, RULE_OWN,
     .when = "Batches hold under {SMALL_BATCH} samples, at {SMALL_BATCHES_PER_SECOND} batches a "
             "second",
     .remedy = "Use larger batches"},
    {"numa-placement", "feedbench's workers moved between NUMA nodes", ABOUT_RUN, check_numa,
     RULE_OWN, .when = "`--pinning none` on several NUMA nodes",
     .level = "`warn` when the CPUs are the limit, else `info`",
     .remedy = "Keep each loader on the node nearest to its GPU"},
    {"no-reshuffle", "The same order in every epoch", ABOUT_JOB, check_no_reshuffle_job,
     .when = "The second epoch repeats the order of the first", .level = "`warn`",
     .remedy = "Shuffle the files anew each epoch"},
    {"workers-restarted", "The job's workers restart each epoch", ABOUT_JOB,
     check_workers_restarted_job, .when = "Each epoch has new worker processes",
     .level = "`warn` if the gaps take {0.5 lost-time} of the time, else `info`",
     .remedy = "Keep the workers from one epoch to the next"},
    {"duplicate-reads", "Every loader reads everything", ABOUT_RUN, check_duplicate_reads,
     .when = "`--sharding all`, with {copies} loaders", .level = "`info`",
     .remedy = "Give each loader its own share of the files"},
    {"small-dataset", "The dataset is small against memory", ABOUT_RUN, check_small_dataset,
     .when = "The dataset is under {memory-times} times the memory, and the page cache served it, "
             "a server's cache could, or it was read again where hits cannot be measured",
     .level = "`info`; `warn` in the last case",
     .remedy = "Test with a larger dataset, if the real one is larger than memory"},
    {"short-run", "A short run", ABOUT_LONE_RUN, check_short_run,
     .when = "It lasted under {short-run}, or its rate never became steady", .level = "`info`",
     .remedy = "Run for longer"},
    {"accelerators-fed", "The GPUs are fed", ABOUT_RUN, check_accelerators_fed,
     .when = "The GPUs are busy for {utilization} of the time, or for the workload's "
             "`least_utilization`, in a [sound](qualify.md#acceptance-tests) run",
     .level = "`ok`", .remedy = "Nothing. More GPUs show the reserve"},
    {"streaming-reads", "Large sequential reads", ABOUT_JOB, check_streaming_job,
     .when = "Files of {small-file} or more are read in order, in reads of {small-read} or more, "
             "as tf.data's 256 KiB are",
     .level = "`ok`", .remedy = "Nothing"},
};

const Rule *rule_at(size_t index)
{
    return index < COUNT_OF(rules) ? &rules[index] : NULL;
}

static const Json *object_or_null(const Json *json)
{
    return json_type(json) == JSON_OBJECT ? json : NULL;
}

/* False where no rule is about DOCUMENT. */
static bool subjects_find(const Json *document, const Json *subjects[ABOUT_COUNT])
{
    bool is_study =
        json_equals(document, "kind", "sweep") || json_equals(document, "kind", "qualify");
    const Json *run = is_study ? object_or_null(json_get(document, "run")) : NULL;
    if (json_equals(document, "kind", "run"))
        run = document;
    subjects[ABOUT_RUN] = run;
    subjects[ABOUT_WORKERS] = study_varies_workers(document) ? NULL : run;
    subjects[ABOUT_LONE_RUN] = is_study ? NULL : run;
    subjects[ABOUT_LOADER] = run_has_real_loader(run) ? run : NULL;
    subjects[ABOUT_STUDY] = is_study ? document : NULL;
    subjects[ABOUT_SAVES] = json_equals(document, "kind", "checkpoint") ? document : NULL;
    subjects[ABOUT_RESULT] = is_study || subjects[ABOUT_SAVES] ? document : run;
    subjects[ABOUT_JOB] = object_or_null(json_get(document, "job")) ? document : NULL;
    return subjects[ABOUT_RESULT] || subjects[ABOUT_JOB];
}

/* NULL where the rule is silent. Where a sweep's target was MET, slow I/O limits nothing that was
 * asked for. */
static Json *rule_apply(const Rule *rule, const Json *subject, bool met,
                        const AdviceSettings *settings)
{
    Json *finding = finding_new(rule->id, rule->title);
    Grade grade = subject ? rule->check(subject, settings, finding) : GRADE_SILENT;
    if (grade == GRADE_SILENT) {
        json_free(finding);
        return NULL;
    }
    if (rule->about == ABOUT_JOB && (rule->traits & RULE_IO))
        grade = proposal_bound_job(finding, subject, grade);
    else if (rule->traits & RULE_IO)
        proposal_bound_run(finding, subject);
    if (rule->about != ABOUT_JOB && rule->about != ABOUT_STUDY)
        proposal_drop_met(finding, subject);
    if (met && grade == GRADE_WARN &&
        ((rule->traits & RULE_IO) || rule->check == check_loader_storage_bound))
        grade = GRADE_INFO;
    finding_set_grade(finding, grade);
    return finding;
}

static Json *findings_make(const Json *const *subjects, const AdviceSettings *settings)
{
    bool met = json_is_true(subjects[ABOUT_STUDY], "recommendation.met") &&
               json_number(subjects[ABOUT_STUDY], "recommendation.target") > 0;
    Json *found[COUNT_OF(rules)];
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool blind = subjects[ABOUT_LOADER] && (rules[i].traits & RULE_OWN);
        found[i] = rule_apply(&rules[i], blind ? NULL : subjects[rules[i].about], met, settings);
        if (found[i] && rules[i].about != ABOUT_STUDY &&
            study_varies_workers(subjects[ABOUT_STUDY]))
            study_overrule_workers(subjects[ABOUT_STUDY], found[i]);
    }
    Json *findings = json_new_array();
    for (size_t rank = 0; rank < FINDING_RANK_COUNT; rank++) {
        for (size_t i = 0; i < COUNT_OF(rules); i++) {
            if (found[i] && finding_rank(found[i]) == rank) {
                json_put(findings, NULL, found[i]);
                found[i] = NULL;
            }
        }
    }
    return findings;
}

void advice_apply(Json *document, const AdviceSettings *settings)
{
    AdviceSettings defaults = {0};
    option_group_reset(&advice_options, &defaults);
    const Json *subjects[ABOUT_COUNT];
    if (subjects_find(document, subjects))
        json_put(document, "findings", findings_make(subjects, settings ? settings : &defaults));
    else if (json_type(json_get(document, "findings")) != JSON_ARRAY)
        json_put_array(document, "findings");
}
