#include "advice/cases.h"

/* A cold epoch over 5 GB of local disk, on 8 cores. */
static const char healthy[] =
    "{'kind':'run','summary':{'bottleneck':'cpu','images':44000,'batches':172,'skipped':0,"
    "'lost_bytes':0,'seconds':12,'images_per_second':3667,'bytes_per_second':416e6,'epochs':1,"
    "'cache_hit_ratio':0,'cores_used':7.8,'cpu_ms_per_image':2,'steady':{'settled':true},"
    "'cpu_ms_per_image_by_stage':{'read':0.1,'parse':0.1,'decode':1.5,'resize':0.2,'other':0.1}},"
    "'epochs':[{'cache_hit_ratio':0,'images_per_second':3000}],"
    "'workload':{'cache':'cold','cache_limit':0,'until':'decode','duration':0,'read_size':262144,"
    "'queue_depth':4,'interleave':10,'interleave_order':'strict','open_ahead':20,'pinning':'core',"
    "'shuffle_buffer':10000,'batch_size':256,'batch_memory':0,'prefetch_batches':1,"
    "'image_size':224,'dtype':'float16','resize':'bilinear','sharding':'split'},"
    "'dataset':{'format':'tfrecord','shards':64,'bytes':5e9},"
    "'pipeline':{'workers':8,'cpus':8,'loaders':1,'readers':1,'memory_bytes':32e9},"
    "'thread_seconds':{'workers':{'waiting_for_batches':0}},"
    "'hosts':[{'name':'a','usable_memory_bytes':32e9,'cpu':{'allowed_numa_nodes':1},'cgroup':{},"
    "'summary':{'cache_hit_ratio':0},'mounts':[{'filesystem':'ext4','read_ahead_bytes':131072}]}],"
    "'host_load':{'cpu_share':0.99,'cores_busy':7.9,'steal_share':0.01,'swapped_bytes':0,"
    "'least_available_bytes':28e9},"
    "'cache':{'method':'accounting','reason':'counted'},"
    "'storage':{'reads':19000,'mean_read_bytes':262144,'queue_depth':{'allowed':40,'mean':1},"
    "'slowest_shards':[{'file':'x','epoch':1,'mean_read_seconds':0.002},"
    "{'epoch':1,'mean_read_seconds':0.001}]},"
    "'latency':{'open':{'count':64,'mean_seconds':5e-5},"
    "'read':{'count':19000,'mean_seconds':0.001,'p50_seconds':0.001,'p99_seconds':0.004}}}";

#define STORAGE "summary.bottleneck='storage' summary.cores_used=2 host_load.cpu_share=0.3 "
#define DEEP STORAGE "storage.queue_depth.mean=40 latency.read.p50_seconds=0.1 "
#define PACED "accelerators={'count':4,'demand_images_per_second':8000} "
#define STARVED PACED "summary.accelerator_utilization=0.5 "
#define FED PACED "summary.accelerator_utilization=0.99 summary.bottleneck='accelerator' "
#define FILES "dataset.format='files' dataset.shards=50000 "
#define NFS                                                                                        \
    "hosts.0.mounts=[{'filesystem':'nfs4','read_ahead_bytes':4e6,'nfs':{'rsize':1048576,"          \
    "'nconnect':4}}] storage.nfs={'reads':5000,'bytes':1e10,'retransmissions':0} "
#define RANKS                                                                                      \
    "hosts=[{'name':'a','summary':{'cache_hit_ratio':0},'ranks':[{'rank':0,'bytes':1e9,"           \
    "'seconds':10,'bytes_per_second':1e8}]},{'name':'b','summary':{'cache_hit_ratio':0},'ranks':"  \
    "[{'rank':1,'bytes':1e9,'seconds':10,'bytes_per_second':1e8}]}] "
#define CHECKPOINTS                                                                                \
    "checkpoints={'seconds':4,'reading_during':{'images_per_second':2000},"                        \
    "'reading_otherwise':{'images_per_second':4000}} "

#define GIVEN                                                                                      \
    "summary.predicted_cpu_ms_per_image={'pytorch':14.4,'tensorflow':3} "                          \
    "summary.prediction_basis={'pytorch':{'source':'user'}} "

#define CHECK(...)                                                                                 \
    cases_check(healthy, (const Case[]){__VA_ARGS__}, COUNT_OF(((const Case[]){__VA_ARGS__})))

