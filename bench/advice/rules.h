/* The rules, by file. A name ends in what it judges, unless that is a run. */
#pragma once

#include "advice/run_state.h"
#include "advice/thresholds.h"
#include "model/result.h"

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

enum {
    RULE_IO = 1,  /* its remedy can only shorten I/O */
    RULE_OWN = 2, /* it rests on what only feedbench's own readers and workers show */
};

typedef struct {
    const char *id;
    const char *title;
    About about;
    Check *check;
    unsigned traits;
    /* For the reference: Markdown, with the placeholders of thresholds_fill. */
    const char *when;
    const char *level; /* NULL where run_grade gives it */
    const char *remedy;
} Rule;

/* NULL after the last. */
const Rule *rule_at(size_t index);

/* rules_balance.c */
Check check_duplicate_reads, check_duplicate_reads_job, check_imbalance, check_imbalance_job,
    check_straggler;

/* rules_cache.c */
Check check_served_from_cache, check_host_served_from_cache, check_hidden_cache,
    check_small_dataset;

/* rules_checkpoint.c */
Check check_write_cache_saves, check_cached_restores, check_pause, check_pause_saves,
    check_slow_host_saves;

/* rules_cpu.c */
Check check_cpu_bound, check_too_few_cores, check_harness_bound, check_too_few_workers,
    check_too_many_workers, check_throttled, check_numa;

/* rules_files.c */
Check check_small_reads, check_small_reads_job, check_small_files, check_small_files_job,
    check_slow_opens, check_slow_metadata_job;

/* rules_job.c */
Check check_io_minor_job, check_random_reads_job, check_no_reshuffle_job, check_single_reader_job,
    check_workers_restarted_job, check_streaming_job;

/* rules_loader.c */
Check check_loader_cpu_bound, check_loader_storage_bound, check_loader_main, check_loader_restarts,
    check_loader_shared_memory;

/* rules_memory.c */
Check check_memory_pressure, check_large_batches, check_small_batches;

/* rules_nfs.c */
Check check_nfs_read_size, check_nfs_connections, check_nfs_read_ahead, check_nfs_retransmissions;

/* rules_objects.c */
Check check_small_objects, check_small_ranges, check_few_connections, check_retried_requests;

/* rules_pace.c */
Check check_accelerators_fed, check_shallow_prefetch, check_checkpoints, check_checkpoints_job;

/* rules_reading.c */
Check check_waiting_workers, check_overfetch, check_serial_faults, check_disorder;

/* For a run with blocking reads, where only more workers put more reads in flight. */
void waiting_workers_propose(const Json *run, Json *finding);

/* rules_storage.c */
Check check_storage_bound, check_shallow_queue, check_slow_shards, check_tail_latency;

/* rules_study.c */
Check check_too_few_workers_study, check_too_many_workers_study, check_read_tuning_study;

/* rules_trust.c */
Check check_paused, check_too_short, check_skipped_records, check_crowded_host, check_cpu_steal,
    check_short_run, check_incomplete, check_incomplete_job;

bool study_varies_workers(const Json *sweep);

/* For a FINDING about the run inside a sweep of workers. What that one run suggests about more
 * workers gives way to what the sweep measured. */
void study_overrule_workers(const Json *sweep, Json *finding);

/* Remedies that rules in more than one file give. */
extern const Remedy background_save_remedy, more_workers_remedy, fewer_workers_remedy,
    deeper_queue_remedy, packing_remedy;
extern const char own_workers_advice[];
