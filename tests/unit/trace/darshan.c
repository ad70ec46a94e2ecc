#include "traces.h"

#include "trace/darshan.h"

#define BINARY                                                                                     \
    SAMPLES "tf-healthy/user_python_id29351-29351_12-25-32140-13754619441502310259_1.darshan"
#define PARSER_TEXT SAMPLES "text/tf-healthy.parser.txt"
#define DXT_TEXT SAMPLES "text/tf-healthy.dxt.txt"

static void healthy_check(Json *document)
{
    assert_summary(document, 1, 16, 32, 308, 69662430);
    assert_number(document, "job.epochs", 2);
    assert_number(document, "job.requests.empty_reads", 32);
    assert_number(document, "job.requests.usual_bytes", 262144);
    assert_number(document, "job.evidence.small_reads.reads", 0);
    assert_number(document, "job.evidence.duplicate_reads.copies", 1);
    assert_text(document, "job.order.within_files", "sequential");
    json_free(document);
}

TEST(a_log_counts_once_in_any_mix_of_its_forms)
{
    healthy_check(ANALYZE(SAMPLES "tf-healthy"));
    healthy_check(ANALYZE(PARSER_TEXT));
    healthy_check(ANALYZE(DXT_TEXT, PARSER_TEXT));
    healthy_check(ANALYZE(PARSER_TEXT, BINARY, DXT_TEXT, SAMPLES "tf-healthy"));
    Text log = sample_read(BINARY);
    healthy_check(ANALYZE(BINARY, scratch_write("copy", log.data, log.length)));
    text_free(&log);
}

TEST(dxt_text_alone_has_no_opens)
{
    Json *document = ANALYZE(DXT_TEXT);
    assert_unknown(document, "summary.opens");
    assert_number(document, "summary.bytes", 69662430);
    assert_true(has_warning(document, "no-opens"));
    json_free(document);
}

TEST(workers_with_a_file_to_a_sample_are_recognised)
{
    Json *document = ANALYZE(SAMPLES "torch-files");
    assert_summary(document, 4, 800, 800, 1600, 87728373);
    assert_true(json_is_true(document, "job.evidence.small_files.one_sample_each"));
    assert_number(document, "job.evidence.small_reads.reads", 0);
    assert_number(document, "job.processes.0.pid", 29421);
    assert_text(document, "job.processes.0.host", "node0");
    assert_text(document, "job.dataset.folder", "/data/images");
    assert_false(json_is_true(document, "job.incomplete"));
    json_free(document);
}

TEST(workers_that_each_read_everything_are_copies_and_not_epochs)
{
    Json *document = ANALYZE(SAMPLES "torch-unsharded");
    assert_summary(document, 4, 16, 64, 224, 139324860);
    assert_number(document, "job.evidence.duplicate_reads.copies", 4);
    assert_number(document, "job.epochs", 1);
    json_free(document);
}

TEST(a_parent_without_its_workers_is_incomplete)
{
    Json *document = ANALYZE(
        SAMPLES "torch-files/user_python_id29419-29419_12-25-32146-10739788374021772625_1.darshan");
    assert_summary(document, 0, 0, 0, 0, 0);
    assert_true(has_warning(document, "no-dataset"));
    assert_true(json_is_true(document, "job.incomplete"));
    json_free(document);
}

TEST(a_binary_cut_anywhere_is_refused)
{
    Text log = sample_read(BINARY);
    for (size_t size = 16; size < log.length; size += 13)
        assert_refused(log.data, size, "cut short");
    log.data[2000] ^= 1;
    assert_refused(log.data, log.length, "POSIX region is damaged");
    log.data[2] = '2';
    assert_refused(log.data, log.length, "darshan-parser");
    text_free(&log);
}

TEST(text_cut_inside_a_record_is_refused)
{
    const char *const paths[] = {PARSER_TEXT, DXT_TEXT};
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        Text text = sample_read(paths[i]);
        const char *line_end = memrchr(text.data, '\n', text.length - 1);
        assert_refused(text.data, text.length - 5, "cut short");
        assert_refused(text.data, (size_t)(line_end + 1 - text.data), "cut short");
        text_free(&text);
    }
}

/* Whether the text at PATH seems cut, once its header lists STDIO and ENDING follows it. */
static bool seems_cut(const char *path, const char *ending)
{
    Text sample = sample_read(path);
    const char *place = strstr(text_string(&sample), "# DXT_POSIX module: ");
    assert_non_null(place);
    Text text = {0};
    text_append_bytes(&text, sample.data, (size_t)(place - sample.data));
    text_format(&text, "# STDIO module: 51 bytes (compressed), ver=2\n%s%s", place, ending);
    text_free(&sample);
    Json *document = text_analyze(&text);
    assert_number(document, "summary.bytes", 69662430);
    bool cut = has_warning(document, "no-end");
    json_free(document);
    return cut;
}