TEST(healthy_runs_get_no_alarm)
{
    assert_findings(healthy, "", "info:cpu-bound");
    assert_findings(healthy, FED, "ok:accelerators-fed");
    assert_findings(healthy, STORAGE "workload.until='read'", "info:storage-bound");
}

TEST(unknown_figures_fire_nothing)
{
    assert_findings("{'kind':'run'}", "", "");
    assert_findings("{'kind':'verify'}", "", "");
    assert_unknowns_fire_nothing(healthy);
}

TEST(findings_are_ordered_by_level_then_importance)
{
    assert_findings(healthy, "summary.cache_hit_ratio=0.9 summary.skipped=1 pipeline.workers=2",
                    "high:served-from-cache warn:skipped-records warn:too-few-workers "
                    "info:cpu-bound info:small-dataset");
}

TEST(thresholds_can_be_set)
{
    AdviceSettings settings;
    option_group_reset(&advice_options, &settings);
    settings.cached_share = 0.05;
    Json *document = document_make(healthy, "summary.cache_hit_ratio=0.1");
    advice_apply(document, &settings);
    assert_non_null(finding_find(document, "served-from-cache"));
    advice_apply(document, NULL);
    assert_null(finding_find(document, "served-from-cache"));
    json_free(document);
}

TEST(a_run_that_a_cache_served_is_told_so)
{
    CHECK(
        {"served-from-cache", "high", "summary.cache_hit_ratio=0.5", "ran at 3,000 images/s"},
        {"served-from-cache", "warn", "summary.cache_hit_ratio=0.25", NULL},
        {"served-from-cache", "warn", "summary.cache_hit_ratio=1 workload.cache='warm'", NULL},
        {"served-from-cache", "info", "summary.cache_hit_ratio=0.3 workload.cache_limit=1e9", NULL},
        {"served-from-cache", "warn", "summary.cache_hit_ratio=1 cache.method='memory'",
         "lives in memory"},
        {"served-from-cache", NULL, "summary.cache_hit_ratio=0.19", NULL},
        {"host-served-from-cache", "high", RANKS "hosts.1.summary.cache_hit_ratio=1", "\"host\":1"},
        {"host-served-from-cache", NULL, RANKS, NULL},
        {"small-dataset", "info", "summary.cache_hit_ratio=0.5", "--size 64GB"},
        {"small-dataset", "info", NFS, "server"},
        {"small-dataset", "warn", "summary.cache_hit_ratio=null cache.method=null summary.epochs=2",
         NULL},
        {"small-dataset", NULL, "summary.cache_hit_ratio=null cache.method=null", NULL},
        {"small-dataset", NULL, NFS "dataset.bytes=65e9", NULL});
}

TEST(waits_for_storage_get_their_cause)
{
    CHECK({"storage-bound", "warn", STORAGE, "\"cause\":\"latency\""},
          {"storage-bound", "warn", STORAGE, "\"ratio\":4,"},
          {"storage-bound", "high", STORAGE STARVED, "\"ratio\":2,"},
          {"storage-bound", "warn",
           DEEP "latency.read.histogram={'edges_seconds':[0.002,0.04,0.1],'counts':[20,900]}",
           "\"cause\":\"bandwidth\""},
          {"storage-bound", "warn",
           DEEP "latency.read.histogram={'edges_seconds':[0,1e-4,0.1],'counts':[20,900]}",
           "\"cause\":\"latency\""},
          {"storage-bound", "warn", STORAGE "summary.cache_hit_ratio=0.5",
           "50% of it from the page cache"},
          {"storage-bound", NULL, STARVED, NULL},
          {"shallow-queue", "warn", STORAGE "storage.queue_depth.allowed=2 workload.queue_depth=1",
           "--queue-depth 16"},
          {"shallow-queue", "warn",
           STORAGE FILES "storage.queue_depth.allowed=4 workload.interleave=1", "--interleave 8"},
          {"shallow-queue", NULL, "storage.queue_depth.allowed=2", NULL},
          {"shallow-queue", NULL,
           STORAGE "storage.queue_depth.allowed=2 storage.mean_read_bytes=16e6", NULL},
          {"slow-shards", "warn", STORAGE "storage.slowest_shards.0.mean_read_seconds=0.1",
           "Reads of x"},
          {"slow-shards", NULL, STORAGE "storage.slowest_shards.0.mean_read_seconds=0.015", NULL},
          {"slow-shards", NULL,
           STORAGE
           "storage.slowest_shards.0.mean_read_seconds=0.1 storage.slowest_shards.1.epoch=2",
           NULL},
          {"tail-latency", "warn", STORAGE "latency.read.p99_seconds=0.1",
           "--interleave-order ready"},
          {"tail-latency", NULL,
           STORAGE "latency.read.p99_seconds=0.1 storage.slowest_shards.0.mean_read_seconds=0.1",
           NULL},
          {"tail-latency", NULL,
           STORAGE "latency.read.p99_seconds=0.1 latency.read.mean_seconds=0.05", NULL});
}

