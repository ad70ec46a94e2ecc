#include "dataset/tree.h"

static void manifest_put(bool complete)
{
    ManifestShard shards[] = {{"s-0", PLAIN_BYTES, 8, 0xFEDCBA98}, {"s-1", PLAIN_BYTES, 8, 1}};
    Manifest manifest = {.complete = complete,
                         .recipe = json_new_object(),
                         .records = 16,
                         .bytes = 2 * PLAIN_BYTES,
                         .label_sum = UINT64_C(1) << 45,
                         .shards = shards,
                         .shard_count = 2};
    json_put_count(manifest.recipe, "seed", 7);
    assert_true(folder_create("d", &(Error){0}));
    assert_true(manifest_save(&manifest, "d", &(Error){0}));
    json_free(manifest.recipe);
}

TEST(a_whole_dataset_has_its_manifest_s_counts)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/s-0", "d/s-1"));
    manifest_put(true);
    assert_int_equal(FIND("d"), 2);
    assert_int_equal(tree.dataset->record_count, 16);
    assert_int_equal(tree.notes.length, 0);
    assert_true(dataset_matches_manifests(tree.dataset));
    assert_true(json_is_true(tree.description, "generated"));
    assert_int_equal(dataset_shard_manifest(tree.dataset, 0)->crc32c, 0xFEDCBA98);
    assert_int_equal(dataset_manifest(tree.dataset, 0)->label_sum, UINT64_C(1) << 45);
    assert_near(json_number(dataset_manifest(tree.dataset, 0)->recipe, "seed"), 7, 0);
    assert_int_equal(FIND("d/s-1"), 1);
    assert_int_equal(tree.dataset->record_count, 8);
    assert_int_equal(tree.notes.length, 0);
}

TEST(an_unfinished_dataset_is_refused_by_any_path)
{
    tree_begin(__func__);
    manifest_put(false);
    assert_refused(FIND("d"), "run the same generate command again to resume");
    samples_put(PLAIN, NAMES("d/s-0"));
    assert_refused(FIND("."), "has not finished");
    assert_refused(FIND("d/s-*"), "has not finished");
    tree.query.allow_partial = true;
    assert_int_equal(FIND("d"), 1);
    assert_int_equal(tree.dataset->record_count, 0);
    assert_noted("has not finished");
}

TEST(a_shard_of_another_size_is_refused)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/s-0", "d/s-1"));
    manifest_put(true);
    assert_int_equal(truncate("d/s-1", 2908), 0);
    assert_refused(FIND("d"), "d/s-1: holds 2,908 bytes, but `generate` wrote 47,402");
    tree.query.allow_partial = true;
    assert_int_equal(FIND("d"), 2);
    assert_int_equal(tree.dataset->record_count, 0);
    assert_false(dataset_matches_manifests(tree.dataset));
}

TEST(missing_and_added_shards_are_accounted_for)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/s-0"));
    manifest_put(true);
    assert_int_equal(FIND("d"), 1);
    assert_noted("Missing 1 of the 2 files that `generate` wrote in d/, first s-1.");
    assert_int_equal(tree.dataset->record_count, 8);
    assert_false(dataset_matches_manifests(tree.dataset));
    samples_put(PLAIN, NAMES("d/s-1", "d/s-2"));
    assert_int_equal(FIND("d"), 3);
    assert_int_equal(tree.dataset->record_count, 0);
}

TEST(generated_files_are_held_against_their_totals)
{
    tree_begin(__func__);
    texts_put("\1\2\3", NAMES("d/0/a.bin", "d/1/a.bin"));
    Manifest manifest = {
        .complete = true, .container.kind = FORMAT_FILES, .records = 2, .bytes = 6};
    assert_true(manifest_save(&manifest, "d", &tree.error));
    assert_int_equal(FIND("d"), 2);
    assert_true(dataset_matches_manifests(tree.dataset));
    assert_int_equal(truncate("d/1/a.bin", 1), 0);
    assert_refused(FIND("d"), "holds 4 bytes");
    assert_int_equal(unlink("d/1/a.bin"), 0);
    assert_int_equal(FIND("d"), 1);
    assert_noted("where `generate` wrote 2");
}

TEST(a_newer_or_damaged_manifest_is_an_error)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/s-0"));
    texts_put("{\"version\": 2}", NAMES("d/" MANIFEST_NAME));
    assert_refused(FIND("d"), "a newer feedbench is needed");
    texts_put("{\"version\": 1, \"complete\": 1}", NAMES("d/" MANIFEST_NAME));
    assert_refused(FIND("d"), "d/" MANIFEST_NAME ": \"complete\" is missing or invalid");
    texts_put("{\"version\": 1, \"comp", NAMES("d/" MANIFEST_NAME));
    assert_refused(FIND("d"), MANIFEST_NAME);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_whole_dataset_has_its_manifest_s_counts),
        cmocka_unit_test(an_unfinished_dataset_is_refused_by_any_path),
        cmocka_unit_test(a_shard_of_another_size_is_refused),
        cmocka_unit_test(missing_and_added_shards_are_accounted_for),
        cmocka_unit_test(generated_files_are_held_against_their_totals),
        cmocka_unit_test(a_newer_or_damaged_manifest_is_an_error),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
