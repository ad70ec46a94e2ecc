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
    assert_int_equal(split_find("", "d"), 4);
    assert_noted("Took the train split (found: train, validation, extra) and 1 file of no split: "
                 "4 of 7 files, leaving x-extra.tfrecord-0 and others; --split chooses");
    assert_true(json_equals(tree.description, "split", "train"));
    assert_int_equal(split_find("val", "d"), 2);
    assert_int_equal(split_find("extra", "d"), 1);
    assert_int_equal(split_find("all", "d"), 7);
    assert_refused(split_find("test", "d"),
                   "no split called \"test\" (it has train, validation, extra)");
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

/* The names are separated by spaces, and one that begins with + must be taken. Then comes its
 * class, if it has one, and a colon. */
static void assert_layout(const char *folder, const char *names)
{
    char *list = strdup(names);
    char *rest = list;
    Text expected = {0};
    for (char *name; (name = strsep(&rest, " "));) {
        char *colon = strchr(name, ':');
        char *path = string_format("%s/%s", folder, colon ? colon + 1 : name + (*name == '+'));
        if (strstr(path, ".tar"))
            samples_put(TAR, NAMES(path));
        else
            images_put(NAMES(path));
        if (*name == '+')
            text_format(&expected, "%s %ld\n", path, colon ? strtol(name, NULL, 10) : -1);
        free(path);
    }
    Text taken = {0};
    for (uint32_t shard = 0, count = split_find("", folder); shard < count; shard++) {
        char path[PATH_MAX];
        dataset_shard_path(tree.dataset, shard, path);
        text_format(&taken, "%s %d\n", path, (int)dataset_shard_label(tree.dataset, shard));
    }
    assert_string_equal(text_string(&taken), text_string(&expected));
    text_free(&taken);
    text_free(&expected);
    free(list);
}

TEST(splits_are_found_whatever_their_prefix_or_depth)
{
    tree_begin(__func__);
    assert_layout("imagenet", "+0:ILSVRC2012_img_train/a/1.jpg +1:ILSVRC2012_img_train/b/1.jpg "
                              "ILSVRC2012_img_val/1.jpg");
    assert_layout("intel", "+0:seg_train/seg_train/a/1.jpg +1:seg_train/seg_train/b/1.jpg "
                           "seg_test/seg_test/a/1.jpg seg_pred/seg_pred/1.jpg");
    assert_noted("(found: train, test, seg_pred)");
    assert_layout("cyclegan", "+trainA/1.jpg +trainB/1.jpg testA/1.jpg testB/1.jpg");
    assert_layout("camel", "+TrainImages/1.jpg TestImages/1.jpg");
    assert_layout("market", "+bounding_box_train/1.jpg bounding_box_test/1.jpg query/1.jpg");
    assert_layout("places", "+0:data_256/a/1.jpg +1:data_256/b/1.jpg val_256/1.jpg test_256/1.jpg");
    assert_layout("unlike", "+my_train_v2/1.jpg heldout_val/1.jpg");
    assert_layout("readme", "+0:train/a/1.jpg +1:train/b/1.jpg plots/loss.png logo.png");
    assert_layout("inverted", "+0:cat/train/1.jpg cat/val/1.jpg +1:dog/train/1.jpg dog/val/1.jpg");
    assert_layout("sources", "+0:a/train/x/1.jpg a/val/x/1.jpg +1:b/train/y/1.jpg");
    assert_noted("more than one folder (a/train/, b/train/)");
    assert_layout("pair", "+0:train/a/1.jpg unseen/a/1.jpg");
    assert_layout("rest", "+0:images/1.jpg test/1.jpg test/2.jpg");
    assert_layout("trainval", "+trainval/1.jpg test/1.jpg");
    assert_layout("flat", "images/Test_0.jpg +0:images/Train_0.jpg +0:images/Train_1.jpg");
    assert_layout("shards", "+train/0.tar extra/0.tar val/0.tar");
    assert_layout("mixed", "+coco/train-0.tar coco/val-0.tar +laion/00000.tar");
}

TEST(masks_beside_the_images_are_no_samples)
{
    tree_begin(__func__);
    assert_layout("ade", "+images/training/1.jpg images/validation/1.jpg "
                         "annotations/training/1.png annotations/validation/1.png");
    assert_noted("Ignored 2 masks or annotations beside the images");
    assert_int_equal(split_find("all", "ade"), 4);
    assert_int_equal(split_find("", "ade/annotations"), 1);
    assert_layout("coco", "+train2017/1.jpg val2017/1.jpg test2017/1.jpg unlabeled2017/1.jpg "
                          "annotations/panoptic_train2017/1.png");
    assert_layout("voc", "+0:VOC2012/JPEGImages/1.jpg VOC2012/SegmentationClass/1.png "
                         "VOC2012/SegmentationObject/1.png");
    assert_layout("cityscapes",
                  "+0:leftImg8bit/train/ulm/1.png leftImg8bit/train_extra/x/1.png "
                  "leftImg8bit/val/y/1.png gtFine/train/ulm/1.png gtFine/val/y/1.png");
    assert_layout("carvana", "+train/1.jpg train_masks/1.png test/1.jpg");
    assert_layout("inner", "+0:train/images/1.jpg train/masks/1.png valid/images/1.jpg");
    assert_layout("classes", "+0:mask/1.jpg +1:no_mask/1.jpg +2:with_mask/1.jpg");
    assert_layout("together", "+1.jpg +1_mask.png");
    assert_noted("named like masks (1_mask.png)");
}

TEST(a_folder_that_may_be_a_split_or_a_class_is_named)
{
    tree_begin(__func__);
    assert_layout("d", "+0:bus/1.jpg +1:car/1.jpg +2:test/1.jpg");
    assert_noted("Took test/ for a class");
    assert_layout("e", "+0:air/jet/1.jpg +1:land/car/1.jpg +1:land/train/1.jpg");
    assert_layout("f", "+0:jet/1.jpg +1:land/train/1.jpg");
    assert_layout("g", "+1.0.0/x-train.tar-0-of-1 +2.0.0/x-train.tar-0-of-1");
    assert_noted("If they are versions of one dataset");
}

TEST(a_hub_cache_goes_by_the_names_of_its_one_revision)
{
    tree_begin(__func__);
    assert_layout("d",
                  "blobs/0a.tar blobs/1b.tar +snapshots/5e/train-0.tar snapshots/5e/val-0.tar");
    samples_put(TAR, NAMES("d/snapshots/6f/train-0.tar"));
    assert_refused(split_find("", "d"), "d/snapshots/: holds several revisions");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_training_split_is_taken_by_name),
        cmocka_unit_test(the_training_split_is_taken_by_folder),
        cmocka_unit_test(the_only_split_is_taken_whichever_was_asked_for),
        cmocka_unit_test(shards_of_no_split_beside_a_validation_split_are_the_training_data),
        cmocka_unit_test(a_class_called_train_is_no_split),
        cmocka_unit_test(splits_are_found_whatever_their_prefix_or_depth),
        cmocka_unit_test(masks_beside_the_images_are_no_samples),
        cmocka_unit_test(a_folder_that_may_be_a_split_or_a_class_is_named),
        cmocka_unit_test(a_hub_cache_goes_by_the_names_of_its_one_revision),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
