#include "unit.h"

#include "base/file.h"
#include "base/units.h"
#include "dataset/dataset.h"
#include "dataset/manifest.h"
#include "synth/generate.h"

#include <stdlib.h>
#include <unistd.h>

static GenerateRequest request_of(const char *name, FormatKind format)
{
    GenerateRequest request = {.folder = scratch_path(name), .seed = 7, .cpus = 2};
    option_group_reset(&shape_options, &request.shape);
    request.shape.format = format;
    request.shape.records = 20;
    request.shape.shards = 7;
    request.shape.classes = 3;
    request.shape.record_bytes = 3000;
    return request;
}

static Generation *generation_of(const GenerateRequest *request)
{
    Error error = {0};
    Generation *generation = generation_create(request, &error);
    assert_non_null(generation);
    return generation;
}

static Generation *generation_done(const GenerateRequest *request)
{
    Generation *generation = generation_of(request);
    Error error = {0};
    if (generation_prepare(generation, &error) && !generation_report(generation)->complete) {
        GeneratePart *part = generation_write(generation, 0, 1, &error);
        if (part)
            generation_finish(generation, &(const GeneratePart *){part}, 1, &error);
        free(part);
    }
    assert_string_equal(error.message, "");
    return generation;
}

static bool exists(const char *name)
{
    return access(scratch_path(name), F_OK) == 0;
}

/* A manifest holds every shard's checksum. */
static void assert_same_text(const char *one, const char *other)
{
    Text texts[2] = {0};
    Error error = {0};
    assert_true(file_read(scratch_path(one), MIB, &texts[0], &error));
    assert_true(file_read(scratch_path(other), MIB, &texts[1], &error));
    assert_string_equal(text_string(&texts[0]), text_string(&texts[1]));
    text_free(&texts[0]);
    text_free(&texts[1]);
}

TEST(parts_from_many_processes_give_the_same_dataset)
{
    enum { PARTS = 9 }; /* more than there are shards */
    GenerateRequest whole = request_of("whole", FORMAT_TFRECORD);
    generation_destroy(generation_done(&whole));

    GenerateRequest request = request_of("parts", FORMAT_TFRECORD);
    Generation *first = generation_of(&request);
    Error error = {0};
    assert_true(generation_prepare(first, &error));
    GeneratePart *parts[PARTS];
    for (unsigned i = 0; i < PARTS; i++) {
        request.cpus = 1 + i;
        Generation *other = generation_of(&request);
        parts[i] = generation_write(other, PARTS - 1 - i, PARTS, &error);
        assert_non_null(parts[i]);
        generation_destroy(other);
    }
    assert_true(generation_finish(first, (const GeneratePart *const *)parts, PARTS, &error));
    assert_true(generation_report(first)->complete);
    assert_same_text("whole/" MANIFEST_NAME, "parts/" MANIFEST_NAME);
    for (unsigned i = 0; i < PARTS; i++)
        free(parts[i]);
    generation_destroy(first);
}

TEST(a_part_is_refused_where_nobody_prepared)
{
    scratch_write("unshared/notes", "", 0);
    GenerateRequest request = request_of("unshared", FORMAT_TFRECORD);
    Generation *generation = generation_of(&request);
    Error error = {0};
    assert_null(generation_write(generation, 1, 2, &error));
    assert_contains(error.message, "same folder on every host");
    generation_destroy(generation);
}

TEST(a_file_that_appears_meanwhile_is_not_replaced)
{
    GenerateRequest request = request_of("raced", FORMAT_TFRECORD);
    Generation *generation = generation_of(&request);
    Error error = {0};
    assert_true(generation_prepare(generation, &error));
    scratch_write("raced/train-00003-of-00007", "mine", 4);
    scratch_write("original", "mine", 4);
    assert_null(generation_write(generation, 0, 1, &error));
    assert_contains(error.message, "train-00003-of-00007: appeared meanwhile");
    assert_true(generation_remove(generation, &(Error){0}));
    assert_same_text("raced/train-00003-of-00007", "original");
    assert_false(exists("raced/" MANIFEST_NAME));
    generation_destroy(generation);
}

TEST(a_spent_budget_leaves_whole_shards_that_can_be_read_and_resumed)
{
    GenerateRequest request = request_of("budget", FORMAT_WEBDATASET);
    request.budget_ns = 1;
    Generation *generation = generation_done(&request);
    assert_false(generation_report(generation)->complete);
    assert_int_equal(generation_report(generation)->written_files, 1);

    Error error = {0};
    DatasetQuery query = {"", &(FormatSettings){.max_record_bytes = MIB}, .allow_partial = true};
    Dataset *dataset = dataset_find(&request.folder, 1, &query, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(dataset->total_bytes, generation_report(generation)->bytes);
    dataset_free(dataset);
    generation_destroy(generation);

    request.budget_ns = 0;
    generation = generation_done(&request);
    assert_int_equal(generation_report(generation)->found_files, 1);
    assert_int_equal(generation_report(generation)->written_files, 6);
    generation_destroy(generation);
}

TEST(removal_takes_exactly_what_was_made)
{
    for (FormatKind format = FORMAT_TFRECORD; format <= FORMAT_FILES; format++) {
        GenerateRequest request = request_of("removed", format);
        request.budget_ns = format == FORMAT_WEBDATASET;
        Generation *generation = generation_done(&request);
        assert_true(generation_remove(generation, &(Error){0}));
        assert_false(exists("removed"));
        generation_destroy(generation);
    }
    GenerateRequest request = request_of("shared", FORMAT_FILES);
    Generation *generation = generation_done(&request);
    scratch_write("shared/n00000002/mine.jpg", "mine", 4);
    assert_true(generation_remove(generation, &(Error){0}));
    assert_true(exists("shared/n00000002/mine.jpg"));
    assert_false(exists("shared/n00000001"));
    generation_destroy(generation);
}

TEST(a_refused_generation_removes_nothing)
{
    GenerateRequest request = request_of("taken", FORMAT_TFRECORD);
    Generation *holder = generation_done(&request);
    Generation *second = generation_of(&request);
    Error error = {0};
    assert_false(generation_prepare(second, &error));
    assert_contains(error.message, "another feedbench is generating here");
    assert_true(generation_remove(second, &(Error){0}));
    assert_true(exists("taken/train-00000-of-00007"));
    generation_destroy(second);
    generation_destroy(holder);
}

TEST(the_stored_dataset_of_version_1_opens)
{
    const char *folder = "tests/data/stored/dataset-1";
    Error error = {0};
    DatasetQuery query = {.split = "", .format = &(FormatSettings){.max_record_bytes = MIB}};
    Dataset *dataset = dataset_find(&folder, 1, &query, &error);
    assert_string_equal(error.message, "");
    assert_int_equal(dataset->shard_count, 2);
    assert_int_equal(dataset->record_count, 6);
    dataset_free(dataset);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(parts_from_many_processes_give_the_same_dataset),
        cmocka_unit_test(a_part_is_refused_where_nobody_prepared),
        cmocka_unit_test(a_file_that_appears_meanwhile_is_not_replaced),
        cmocka_unit_test(a_spent_budget_leaves_whole_shards_that_can_be_read_and_resumed),
        cmocka_unit_test(removal_takes_exactly_what_was_made),
        cmocka_unit_test(a_refused_generation_removes_nothing),
        cmocka_unit_test(the_stored_dataset_of_version_1_opens),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
