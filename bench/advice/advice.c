/* The table of rules, and the engine that applies it. */
#include "advice/proposal.h"
#include "advice/rules.h"

typedef enum {
    ABOUT_RUN,      /* a run, alone or inside a study */
    ABOUT_WORKERS,  /* the same, unless a sweep has measured what other counts do */
    ABOUT_LONE_RUN, /* never inside a study, which shortens its runs and batches on purpose */
    ABOUT_LOADER,   /* a run of a real loader */
    ABOUT_STUDY,    /* a sweep or a qualification */
    ABOUT_RESULT,   /* a run, a study or a test of checkpoints, whole */
    ABOUT_SAVES,    /* a test of checkpoints */
    ABOUT_JOB,      /* traces */
    ABOUT_COUNT,
} About;

typedef struct {
    const char *id;
    const char *title;
    About about;
    Check *check;
} Rule;

/* The rules whose remedy can only shorten I/O. */
static Check *const io_checks[] = {
    check_storage_bound,   check_small_files,       check_small_files_job,
    check_slow_opens,      check_slow_metadata_job, check_small_reads,
    check_small_reads_job, check_random_reads_job,  check_slow_shards,
    check_tail_latency,    check_shallow_queue,     check_nfs_retransmissions,
    check_nfs_read_size,   check_nfs_connections,   check_nfs_read_ahead,
    check_small_objects,   check_small_ranges,      check_few_connections,
};

/* The rules that rest on what only feedbench's own readers and workers show. */
static Check *const own_checks[] = {
    check_storage_bound,
    check_cpu_bound,
    check_too_few_cores,
    check_waiting_workers,
    check_small_reads,
    check_too_few_workers,
    check_too_many_workers,
    check_shallow_prefetch,
    check_large_batches,
    check_small_batches,
    check_numa,
    check_shallow_queue,
};

