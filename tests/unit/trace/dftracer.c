#include "traces.h"

#define META(kind, name, hash)                                                                     \
    "{\"name\":\"" kind                                                                            \
    "\",\"cat\":\"dftracer\",\"pid\":1,\"ph\":\"M\",\"args\":{\"name\":\"" name                    \
    "\",\"value\":" hash "}}\n"
#define CALL(name, pid, arguments)                                                                 \
    "{\"name\":\"" name "\",\"cat\":\"POSIX\",\"pid\":" pid ",\"tid\":" pid                        \
    ",\"ts\":1700000000000000,\"dur\":250,\"ph\":\"X\",\"args\":{\"hhash\":7," arguments "}}\n"

/* The two hashes are one double. */
#define FIRST "18446744073709551001"
#define SECOND "18446744073709551002"

static const char parent[] = "[\n" META("HH", "node1", "7") META("FH", "/data/a\\\"1.npz", FIRST)
    META("FH", "/data/b.npz", SECOND) CALL("open64", "1", "\"ret\":3,\"fhash\":" FIRST)
        CALL("pread", "1", "\"ret\":4096,\"offset\":8192,\"fhash\":" FIRST)
            CALL("read", "1", "\"ret\":-1,\"fhash\":" FIRST) CALL("fork", "1", "\"ret\":2") "]";
static const char worker[] = CALL("open", "2", "\"ret\":3,\"fhash\":" SECOND)
    CALL("read", "2", "\"ret\":100,\"fhash\":" SECOND);

TEST(a_worker_may_use_the_hashes_of_a_later_file)
{
    Json *document = ANALYZE(scratch_write("worker.pfw", worker, strlen(worker)),
                             scratch_write("parent.pfw", parent, strlen(parent)));
    assert_summary(document, 2, 2, 2, 2, 4196);
    assert_text(document, "job.files.0.path", "/data/a\"1.npz");
    assert_number(document, "job.files.0.file_bytes", 12288);
    assert_text(document, "job.files.1.path", "/data/b.npz");
    assert_text(document, "job.processes.0.host", "node1");
    assert_number(document, "job.time.open_seconds", 500e-6);
    assert_false(has_warning(document, "missed-workers"));
    json_free(document);
}

TEST(a_fork_without_a_trace_is_reported)
{
    Json *document = string_analyze(parent);
    assert_true(has_warning(document, "missed-workers"));
    json_free(document);
}

TEST(the_old_dialect_quotes_numbers_and_names_files)
{
    Text trace = {0};
    const char *const calls[] = {"open", "read", "read", "close"};
    for (int i = 0; i < 4; i++)
        text_format(
            &trace,
            "{\"id\":\"%d\",\"name\":\"%s\",\"cat\":\"POSIX\",\"pid\":\"0\",\"tid\":\"9\","
            "\"ts\":\"170000000000%d000\",\"dur\":\"10\",\"ph\":\"X\",\"args\":{\"hostname\":"
            "\"old\",\"ret\":\"500\",\"fname\":\"/data/x.npz\"}}\n",
            i, calls[i], i);
    Json *document = text_analyze(&trace);
    assert_summary(document, 1, 1, 1, 2, 1000);
    assert_number(document, "job.dataset.bytes", 1000);
    assert_text(document, "job.processes.0.host", "old");
    json_free(document);
}

TEST(an_event_cut_anywhere_is_refused)
{
    for (size_t size = strcspn(worker, "\n") + 2; size < strlen(worker) - 1; size++)
        assert_refused(worker, size, "line 2");
}

static Json *numbered_analyze(unsigned long long ticks_per_second)
{
    Text trace = {0};
    text_append(&trace, "{\"name\":\"FH\",\"cat\":\"dftracer\",\"type\":1,\"pid\":7,\"ph\":4,"
                        "\"args\":{\"name\":\"/data/a.tar\",\"value\":\"00aa\"}}\n"
                        "{\"name\":\"cpu\",\"cat\":\"sys\",\"pid\":7,\"ts\":1,\"ph\":2}\n");
    for (unsigned i = 0; i < 3; i++)
        text_format(&trace,
                    "{\"name\":\"%s\",\"cat\":\"POSIX\",\"pid\":7,\"ts\":%llu,\"dur\":%llu,"
                    "\"ph\":1,\"args\":{\"ret\":4096,\"fhash\":\"00aa\"}}\n",
                    i ? "read" : "open", (1785000000 + 2 * i) * ticks_per_second, ticks_per_second);
    return text_analyze(&trace);
}

TEST(numbered_phases_are_read_in_any_unit_of_time)
{
    for (unsigned long long ticks = 1; ticks <= 1000000000; ticks *= 1000) {
        Json *document = numbered_analyze(ticks);
        assert_summary(document, 1, 1, 1, 2, 8192);
        assert_number(document, "job.seconds", 5);
        assert_number(document, "job.time.read_seconds", 2);
        json_free(document);
    }
}

TEST(a_trace_without_a_call_that_we_read_is_refused)
{
    const char sums[] = "{\"name\":\"read\",\"cat\":\"POSIX\",\"ts\":1,\"ph\":3,\"pid\":4}\n";
    assert_refused(sums, strlen(sums), "DFTRACER_ENABLE_AGGREGATION");
    const char strange[] = "{\"name\":\"read\",\"cat\":\"IO\",\"ts\":1,\"ph\":9,\"pid\":4}\n";
    assert_refused(strange, strlen(strange), "no call on a named file");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_worker_may_use_the_hashes_of_a_later_file),
        cmocka_unit_test(a_fork_without_a_trace_is_reported),
        cmocka_unit_test(the_old_dialect_quotes_numbers_and_names_files),
        cmocka_unit_test(an_event_cut_anywhere_is_refused),
        cmocka_unit_test(numbered_phases_are_read_in_any_unit_of_time),
        cmocka_unit_test(a_trace_without_a_call_that_we_read_is_refused),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
