#include "dataset/tree.h"

static uint32_t split_find(const char *split, const char *path)
{
    tree.query.split = split;
    return FIND(path);
}

TEST(the_training_split_is_taken_by_name)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/x-train.tfrecord-0", "d/x-train.tfrecord-1", "d/x-TRAIN.tfrecord-2",
                             "d/strained", "d/x-validation.tfrecord-0", "d/x-validation.tfrecord-1",
                             "d/x-extra.tfrecord-0"));
    assert_int_equal(split_find("", "d"), 5);
    assert_noted("Took the train split (found: train, validation)");
    assert_true(json_equals(tree.description, "split", "train"));
    assert_int_equal(split_find("val", "d"), 2);
    assert_int_equal(split_find("extra", "d"), 1);
    assert_int_equal(split_find("all", "d"), 7);
    assert_refused(split_find("test", "d"), "no split called \"test\" (it has train, validation)");
    assert_refused(split_find("trian", "d"), "no split called");
}

TEST(the_training_split_is_taken_by_folder)
{
    tree_begin(__func__);
    samples_put(TAR, NAMES("d/test_data/train/0.tar", "d/test_data/train/1.tar",
                           "d/test_data/valid/0.tar"));
    assert_int_equal(split_find("", "d"), 2);
    assert_int_equal(split_find("", "d/test_data/*/*.tar"), 2);
    assert_int_equal(split_find("validation", "d"), 1);
    tree.query.split = "";
    assert_int_equal(FIND("d/test_data/train", "d/test_data/valid"), 3);
    assert_int_equal(FIND("d/test_data/{train,valid}"), 3);
}

TEST(the_only_split_is_taken_whichever_was_asked_for)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/train-0", "e/validation-0", "f/data-0"));
    assert_int_equal(split_find("validation", "d"), 1);
    assert_noted("There is no validation split, so the train split was taken.");
    assert_int_equal(split_find("", "e"), 1);
    assert_int_equal(split_find("validation", "f"), 1);
}

TEST(shards_of_no_split_beside_a_validation_split_are_the_training_data)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/data-0", "d/data-1", "d/val-0"));
    assert_int_equal(split_find("", "d"), 2);
    assert_noted("belong to no split (found: validation)");
}

TEST(a_class_called_train_is_no_split)
{
    tree_begin(__func__);
    images_put(NAMES("d/car/1.jpg", "d/test/1.jpg", "d/train/1.jpg", "d/bus/val_1.jpg",
                     "e/train/car/1.jpg", "e/train/train/1.jpg", "e/train/test_tube/1.jpg",
                     "e/val/train/1.jpg", "f/bullet_train/1.jpg", "f/test_tube/1.jpg",
                     "g/train2017/1.jpg", "g/train2017/2.jpg", "g/val_images/1.jpg"));
    assert_int_equal(split_find("", "d"), 4);
    assert_int_equal(split_find("", "e"), 3);
    assert_int_equal(dataset_shard_label(tree.dataset, 2), 2);
    assert_int_equal(split_find("", "e/train"), 3);
    assert_int_equal(split_find("", "f"), 2);
    assert_int_equal(split_find("", "g"), 2);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_training_split_is_taken_by_name),
        cmocka_unit_test(the_training_split_is_taken_by_folder),
        cmocka_unit_test(the_only_split_is_taken_whichever_was_asked_for),
        cmocka_unit_test(shards_of_no_split_beside_a_validation_split_are_the_training_data),
        cmocka_unit_test(a_class_called_train_is_no_split),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