TEST(small_reads_small_files_and_slow_opens_are_named)
{
    CHECK({"small-reads", "warn", STORAGE "workload.read_size=4096", "--read-size 1MiB"},
          {"small-reads", "info", "workload.read_size=4096", NULL},
          {"small-reads", NULL, STORAGE "workload.read_size=65536", NULL},
          {"small-reads", NULL, STORAGE "workload.read_size=4096 dataset.shards=1e6", NULL},
          {"small-files", "warn", STORAGE FILES, "50,000 files of 100 kB"},
          {"small-files", "info", FILES, NULL},
          {"small-files", "info", FILES "dataset.paths=['/a/b/']",
           "generate /a/b-packed --from /a/b/ --format webdataset`"},
          {"small-files", NULL, STORAGE "dataset.format='files' dataset.shards=168", NULL},
          {"slow-opens", "warn", STORAGE FILES "latency.open={'count':1900,'mean_seconds':0.01}",
           "\"ratio\":2,"},
          {"slow-opens", NULL, STORAGE "latency.open.mean_seconds=0.01", NULL});
}

TEST(a_lack_of_cpu_and_a_wrong_count_of_workers_are_named)
{
    CHECK(
        {"cpu-bound", "high", STARVED, "feedbench's own workers need 16"},
        {"cpu-bound", "info", "", "\"cause\":\"decode\""},
        {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.resize=1.6",
         "\"cause\":\"resize\""},
        {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.parse=1.6", "\"cause\":\"parse\""},
        {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.read=1.6", "\"cause\":\"read\""},
        {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.other=1.6", "\"cause\":\"other\""},
        {"cpu-bound", NULL, STORAGE, NULL},
        {"harness-bound", "warn", "summary.bottleneck='harness'", "--readers 2"},
        {"harness-bound", NULL, STORAGE, NULL},
        {"too-few-workers", "warn", "pipeline.workers=2", "--workers 8"},
        {"too-few-workers", "warn", "pipeline.workers=2 cluster={'ranks':2}", "--workers 4"},
        {"too-few-workers", NULL, STORAGE "pipeline.workers=2", NULL},
        {"too-many-workers", "warn", "pipeline.workers=32", "--workers 8"},
        {"too-many-workers", "info", FED "summary.cores_used=1", "--workers 2"},
        {"too-many-workers", NULL, "pipeline.workers=10", NULL},
        {"cpu-throttled", "warn",
         "host_load.throttled_share=0.9 hosts.0.cgroup.cpu_quota=4 pipeline.cpus=4",
         "--workers cpus"},
        {"cpu-throttled", "info", "host_load.throttled_share=0.9 hosts.0.cgroup.cpu_quota=8", NULL},
        {"cpu-throttled", NULL, "host_load.throttled_share=0.01 hosts.0.cgroup.cpu_quota=8", NULL},
        {"numa-placement", "warn", "hosts.0.cpu.allowed_numa_nodes=2 workload.pinning='none'",
         NULL},
        {"numa-placement", NULL, "hosts.0.cpu.allowed_numa_nodes=2", NULL},
        {"numa-placement", NULL, "workload.pinning='none'", NULL});
}

TEST(scarce_memory_and_extreme_batches_are_named)
{
    CHECK(
        {"memory-pressure", "high", "host_load.swapped_bytes=1e9", NULL},
        {"memory-pressure", "warn", "host_load.least_available_bytes=1e9", NULL},
        {"memory-pressure", NULL, "host_load.swapped_bytes=1e6", NULL},
        {"large-batches", "warn", "workload.batch_size=20000", "\"batch_bytes\":6021120000"},
        {"large-batches", NULL, "workload.batch_size=20000 workload.until='read'", NULL},
        {"small-batches", "info", "workload.batch_size=1 summary.batches=44000", "--batch-size 16"},
        {"small-batches", NULL, "workload.batch_size=1", NULL});
}

