/* Made-up jobs, each with one known habit. */
#include "traces.h"

#include "base/random.h"

enum { FILES = 32, BLOCK = 256 << 10 };

typedef struct {
    Text text;
    double now;
} Log;

static void call_add(Log *log, unsigned pid, const char *call, const char *path, uint64_t offset,
                     uint64_t bytes)
{
    text_format(&log->text, "%u %.6f %s(3<%s>, \"\", %llu, %llu) = %llu <0.001000>\n", pid,
                1.7e9 + log->now, call, path, (unsigned long long)bytes, (unsigned long long)offset,
                (unsigned long long)bytes);
    log->now += 0.001;
}

static void shard_add(Log *log, unsigned pid, uint32_t shard)
{
    Text path = {0};
    text_format(&path, "/data/%u.tar", shard);
    text_format(&log->text, "%u %.6f open(\"%s\", O_RDONLY) = 3 <0.002000>\n", pid,
                1.7e9 + log->now, path.data);
    log->now += 0.002;
    call_add(log, pid, "pread64", path.data, 0, BLOCK);
    call_add(log, pid, "pread64", path.data, BLOCK, 1000);
    text_free(&path);
}

typedef struct {
    unsigned ranks, workers, epochs; /* each rank reads everything, and its workers share that */
    bool reshuffles, restarts;
} Habit;

static Json *habit_analyze(Habit habit)
{
    Log log = {0};
    uint32_t order[FILES];
    for (uint32_t i = 0; i < FILES; i++)
        order[i] = i;
    for (unsigned epoch = 0; epoch < habit.epochs; epoch++) {
        if (habit.reshuffles)
            random_shuffle(&(Random){epoch}, order, FILES);
        for (unsigned i = 0; i < FILES * habit.ranks; i++)
            shard_add(&log, 1 + i % (habit.ranks * habit.workers) + 100 * epoch * habit.restarts,
                      order[i / habit.ranks]);
        log.now += habit.restarts;
    }
    return text_analyze(&log.text);
}

TEST(epochs_are_told_from_duplicates)
{
    const Habit habits[] = {
        {1, 4, 20, true, false}, /* in the end each worker has read every file */
        {1, 1, 4, true, true},   /* four processes each read everything, in turn */
        {1, 4, 3, false, true},  {4, 1, 1, false, false}, {4, 1, 3, true, false},
        {2, 4, 2, true, false},  {2, 1, 2, false, true},
    };
    for (size_t i = 0; i < sizeof habits / sizeof *habits; i++) {
        Habit habit = habits[i];
        Json *document = habit_analyze(habit);
        const Json *evidence = json_get(document, "job.evidence");
        assert_number(document, "job.epochs", habit.epochs);
        assert_number(evidence, "duplicate_reads.copies", habit.ranks);
        assert_number(evidence, "readers.concurrent_processes", habit.ranks * habit.workers);
        assert_number(evidence, "restarts.generations", habit.restarts ? habit.epochs : 1);
        assert_number(evidence, "small_reads.reads", 0);
        assert_number(evidence, "imbalance.spread", 0);
        assert_number(evidence, "metadata.share_of_io", 0.5);
        assert_text(document, "job.order.across_files", habit.reshuffles ? "shuffled" : "sorted");
        if (habit.epochs > 1)
            assert_int_equal(json_is_true(evidence, "reshuffle.reshuffled"), habit.reshuffles);
        else
            assert_unknown(evidence, "reshuffle.reshuffled");
        json_free(document);
    }
}

TEST(uneven_workers_show_as_spread)
{
    Log log = {0};
    for (uint32_t i = 0; i < FILES; i++)
        shard_add(&log, i % 4 == 1 ? 1 : 2, i);
    Json *document = text_analyze(&log.text);
    assert_number(document, "job.evidence.imbalance.spread", 2.0 / 3);
    assert_number(document, "job.evidence.imbalance.greatest_over_mean", 1.5);
    json_free(document);
}