/* In order of importance: whether the figures can be believed, what limits them, and why. */
static const Rule rules[] = {
    {"io-not-the-limit", "I/O is not what limits this job", ABOUT_JOB, check_io_minor_job},
    {"incomplete-run", "The run did not finish", ABOUT_RUN, check_incomplete},
    {"paused", "The run was paused", ABOUT_RESULT, check_paused},
    {"too-short", "Too short to judge by", ABOUT_RESULT, check_too_short},
    {"served-from-cache", "Served from the page cache", ABOUT_RUN, check_served_from_cache},
    {"served-from-cache", "Restored from the page cache", ABOUT_SAVES, check_cached_restores},
    {"write-cache", "A write cache flattered the first save", ABOUT_SAVES, check_write_cache_saves},
    {"checkpoint-pause", "Checkpoints stop the GPUs for long", ABOUT_SAVES, check_pause_saves},
    {"straggler", "One host is slow", ABOUT_SAVES, check_slow_host_saves},
    {"host-served-from-cache", "One host read from its cache", ABOUT_RUN,
     check_host_served_from_cache},
    {"hidden-cache", "A cache that cannot be seen may have served it", ABOUT_RUN,
     check_hidden_cache},
    {"skipped-records", "Damaged records were skipped", ABOUT_RUN, check_skipped_records},
    {"incomplete-trace", "The trace is incomplete", ABOUT_JOB, check_incomplete_job},
    {"crowded-host", "Other programs took the CPUs", ABOUT_RUN, check_crowded_host},
    {"cpu-steal", "The hypervisor took the CPUs", ABOUT_RUN, check_cpu_steal},
    {"memory-pressure", "Memory ran short", ABOUT_RUN, check_memory_pressure},
    {"overfetch", "Far more was fetched than used", ABOUT_RUN, check_overfetch},
    {"serial-faults", "A round trip for every page", ABOUT_RUN, check_serial_faults},
    {"waiting-workers", "Workers wait for their own reads", ABOUT_WORKERS, check_waiting_workers},
    {"reads-out-of-order", "Reads out of order hold this mount up", ABOUT_RUN, check_disorder},
    {"checkpoint-pause", "Checkpoints stop the accelerators", ABOUT_RUN, check_pause},
    {"storage-bound", "Storage is the limit", ABOUT_RUN, check_storage_bound},
    {"cpu-bound", "The CPUs are the limit", ABOUT_RUN, check_cpu_bound},
    {"storage-bound", "The loader waits for storage", ABOUT_LOADER, check_loader_storage_bound},
    {"cpu-bound", "The CPUs are the limit", ABOUT_LOADER, check_loader_cpu_bound},
    {"loader-main", "The loader's main process is the limit", ABOUT_LOADER, check_loader_main},
    {"workers-restarted", "Workers restart each epoch", ABOUT_LOADER, check_loader_restarts},
    {"shared-memory", "Shared memory is nearly full", ABOUT_LOADER, check_loader_shared_memory},
    {"too-few-cores", "Your own loader needs more cores", ABOUT_RUN, check_too_few_cores},
    {"harness-bound", "The reader threads are the limit", ABOUT_RUN, check_harness_bound},
    {"cpu-throttled", "Throttled by the CPU quota", ABOUT_RUN, check_throttled},
    {"straggler", "One rank is slow", ABOUT_RUN, check_straggler},
    {"duplicate-reads", "Every worker reads everything", ABOUT_JOB, check_duplicate_reads_job},
    {"small-files", "Many small files", ABOUT_RUN, check_small_files},
    {"small-files", "Many small files", ABOUT_JOB, check_small_files_job},
    {"slow-opens", "Slow opens", ABOUT_RUN, check_slow_opens},
    {"slow-metadata", "Slow metadata calls", ABOUT_JOB, check_slow_metadata_job},
    {"small-reads", "Small reads", ABOUT_RUN, check_small_reads},
    {"small-reads", "Small reads", ABOUT_JOB, check_small_reads_job},
    {"random-reads", "Random reads inside files", ABOUT_JOB, check_random_reads_job},
    {"single-reader", "A single reader", ABOUT_JOB, check_single_reader_job},
    {"slow-shards", "Some shards are slow", ABOUT_RUN, check_slow_shards},
    {"tail-latency", "A long tail of slow reads", ABOUT_RUN, check_tail_latency},
    {"shallow-queue", "Too few reads in flight", ABOUT_RUN, check_shallow_queue},
    {"retried-requests", "Requests for objects were made again", ABOUT_RUN, check_retried_requests},
    {"small-objects", "Many small objects", ABOUT_RUN, check_small_objects},
    {"small-ranges", "Small ranges of objects", ABOUT_RUN, check_small_ranges},
    {"few-connections", "Too few connections", ABOUT_RUN, check_few_connections},
    {"nfs-retransmissions", "NFS requests were sent again", ABOUT_RUN, check_nfs_retransmissions},
    {"nfs-read-size", "A small NFS read size", ABOUT_RUN, check_nfs_read_size},
    {"nfs-connections", "One NFS connection", ABOUT_RUN, check_nfs_connections},
    {"nfs-read-ahead", "Little NFS read-ahead", ABOUT_RUN, check_nfs_read_ahead},
    {"read-tuning", "Other read settings are faster", ABOUT_STUDY, check_read_tuning_study},
    {"imbalance", "Work is shared unevenly", ABOUT_RUN, check_imbalance},
    {"imbalance", "Work is shared unevenly", ABOUT_JOB, check_imbalance_job},
    {"too-few-workers", "Too few workers", ABOUT_WORKERS, check_too_few_workers},
    {"too-few-workers", "More workers would help", ABOUT_STUDY, check_too_few_workers_study},
    {"too-many-workers", "Too many workers", ABOUT_WORKERS, check_too_many_workers},
    {"too-many-workers", "More workers do not help", ABOUT_STUDY, check_too_many_workers_study},
    {"checkpoint-interference", "Checkpoints hold up reading", ABOUT_RUN, check_checkpoints},
    {"checkpoint-interference", "Checkpoints hold up reading", ABOUT_JOB, check_checkpoints_job},
    {"shallow-prefetch", "Too few batches are kept ready", ABOUT_RUN, check_shallow_prefetch},
    {"large-batches", "Batches take much of the memory", ABOUT_RUN, check_large_batches},
    {"small-batches", "Very small batches", ABOUT_LONE_RUN, check_small_batches},
    {"numa-placement", "Workers roam across NUMA nodes", ABOUT_RUN, check_numa},
    {"no-reshuffle", "The same order in every epoch", ABOUT_JOB, check_no_reshuffle_job},
    {"workers-restarted", "Workers restart each epoch", ABOUT_JOB, check_workers_restarted_job},
    {"duplicate-reads", "Every loader reads everything", ABOUT_RUN, check_duplicate_reads},
    {"small-dataset", "The dataset is small against memory", ABOUT_RUN, check_small_dataset},
    {"short-run", "A short run", ABOUT_LONE_RUN, check_short_run},
    {"accelerators-fed", "The accelerators are fed", ABOUT_RUN, check_accelerators_fed},
    {"streaming-reads", "Large sequential reads", ABOUT_JOB, check_streaming_job},
};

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
    subjects[ABOUT_LOADER] = object_or_null(json_get(run, "loader")) ? run : NULL;
    subjects[ABOUT_STUDY] = is_study ? document : NULL;
    subjects[ABOUT_SAVES] = json_equals(document, "kind", "checkpoint") ? document : NULL;
    subjects[ABOUT_RESULT] = is_study || subjects[ABOUT_SAVES] ? document : run;
    subjects[ABOUT_JOB] = object_or_null(json_get(document, "job")) ? document : NULL;
    return subjects[ABOUT_RESULT] || subjects[ABOUT_JOB];
}

static bool rule_is_among(const Rule *rule, Check *const *checks, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (rule->check == checks[i])
            return true;
    }
    return false;
}

static bool rule_is_about_io(const Rule *rule)
{
    return rule_is_among(rule, io_checks, COUNT_OF(io_checks));
}

/* NULL where the rule is silent. */
static Json *rule_apply(const Rule *rule, const Json *subject, const AdviceSettings *settings)
{
    Json *finding = finding_new(rule->id, rule->title);
    Grade grade = subject ? rule->check(subject, settings, finding) : GRADE_SILENT;
    if (grade == GRADE_SILENT) {
        json_free(finding);
        return NULL;
    }
    if (rule->about == ABOUT_JOB && rule_is_about_io(rule))
        grade = proposal_bound_job(finding, subject, grade);
    else if (rule_is_about_io(rule))
        proposal_bound_run(finding, subject);
    if (rule->about != ABOUT_JOB && rule->about != ABOUT_STUDY)
        proposal_drop_met(finding, subject);
    finding_set_grade(finding, grade);
    return finding;
}

static Json *findings_make(const Json *const *subjects, const AdviceSettings *settings)
{
    Json *found[COUNT_OF(rules)];
    for (size_t i = 0; i < COUNT_OF(rules); i++) {
        bool blind =
            subjects[ABOUT_LOADER] && rule_is_among(&rules[i], own_checks, COUNT_OF(own_checks));
        found[i] = rule_apply(&rules[i], blind ? NULL : subjects[rules[i].about], settings);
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