#define BUCKET                                                                                     \
    "hosts.0.mounts=[{'filesystem':'s3'}] workload.read_size=8388608 "                             \
    "storage.mean_read_bytes=8e6 storage.queue_depth.max=40 "                                      \
    "storage.objects={'requests_per_second':50,'requests':600,'retries':0,'throttled':0} "
#define RANGES "workload.read_size=16384 storage.mean_read_bytes=16384 "

TEST(objects_get_advice_of_their_own)
{
    CHECK(
        {"small-objects", "warn", STORAGE BUCKET FILES, "request of its own"},
        {"small-objects", NULL, STORAGE BUCKET, NULL}, {"small-objects", NULL, STORAGE FILES, NULL},
        {"small-files", NULL, STORAGE BUCKET FILES, NULL},
        {"small-ranges", "warn", STORAGE BUCKET RANGES, "--read-size 8MiB"},
        {"small-ranges", NULL, STORAGE BUCKET, NULL},
        {"small-reads", NULL, STORAGE BUCKET RANGES, NULL},
        {"few-connections", "warn", STORAGE BUCKET "storage.queue_depth.max=4", "--queue-depth 32"},
        {"few-connections", NULL, STORAGE BUCKET, NULL},
        {"retried-requests", "warn", BUCKET "storage.objects.retries=9 storage.objects.throttled=9",
         "prefixes"},
        {"retried-requests", NULL, BUCKET, NULL});
}

TEST(poor_nfs_settings_and_retransmissions_are_named)
{
    assert_findings(healthy, NFS, "info:cpu-bound info:small-dataset");
    CHECK(
        {"nfs-read-size", "warn", STORAGE NFS "hosts.0.mounts.0.nfs.rsize=32768", "rsize=1048576"},
        {"nfs-read-size", NULL, STORAGE NFS, NULL},
        {"nfs-connections", "warn", STORAGE NFS "hosts.0.mounts.0.nfs.nconnect=1", "nconnect=8"},
        {"nfs-connections", "info",
         STORAGE NFS "hosts.0.mounts.0.nfs.nconnect=1 storage.nfs.bytes=1e9", NULL},
        {"nfs-connections", NULL, NFS "hosts.0.mounts.0.nfs.nconnect=1", NULL},
        {"nfs-read-ahead", "warn", STORAGE NFS "hosts.0.mounts.0.read_ahead_bytes=131072", NULL},
        {"nfs-read-ahead", NULL, STORAGE, NULL},
        {"nfs-read-ahead", NULL,
         STORAGE NFS "hosts.0.mounts.0.read_ahead_bytes=131072 workload.cache='direct'", NULL},
        {"nfs-retransmissions", "warn", NFS "storage.nfs.retransmissions=50", NULL},
        {"nfs-retransmissions", NULL, NFS "storage.nfs.retransmissions=1", NULL});
}

TEST(accelerators_are_fed_or_told_what_holds_them_up)
{
    CHECK(
        {"accelerators-fed", NULL, STARVED, NULL},
        {"accelerators-fed", "ok", STARVED "workload.least_utilization=0.4", NULL},
        {"shallow-prefetch", "high", STARVED "thread_seconds.workers.waiting_for_batches=40", NULL},
        {"shallow-prefetch", NULL,
         STARVED
         "thread_seconds.workers.waiting_for_batches=40 epochs=[{},{'accelerator_utilization':1}]",
         NULL},
        {"shallow-prefetch", NULL,
         STARVED "thread_seconds.workers.waiting_for_batches=40 pipeline.loaders=4", NULL},
        {"shallow-prefetch", NULL, FED "thread_seconds.workers.waiting_for_batches=40", NULL},
        {"checkpoint-interference", "warn", CHECKPOINTS, "\"ratio\":1.2,"},
        {"checkpoint-interference", "info", CHECKPOINTS FED, NULL},
        {"checkpoint-interference", NULL, CHECKPOINTS "checkpoints.seconds=0.1", NULL},
        {"checkpoint-interference", NULL,
         CHECKPOINTS "checkpoints.reading_during.images_per_second=3900", NULL});
}