TEST(a_long_job_of_small_random_reads_gives_a_bounded_picture)
{
    enum { READS = 200000 };
    Log log = {0};
    Random random = {1};
    for (int i = 0; i < READS; i++)
        call_add(&log, 1, "pread64", i % 2 ? "/data/a.h5" : "/data/b.h5",
                 random_below(&random, 1 << 20) * 4096, 4096);
    Json *document = text_analyze(&log.text);
    assert_text(document, "job.order.within_files", "random");
    assert_near(json_number(document, "job.evidence.small_reads.share"), 1, 0.001);
    assert_in_range(json_length(json_get(document, "job.access_map.rows")), 100, 5000);
    double calls = 0;
    JSON_FOR_EACH (row, json_get(document, "job.access_map.rows"))
        calls += json_number(row, "7");
    assert_near(calls, READS, 0);
    JSON_FOR_EACH (bin, json_get(document, "job.timeline.bytes"))
        assert_near(json_number(bin, ""), READS * 4096.0 / 200, 20000);
    json_free(document);
}

TEST(checkpoints_stall_only_if_reading_stops)
{
    for (unsigned blocking = 0; blocking < 2; blocking++) {
        Log log = {0};
        for (uint64_t i = 0; i < 6000; i++) {
            bool saving = i % 3000 >= 1000 && i % 3000 < 1500;
            if (saving) {
                call_add(&log, 2, "pwrite64", "/out/model.pt", i * BLOCK, BLOCK);
                log.now -= blocking ? 0 : 0.001;
            }
            if (!saving || !blocking)
                call_add(&log, 1, "pread64", "/data/0.tar", i * BLOCK, BLOCK);
        }
        Json *document = text_analyze(&log.text);
        const Json *evidence = json_get(document, "job.evidence.checkpoints");
        assert_number(evidence, "count", 2);
        assert_number(evidence, "interval_seconds", 3);
        assert_near(json_number(evidence, "stalled_seconds"), blocking, 0.01);
        json_free(document);
    }
}

TEST(the_dataset_is_told_from_other_files_and_can_be_overridden)
{
    Log log = {0};
    for (uint32_t i = 0; i < FILES; i++)
        shard_add(&log, 1, i);
    call_add(&log, 1, "pread64", "/env/lib/python3.11/site-packages/x.json", 0, 1 << 30);
    call_add(&log, 1, "pread64", "/env/libcudnn.so.9", 0, 1 << 30);
    call_add(&log, 1, "pread64", "/models/start.safetensors", 0, 1 << 30);
    call_add(&log, 1, "pread64", "/data/labels.csv", 0, 5000);
    call_add(&log, 1, "pwrite64", "/out/metrics.csv", 0, 5000);
    const struct {
        TraceSettings settings;
        double files, other;
    } cases[] = {{{"", ""}, FILES, 1},
                 {{"/data/", ""}, FILES + 1, 0},
                 {{"?.tar,*.csv", "0.tar"}, 10, FILES - 10},
                 {{"", "data/1*"}, FILES - 11, 1}};
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        Json *document = trace_analyze_memory("log", log.text.data, log.text.length,
                                              &cases[i].settings, &(Error){0});
        assert_number(document, "summary.files", cases[i].files);
        assert_number(document, "job.classes.other.files", cases[i].other);
        assert_number(document, "job.classes.imports.files", 1);
        assert_number(document, "job.classes.libraries.files", 1);
        assert_number(document, "job.classes.checkpoints.files", 1);
        assert_number(document, "job.classes.logs.written_bytes", 5000);
        json_free(document);
    }
    text_free(&log.text);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(epochs_are_told_from_duplicates),
        cmocka_unit_test(uneven_workers_show_as_spread),
        cmocka_unit_test(a_long_job_of_small_random_reads_gives_a_bounded_picture),
        cmocka_unit_test(checkpoints_stall_only_if_reading_stops),
        cmocka_unit_test(the_dataset_is_told_from_other_files_and_can_be_overridden),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
