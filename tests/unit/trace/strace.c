#include "traces.h"

#define THREAD "clone(flags=CLONE_VM|CLONE_FILES|CLONE_THREAD"

TEST(the_sample_agrees_with_darshan)
{
    Json *document = ANALYZE(SAMPLES "text/torch-files.strace.gz");
    assert_summary(document, 4, 800, 800, 1600, 87728373);
    assert_text(document, "job.framework", "pytorch");
    assert_true(json_number(document, "job.classes.imports.files") > 1000);
    assert_false(json_is_true(document, "job.incomplete"));
    json_free(document);
}

TEST(cut_logs_and_foreign_files_are_refused)
{
    Text log = sample_read(SAMPLES "text/torch-files.strace.gz");
    assert_refused(log.data, log.length / 2, "");
    text_free(&log);
    const char cut[] = "1 close(3) = 0\n1 read(4, \"\", 4096) = 40";
    assert_refused(cut, strlen(cut), "line 2");
    assert_refused("Dear reader,\n", 13, "not a trace");
    assert_refused("", 0, "empty");
}

TEST(descriptors_are_followed_without_their_paths)
{
    Json *document = string_analyze("1 openat(AT_FDCWD, \"/data\", O_DIRECTORY) = 9\n"
                                    "1 openat(9, \"a.bin\", O_RDONLY|O_CLOEXEC) = 3\n"
                                    "1 fcntl(3, F_DUPFD, 0) = 4\n"
                                    "1 read(3, \") = 7\"..., 100)    = 100\n"
                                    "1 fork() = 2\n"
                                    "1 close(4) = 0\n"
                                    "1 read(4, \"\"..., 1) = 1\n"
                                    "2 execve(\"/bin/x\", [\"x\"], 0x1) = 0\n"
                                    "2 read(3, \"\"..., 2) = 2\n"
                                    "2 read(4, \"\"..., 100) = 100\n"
                                    "2 read(4, 0x1, 100) = -1 EINTR (Interrupted system call)\n"
                                    "1 +++ exited with 0 +++\n");
    assert_summary(document, 2, 1, 1, 2, 200);
    assert_text(document, "job.files.0.path", "/data/a.bin");
    assert_number(document, "job.dataset.bytes", 200);
    assert_unknown(document, "job.time.read_seconds");
    assert_unknown(document, "job.timeline");
    json_free(document);
}

TEST(children_that_appear_early_find_their_own_parents)
{
    Json *document = string_analyze("1 fork() = 2\n"
                                    "1 open(\"/data/a.bin\", O_RDONLY) = 3\n"
                                    "2 open(\"/data/b.bin\", O_RDONLY) = 3\n"
                                    "1 " THREAD " <unfinished ...>\n"
                                    "2 " THREAD " <unfinished ...>\n"
                                    "4 pread64(3,  <unfinished ...>\n"
                                    "3 pread64(3, \"\"..., 10, 0) = 10\n"
                                    "1 <... clone resumed>) = 3\n"
                                    "2 <... clone resumed>) = 4\n"
                                    "4 <... pread64 resumed>\"\"..., 20, 0) = 20\n");
    assert_summary(document, 2, 2, 2, 2, 30);
    assert_number(document, "job.files.0.bytes", 10);
    assert_number(document, "job.processes.1.bytes", 20);
    assert_true(has_warning(document, "no-end"));
    json_free(document);
}

TEST(a_number_may_be_reused_before_its_close_returns)
{
    Json *document =
        string_analyze("open(\"/data/a.bin\", O_RDONLY) = 3\n" THREAD "strace: Process 2 attached\n"
                       ") = 2\n"
                       "[pid     1] close(3 <unfinished ...>\n"
                       "[pid     2] open(\"/data/b.bin\", O_RDONLY) = 3\n"
                       "[pid     1] <... close resumed>) = 0\n"
                       "[pid     1] read(3, \"\"..., 10) = 10\n");
    assert_summary(document, 1, 1, 1, 1, 10);
    assert_text(document, "job.files.0.path", "/data/b.bin");
    json_free(document);
}

TEST(times_of_day_cross_midnight_and_paths_are_unescaped)
{
    Json *document =
        string_analyze("1 23:59:59.500000 read(3</d/\\303\\251\\76.bin>, \"\", 9) = 9 <0.250000>\n"
                       "1 00:00:00.500000 read(3</d/\\303\\251\\76.bin>, \"\", 9) = 9 <0.250000>\n"
                       "1 00:00:00.800000 read(5<pipe:[1]>, \"\", 9) = 9 <0.250000>\n");
    assert_text(document, "job.files.0.path", "/d/\303\251>.bin");
    assert_number(document, "job.time.reading_seconds", 1.25);
    assert_number(document, "job.time.read_seconds", 0.5);
    assert_false(has_warning(document, "unknown-files"));
    json_free(document);
}

TEST(a_mapped_file_is_a_gap_only_if_it_was_not_read)
{
    const char *const reads[] = {"", "1 read(3</data/a.bin>, \"\", 9) = 9\n"};
    for (size_t i = 0; i < 2; i++) {
        Text log = {0};
        text_format(&log, "1 mmap(NULL, 9, PROT_READ, MAP_SHARED, 3</data/a.bin>, 0) = 0x7f00\n%s",
                    reads[i]);
        Json *document = text_analyze(&log);
        assert_int_equal(has_warning(document, "mapped-files"), i == 0);
        json_free(document);
    }
}

static void part_write(const char *name, const char *log)
{
    scratch_write(name, log, strlen(log));
}

TEST(the_files_of_ff_are_merged_by_time)
{
    part_write("ff/log.10", "1700000000.1 " THREAD ") = 11\n"
                            "1700000000.3 open(\"/data/a.bin\", O_RDONLY) = 3\n"
                            "1700000000.5 close(3) = 0\n"
                            "1700000000.6 open(\"/data/b.bin\", O_RDONLY) = 3\n"
                            "1700000000.9 +++ exited with 0 +++\n");
    part_write("ff/log.11", "1700000000.4 read(3, \"\", 10) = 10\n"
                            "1700000000.7 read(3, \"\", 20) = 20\n");
    part_write("ff/log.12", "1700000000.4 read(3</data/a.bin>, \"\", 10) = 10\n1700000000.7 rea");
    Json *document = ANALYZE(scratch_path("ff"));
    assert_summary(document, 1, 2, 2, 2, 30);
    assert_number(document, "job.files.1.bytes", 20);
    assert_text(document, "job.skipped.0.path", scratch_path("ff/log.12"));
    json_free(document);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_sample_agrees_with_darshan),
        cmocka_unit_test(cut_logs_and_foreign_files_are_refused),
        cmocka_unit_test(descriptors_are_followed_without_their_paths),
        cmocka_unit_test(children_that_appear_early_find_their_own_parents),
        cmocka_unit_test(a_number_may_be_reused_before_its_close_returns),
        cmocka_unit_test(times_of_day_cross_midnight_and_paths_are_unescaped),
        cmocka_unit_test(a_mapped_file_is_a_gap_only_if_it_was_not_read),
        cmocka_unit_test(the_files_of_ff_are_merged_by_time),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