TEST(uneven_or_repeated_work_and_stragglers_are_named)
{
    CHECK({"imbalance", "warn", "pipeline.loaders=4 dataset.shards=5", "\"ratio\":1.6,"},
          {"imbalance", NULL, "pipeline.loaders=5", NULL},
          {"imbalance", "warn", RANKS "hosts.1.ranks.0.bytes=5e8", "2 ranks"},
          {"imbalance", NULL, RANKS "hosts.1.ranks.0.bytes=5e8 workload.duration=10", NULL},
          {"duplicate-reads", "info", "pipeline.loaders=4 workload.sharding='all'", NULL},
          {"duplicate-reads", NULL, "pipeline.loaders=4", NULL},
          {"straggler", "warn", RANKS "hosts.1.ranks.0.bytes_per_second=4e7", "Rank 1, on b"},
          {"straggler", "high",
           RANKS STARVED "hosts.0.ranks.0.stall_seconds=5 hosts.1.ranks.0.stall_seconds=0",
           "Rank 0, on a"},
          {"straggler", NULL, RANKS "hosts.1.ranks.0.bytes_per_second=9e7", NULL},
          {"straggler", NULL, RANKS "hosts.1.ranks.0.bytes=0 hosts.1.ranks.0.bytes_per_second=0",
           NULL});
}

TEST(reasons_to_doubt_the_figures_are_named)
{
    CHECK({"incomplete-run", "high", "status='stalled' error='hung'", "stalled after 12"},
          {"incomplete-run", NULL, "status='interrupted'", NULL},
          {"paused", "high", "summary.paused_seconds=4", "paused for 4"},
          {"accelerators-fed", NULL, FED "summary.paused_seconds=4", NULL},
          {"too-short", "high", FED "summary.batches=4", "--duration 24s"},
          {"accelerators-fed", NULL, FED "summary.batches=4", NULL},
          {"too-short", "high", "checkpoints={'count':0}", "first checkpoint"},
          {"skipped-records", "warn", "summary.skipped=3", NULL},
          {"skipped-records", "high", "summary.skipped=1 summary.lost_bytes=5e6", "5 MB"},
          {"crowded-host", "warn", "summary.cores_used=4", NULL},
          {"crowded-host", NULL, "summary.cores_used=4 host_load.cpu_share=0.25", NULL},
          {"cpu-steal", "warn", "host_load.steal_share=0.2", "\"ratio\":1.25,"},
          {"cpu-steal", NULL, "host_load.steal_share=0.2 summary.seconds=0.1", NULL},
          {"short-run", "info", "summary.steady.settled=false summary.seconds=2", "--duration 30s"},
          {"short-run", "info", "summary.steady.settled=false", "never became steady"},
          {"short-run", "info", "summary.seconds=2", "lasted only"}, {"short-run", NULL, "", NULL});
}

TEST(advice_on_cores_says_whose_and_takes_the_users_figure)
{
    CHECK({"cpu-bound", "high", STARVED GIVEN, "Your PyTorch workers need 115 cores"},
          {"cpu-bound", "high", STARVED GIVEN, "\"cores_needed\":115.2,"},
          {"cpu-bound", "high", STARVED GIVEN "summary.prediction_basis={}",
           "tf.data's workers are predicted to need 14.4 to 30"},
          {"too-few-cores", "warn", FED GIVEN, "Give the job 116 cores"},
          {"too-few-cores", NULL, FED GIVEN "pipeline.cpus=128", NULL},
          {"too-few-cores", NULL, FED GIVEN "summary.prediction_basis={}", NULL},
          {"too-many-workers", "info", FED GIVEN "summary.cores_used=1", "\"pytorch\":null"});
}

TEST(findings_use_the_words_of_the_user)
{
    CHECK({"cpu-bound", "info", "", "500 images/s"},
          {"cpu-bound", "info", "dataset.format='tokens'", "500 samples/s"},
          {"straggler", "warn",
           RANKS "hosts.1.ranks.0.bytes_per_second=4e7 hosts.1.ranks.0.bottleneck='harness'",
           "feedbench itself"});
}

#define NO_FLAGS "\"try\":null"
#define RESENT NFS "storage.nfs.retransmissions=50 "

