#include "dataset/tree.h"

static void assert_labels(const char *expected)
{
    Text labels = {0};
    for (uint32_t i = 0; i < tree.dataset->shard_count; i++)
        text_format(&labels, "%d ", (int)dataset_shard_label(tree.dataset, i));
    assert_string_equal(text_string(&labels), expected);
    text_free(&labels);
}

TEST(classes_are_numbered_in_the_order_of_their_names)
{
    tree_begin(__func__);
    images_put(NAMES("d/cat/a.JPEG", "d/cat/deep/b.jpg", "d/cat-2/c.Png", "d/dog/no extension",
                     "e/dog/x.jpg", "e/ant/x.jpg"));
    texts_put("", NAMES("d/dog/empty.jpg", "d/dog/._a.jpg", "d/labels.txt"));
    assert_int_equal(FIND("d"), 5);
    assert_int_equal(tree.dataset->container.kind, FORMAT_FILES);
    assert_int_equal(tree.dataset->record_count, 5);
    assert_labels("1 0 0 2 2 ");
    assert_int_equal(FIND("d", "e"), 7);
    assert_labels("2 1 1 3 3 0 3 ");
}

TEST(a_flat_folder_has_no_labels_and_a_wrapper_is_no_class)
{
    tree_begin(__func__);
    images_put(NAMES("flat/a.jpg", "flat/b.jpg", "w/images/all/x/a.jpg", "w/images/all/y/a.jpg"));
    assert_int_equal(FIND("flat"), 2);
    assert_labels("-1 -1 ");
    assert_int_equal(FIND("w"), 2);
    assert_labels("0 1 ");
}

TEST(loose_files_are_records_but_their_sidecars_are_not)
{
    tree_begin(__func__);
    texts_put("PK\3\4 volume",
              NAMES("d/train/img_1_of_2.npz", "d/train/img_2_of_2.npz", "d/valid/img_1_of_1.npz"));
    texts_put("about", NAMES("d/train/README", "d/train/info.json"));
    tree.query.loose_files = true;
    assert_int_equal(FIND("d"), 2);
    assert_int_equal(tree.dataset->mean_record_bytes, 11);
}

TEST(a_subset_is_evenly_spaced_and_outlives_its_source)
{
    tree_begin(__func__);
    for (int i = 0; i < 1000; i++) {
        char name[32];
        snprintf(name, sizeof name, "d/%d/%03d.jpg", i / 100, i);
        images_put(NAMES(name));
    }
    assert_int_equal(FIND("d"), 1000);
    uint64_t bytes = tree.dataset->total_bytes;
    Dataset *least = dataset_subset(tree.dataset, 0, &tree.error);
    Dataset *most = dataset_subset(tree.dataset, UINT64_MAX, &tree.error);
    assert_int_equal(least->shard_count, 1);
    assert_int_equal(dataset_fingerprint(most), dataset_fingerprint(tree.dataset));
    dataset_free(least);
    dataset_free(most);
    Dataset *subset = dataset_subset(tree.dataset, bytes / 200, &tree.error);
    dataset_free(tree.dataset);
    tree.dataset = subset;
    assert_int_equal(subset->total_bytes, bytes / 200);
    assert_int_equal(subset->record_count, 5);
    assert_labels("1 3 5 7 9 ");
    assert_shard(4, "d/9/900.jpg");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(classes_are_numbered_in_the_order_of_their_names),
        cmocka_unit_test(a_flat_folder_has_no_labels_and_a_wrapper_is_no_class),
        cmocka_unit_test(loose_files_are_records_but_their_sidecars_are_not),
        cmocka_unit_test(a_subset_is_evenly_spaced_and_outlives_its_source),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