TEST(text_that_stops_before_a_listed_module_is_reported)
{
    assert_true(seems_cut(PARSER_TEXT, ""));
    assert_false(seems_cut(PARSER_TEXT, "\n# STDIO module data\n"));
    assert_false(seems_cut(DXT_TEXT, ""));
    Json *document = ANALYZE(PARSER_TEXT);
    assert_false(has_warning(document, "no-end"));
    json_free(document);
}

TEST(bad_files_among_good_ones_add_nothing)
{
    Text text = sample_read(PARSER_TEXT);
    const char *cut = scratch_write("cut.txt", text.data, text.length - 5);
    Json *document = ANALYZE(cut, SAMPLES "torch-unsharded", SAMPLES "README.md");
    assert_summary(document, 4, 16, 64, 224, 139324860);
    assert_text(document, "job.skipped.0.path", cut);
    assert_contains(json_string(document, "job.warnings.1.message", ""), "README.md");
    json_free(document);
    text_free(&text);
}

TEST(the_partial_flag_is_reported)
{
    Text log = sample_read(BINARY);
    log.data[24] = 1 << 1;
    Json *document = ANALYZE(scratch_write("partial", log.data, log.length));
    assert_true(has_warning(document, "out-of-records"));
    json_free(document);
    text_free(&log);
}

/* An uncompressed log of four ranks that read a quarter each of one shared file. */
static Json *mpi_log_analyze(int64_t traced_ranks)
{
    const int64_t quarter = 1 << 20;
    const int64_t job[7 + 128] = {0, 1700000000, 0, 1700000010, 0, 4, 77};
    const char name[] = "\1\0\0\0\0\0\0\0/data/all.bin";
    PosixRecord record = {.id = 1, .rank = -1};
    record.counters[POSIX_OPENS] = record.counters[POSIX_READS] = 4;
    record.counters[POSIX_BYTES_READ] = 4 * quarter;
    record.counters[POSIX_MAX_BYTE_READ] = 4 * quarter - 1;
    uint64_t header[166] = {0x31342E33, 6567223, 2, 0, sizeof header + sizeof job, sizeof name};
    header[8] = header[4] + sizeof name;
    header[9] = sizeof record;
    header[26] = header[8] + sizeof record;
    header[27] = (uint64_t)traced_ranks * 17 * sizeof(int64_t);
    header[134] = UINT64_C(4) << 32;
    header[139] = 1;
    Text log = {0};
    text_append_bytes(&log, header, sizeof header);
    text_append_bytes(&log, job, sizeof job);
    text_append_bytes(&log, name, sizeof name);
    text_append_bytes(&log, &record, sizeof record);
    for (int64_t rank = 0; rank < traced_ranks; rank++) {
        const int64_t dxt[17] = {1, rank, -1, 'a' + rank, [12] = 1, rank * quarter, quarter};
        text_append_bytes(&log, dxt, sizeof dxt);
    }
    Json *document = ANALYZE(scratch_write("mpi", log.data, log.length));
    text_free(&log);
    assert_summary(document, 4, 1, 4, 4, 4 << 20);
    return document;
}

TEST(shared_records_are_divided_only_by_complete_dxt)
{
    Json *document = mpi_log_analyze(4);
    assert_number(document, "job.evidence.imbalance.least_bytes", 1 << 20);
    assert_text(document, "job.processes.4.host", "d");
    json_free(document);
    for (int64_t ranks = 0; ranks < 4; ranks += 3) {
        document = mpi_log_analyze(ranks);
        assert_unknown(document, "job.evidence.imbalance.spread");
        json_free(document);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_log_counts_once_in_any_mix_of_its_forms),
        cmocka_unit_test(dxt_text_alone_has_no_opens),
        cmocka_unit_test(workers_with_a_file_to_a_sample_are_recognised),
        cmocka_unit_test(workers_that_each_read_everything_are_copies_and_not_epochs),
        cmocka_unit_test(a_parent_without_its_workers_is_incomplete),
        cmocka_unit_test(a_binary_cut_anywhere_is_refused),
        cmocka_unit_test(text_cut_inside_a_record_is_refused),
        cmocka_unit_test(text_that_stops_before_a_listed_module_is_reported),
        cmocka_unit_test(bad_files_among_good_ones_add_nothing),
        cmocka_unit_test(the_partial_flag_is_reported),
        cmocka_unit_test(shared_records_are_divided_only_by_complete_dxt),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
