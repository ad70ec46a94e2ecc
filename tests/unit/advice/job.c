#include "advice/cases.h"

/* Four workers stream shards 256 KiB at a time, for two epochs. */
static const char healthy[] =
    "{'kind':'advice','summary':{'processes':4,'files':200,'opens':400,'reads':160000},"
    "'job':{'incomplete':false,'epochs':2,'dataset':{'file_bytes':{'median':1e8}},"
    "'requests':{'usual_bytes':262144,'mean_bytes':250000},'order':{'within_files':'sequential'},"
    "'evidence':{'small_files':{'files':200,'median_bytes':1e8},'duplicate_reads':{'copies':1,"
    "'wasted_bytes':0},'imbalance':{'processes':4,'least_bytes':9e9,'mean_bytes':1e10,"
    "'greatest_bytes':11e9},'random_reads':{'reads':0,'share_of_bytes':0},"
    "'reshuffle':{'reshuffled':true,'order_correlation':0.1,'files_compared':200},"
    "'readers':{'concurrent_processes':4,'threads_per_process':1,'files_at_once':4,"
    "'reads_in_flight_per_file':1,'busy_readers':1.6},"
    "'restarts':{'generations':1,'idle_seconds':0,'idle_share':0},"
    "'metadata':{'seconds_per_open':1e-4,'worst_process_share':0.001},"
    "'checkpoints':{'count':2,'read_pace':0.95,'stalled_share':0.001}}}}";

#define E "job.evidence."
#define ONE_READER E "readers.concurrent_processes=1 " E "readers.files_at_once=1 "
#define ALONE ONE_READER E "readers.busy_readers=0.05 "
#define JUMPS E "random_reads={'reads':9000,'share_of_bytes':0.9} "

TEST(a_healthy_job_gets_no_alarm)
{
    assert_findings(healthy, "", "ok:streaming-reads");
    assert_findings("{'kind':'advice','job':{}}", "", "");
    assert_unknowns_fire_nothing(healthy);
}

TEST(each_fault_fires_and_its_look_alike_does_not)
{
    static const Case cases[] = {
        {"small-reads", "high", "job.requests.usual_bytes=8192", "8 KiB"},
        {"small-reads", "warn", "job.requests={'mean_bytes':32768}", NULL},
        {"small-reads", NULL, "job.requests.mean_bytes=8192", NULL},
        {"small-reads", NULL, "job.requests.usual_bytes=8192 job.dataset.file_bytes.median=8192",
         NULL},
        {"small-files", "warn", E "small_files.median_bytes=1e5", NULL},
        {"small-files", "high",
         E "small_files.median_bytes=1e5 " E "metadata.worst_process_share=0.4", NULL},
        {"small-files", NULL, E "small_files={'files':16,'median_bytes':1e5}", NULL},
        {"duplicate-reads", "high", E "duplicate_reads={'copies':4,'wasted_bytes':3e9}",
         "\"ratio\":4,"},
        {"duplicate-reads", NULL, E "duplicate_reads.times_read=4 job.epochs=4", NULL},
        {"imbalance", "warn", E "imbalance.greatest_bytes=15e9", "\"ratio\":1.5,"},
        {"imbalance", "high", E "imbalance.greatest_bytes=3e10", NULL},
        {"imbalance", NULL, E "imbalance.greatest_bytes=12e9", NULL},
        {"random-reads", "warn", JUMPS, NULL},
        {"random-reads", "info", JUMPS "job.requests.mean_bytes=16e6", NULL},
        {"random-reads", NULL, JUMPS E "random_reads.share_of_bytes=0.01", NULL},
        {"no-reshuffle", "warn", E "reshuffle.reshuffled=false", "set_epoch"},
        {"no-reshuffle", NULL, E "reshuffle.reshuffled=null", NULL},
        {"single-reader", "high", ALONE E "readers.busy_readers=0.75", "\"ratio\":4,"},
        {"single-reader", "warn", ALONE "job.framework='pytorch'", "num_workers"},
        {"single-reader", "info", ALONE, NULL},
        {"single-reader", NULL, ALONE E "readers.files_at_once=6", NULL},
        {"single-reader", NULL, ALONE E "readers.threads_per_process=8", NULL},
        {"workers-restarted", "warn",
         E "restarts={'generations':2,'idle_seconds':3,'idle_share':0.2}", "persistent_workers"},
        {"workers-restarted", "info", E "restarts.generations=2", NULL},
        {"workers-restarted", NULL, E "restarts.generations=2 job.epochs=1", NULL},
        {"slow-metadata", "warn", E "metadata={'seconds_per_open':0.01,'worst_process_share':0.2}",
         NULL},
        {"slow-metadata", NULL, E "metadata.seconds_per_open=0.01", NULL},
        {"checkpoint-interference", "high", E "checkpoints={'read_pace':0,'stalled_share':0.5}",
         "async_save"},
        {"checkpoint-interference", NULL, E "checkpoints.read_pace=0", NULL},
        {"incomplete-trace", "warn", "job.incomplete=true", NULL},
        {"streaming-reads", NULL, "job.order.within_files='random'", NULL},
    };
    cases_check(healthy, cases, COUNT_OF(cases));
}

#define COMPUTING E "readers.busy_readers=0.6 " E "small_files.median_bytes=1e5 "
#define WORKER                                                                                     \
    "job.time={'reading_seconds':10} job.processes=[{'first_read':0,'metadata_seconds':0,"

TEST(a_job_that_mostly_computes_is_told_so_first)
{
    assert_findings(healthy, COMPUTING "job.requests.usual_bytes=8192",
                    "ok:io-not-the-limit warn:small-files warn:small-reads");
    static const Case cases[] = {
        {"io-not-the-limit", "ok", COMPUTING, "more than 18% faster"},
        {"small-files", "warn", COMPUTING, "\"ratio\":1.17647,"},
        {"random-reads", "warn", COMPUTING JUMPS, "\"ratio\":1.17647,"},
        {"io-not-the-limit", NULL, COMPUTING "job.incomplete=true", NULL},
        {"io-not-the-limit", NULL, COMPUTING E "readers.busy_readers=null", NULL},
        {"io-not-the-limit", NULL, COMPUTING WORKER "'last_read':10,'read_seconds':5}]", NULL},
        {"io-not-the-limit", "ok", COMPUTING WORKER "'last_read':0.1,'read_seconds':0.1}]", NULL},
    };
    cases_check(healthy, cases, COUNT_OF(cases));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_healthy_job_gets_no_alarm),
        cmocka_unit_test(each_fault_fires_and_its_look_alike_does_not),
        cmocka_unit_test(a_job_that_mostly_computes_is_told_so_first),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