TEST(nothing_is_proposed_that_the_run_already_met)
{
    CHECK({"storage-bound", "warn", DEEP "storage.queue_depth.mean=222", NO_FLAGS},
          {"too-many-workers", NULL, "pipeline.cpus=2 pipeline.loaders=8", NULL},
          {"too-many-workers", "warn", "pipeline.cpus=2 pipeline.loaders=4", "--workers 4"},
          {"cpu-throttled", "info",
           "host_load.throttled_share=0.9 hosts.0.cgroup.cpu_quota=4 pipeline.cpus=4 "
           "pipeline.loaders=8",
           NO_FLAGS},
          {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.resize=1.6",
           "\"--no-distort-color --dtype uint8\""},
          {"cpu-bound", "info",
           "summary.cpu_ms_per_image_by_stage.other=1.6 workload.checksum=false "
           "workload.shuffle_buffer=0",
           NO_FLAGS},
          {"cpu-bound", "info", "summary.cpu_ms_per_image_by_stage.read=1.6 workload.read_size=4e6",
           NO_FLAGS},
          {"served-from-cache", "high", "summary.cache_hit_ratio=1 workload.evict_each_epoch=true",
           "\"--cache direct --no-evict-each-epoch\""},
          {"harness-bound", "warn", "summary.bottleneck='harness' pipeline.readers=10",
           "--readers 20 --interleave 20"},
          {"slow-opens", "warn",
           STORAGE "latency.open={'count':1900,'mean_seconds':0.01} pipeline.interleave=64",
           NO_FLAGS},
          {"nfs-retransmissions", "warn",
           RESENT "hosts.0.mounts.0.nfs={'proto':'rdma','hard':true,'timeout_seconds':60}",
           "\"system\":null"},
          {"nfs-retransmissions", "warn",
           RESENT "hosts.0.mounts.0.nfs={'proto':'udp','hard':true,'timeout_seconds':1}",
           "mount -o proto=tcp,timeo=600"});
}

TEST(an_io_remedy_states_the_most_that_it_could_gain)
{
    CHECK(
        {"small-files", "info", FILES, "\"ratio\":1.07962,"},
        {"small-files", "info", FILES FED, "\"ratio\":1.0101,"},
        {"nfs-read-size", "warn", STORAGE NFS "hosts.0.mounts.0.nfs.rsize=32768", "\"ratio\":4,"});
}

#define RCLONE "hosts.0.mounts.0.filesystem='fuse.rclone' "

TEST(a_daemon_before_an_object_store_gets_its_own_advice)
{
    CHECK({"hidden-cache", "warn", RCLONE, "may not have been cold"},
          {"hidden-cache", "warn", RCLONE "dataset.bytes=1e11", NULL},
          {"hidden-cache", "info", "hosts.0.mounts.0.filesystem='zfs' dataset.bytes=1e11", NULL},
          {"hidden-cache", NULL, RCLONE "workload.cache='warm'", NULL},
          {"storage-bound", "warn", STORAGE RCLONE, "--queue-depth 1 --interleave 40"});
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(healthy_runs_get_no_alarm),
        cmocka_unit_test(unknown_figures_fire_nothing),
        cmocka_unit_test(findings_are_ordered_by_level_then_importance),
        cmocka_unit_test(thresholds_can_be_set),
        cmocka_unit_test(a_run_that_a_cache_served_is_told_so),
        cmocka_unit_test(waits_for_storage_get_their_cause),
        cmocka_unit_test(small_reads_small_files_and_slow_opens_are_named),
        cmocka_unit_test(a_lack_of_cpu_and_a_wrong_count_of_workers_are_named),
        cmocka_unit_test(scarce_memory_and_extreme_batches_are_named),
        cmocka_unit_test(objects_get_advice_of_their_own),
        cmocka_unit_test(poor_nfs_settings_and_retransmissions_are_named),
        cmocka_unit_test(accelerators_are_fed_or_told_what_holds_them_up),
        cmocka_unit_test(uneven_or_repeated_work_and_stragglers_are_named),
        cmocka_unit_test(reasons_to_doubt_the_figures_are_named),
        cmocka_unit_test(advice_on_cores_says_whose_and_takes_the_users_figure),
        cmocka_unit_test(findings_use_the_words_of_the_user),
        cmocka_unit_test(nothing_is_proposed_that_the_run_already_met),
        cmocka_unit_test(an_io_remedy_states_the_most_that_it_could_gain),
        cmocka_unit_test(a_daemon_before_an_object_store_gets_its_own_advice),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
