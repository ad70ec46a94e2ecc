#include "dataset/tree.h"

#include <sys/resource.h>
#include <sys/stat.h>

TEST(clutter_changes_no_count_and_is_reported)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("é d/train-00000-of-00003", "é d/train-00001-of-00003",
                             "é d/.train-00002-of-00003", "é d/.snapshot/train-00000-of-00003",
                             "é d/train-00001-of-00003.part", "é d/events.out.tfevents.1.host"));
    texts_put("", NAMES("é d/train-00002-of-00003", "é d/_SUCCESS"));
    texts_put("0 2908\n", NAMES("é d/train-00000-of-00003.idx", "é d/idx/train-00000-of-00003",
                                "é d/MD5SUMS", "é d/dataset_info.json"));
    images_put(NAMES("é d/preview.jpg"));
    samples_put(TAR, NAMES("é d/devkit.tar"));
    assert_int_equal(mkfifo("é d/train-00009-of-00003", 0600), 0);
    assert_int_equal(FIND("é d/"), 3);
    assert_int_equal(tree.dataset->total_bytes, 2 * PLAIN_BYTES);
    assert_shard(2, "é d/train-00002-of-00003");
    assert_noted("Ignored 6 index, checksum or metadata files");
    assert_noted("Ignored 2 hidden");
    assert_noted("Ignored 1 pipe");
    assert_noted("Ignored 1 image beside the shards (preview.jpg).");
    assert_noted("Ignored 1 tar file");
    assert_noted("Ignored 1 unfinished copy");
    assert_null(strstr(tree.notes.data, "Missing"));
}

TEST(content_decides_whatever_the_name)
{
    tree_begin(__func__);
    samples_put(GZIP, NAMES("d/part-1.TFRecord", "d/part-2.TFRecord", "d/notes.txt", "d/a.jpg"));
    for (int i = 0; i < 300; i++) {
        char name[] = {'d', '/', (char)('a' + i / 26), (char)('a' + i % 26), '\0'};
        texts_put("\1 other", NAMES(name));
    }
    samples_put(PLAIN, NAMES("d/hx"));
    assert_int_equal(FIND("d"), 5);
    assert_int_equal(tree.dataset->container.kind, FORMAT_TFRECORD);
    assert_int_equal(tree.dataset->container.compression, COMPRESSION_GZIP);
    assert_noted("Ignored 299 files of no known format");
}

TEST(a_damaged_shard_stays_in_the_dataset)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/s1", "d/s2"));
    texts_put("\1 rubbish", NAMES("d/s0", "d/lone.tfrecord"));
    Text bytes = tree_sample(PLAIN);
    bytes.data[0] ^= 1;
    bytes_put("d/odd name", bytes.data, bytes.length);
    text_free(&bytes);
    assert_int_equal(FIND("d"), 5);
}

TEST(a_named_file_is_read_or_refused)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("train-0", "val-0", ".hidden"));
    samples_put(TAR, NAMES("a.tar"));
    texts_put("\1 rubbish", NAMES("rubbish", "train-0.idx"));
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_int_equal(FIND("train-0", "val-0", ".hidden", "rubbish"), 4);
    assert_refused(FIND("train-0", "a.tar"), "a.tar: its format is webdataset");
    assert_refused(FIND("train-0", "train-0.idx"), "train-0.idx: an index");
    assert_refused(FIND("rubbish"), "--loose-files");
    assert_refused(FIND("pipe"), "pipe: a pipe");
}

TEST(patterns_expand_unless_the_path_exists)
{
    tree_begin(__func__);
    samples_put(TAR, NAMES("d[1]/s-08.tar", "d[1]/s-09.tar", "d[1]/s-10.tar", "d[1]/s-{08,09}.tar",
                           "d1/s-08.tar"));
    texts_put("sum", NAMES("d[1]/s-08.tar.md5"));
    assert_int_equal(FIND("d[1]/s-{08..10}.tar"), 3);
    assert_int_equal(FIND("d[1]/s-0*"), 2);
    assert_int_equal(FIND("d[1]/s-{08,09}.tar"), 1);
    assert_int_equal(FIND("d[1]"), 4);
    assert_int_equal(FIND("{d1,d[1]}"), 5);
    assert_refused(FIND("d[1]/s-{08..11}.tar"), "s-11.tar: no such file");
    assert_refused(FIND("d1/*.tgz"), "no file or folder matches");
}

TEST(links_are_followed_but_nothing_is_read_twice)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("d/real/s0", "away/s1", "beside/s9"));
    static const char *const links[][2] = {
        {"real", "d/alias"},    {"../away", "d/more"}, {"..", "d/up"},       {"real/s0", "d/again"},
        {"gone", "d/dangling"}, {"self", "d/self"},    {"../d", "away/back"}};
    for (size_t i = 0; i < COUNT_OF(links); i++)
        assert_int_equal(symlink(links[i][0], links[i][1]), 0);
    assert_int_equal(link("d/real/s0", "d/real/s7"), 0);
    assert_int_equal(FIND("d"), 2);
    assert_shard(0, "d/more/s1");
    assert_shard(1, "d/real/s0");
    assert_noted("Ignored 2 symbolic links that lead nowhere");
    assert_noted("Ignored 5 further names");
    assert_int_equal(FIND("d", "./d", "d/real/s0"), 2);
    assert_refused(FIND("d/dangling"), "leads nowhere");
}

TEST(a_path_with_nothing_to_read_says_why)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("good/s0"));
    texts_put("\1", NAMES("other/a.npz"));
    texts_put("", NAMES("void/a.tfrecord"));
    assert_int_equal(mkdir("empty", 0700), 0);
    assert_refused(FIND("absent/deeper"), "absent/deeper: no such file or folder");
    assert_refused(FIND("empty"), "empty: the folder is empty");
    assert_refused(FIND("good", "empty"), "empty: holds no data");
    assert_refused(FIND("other"), "--loose-files");
    assert_refused(FIND("void"), "every file is empty");
}

TEST(a_gap_in_a_series_is_noted_across_folders)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("a/s-000-of-003", "b/s-002-of-003", "c/s-001-of-003"));
    assert_int_equal(FIND("a", "b"), 2);
    assert_noted("Missing 1 of a series of 3 shards, first s-001-of-003.");
    assert_int_equal(FIND("a", "b", "c"), 3);
    assert_int_equal(tree.notes.length, 0);
    assert_int_equal(FIND("a/s-000-of-003"), 1);
    assert_int_equal(tree.notes.length, 0);
}

TEST(shards_are_sorted_by_path_and_fingerprinted_by_name_and_size)
{
    tree_begin(__func__);
    samples_put(PLAIN, NAMES("a/z", "a/m/s", "a/m.x", "a/b", "b/z", "b/s", "b/m.x", "b/b"));
    assert_int_equal(FIND("a"), 4);
    assert_shard(1, "a/m.x");
    assert_shard(2, "a/m/s");
    assert_int_equal(dataset_device_count(tree.dataset), 1);
    uint64_t fingerprint = dataset_fingerprint(tree.dataset);
    assert_int_equal(FIND("b"), 4);
    assert_int_equal(dataset_fingerprint(tree.dataset), fingerprint);
    assert_int_equal(truncate("b/z", 2908), 0);
    assert_int_equal(FIND("b"), 4);
    assert_int_not_equal(dataset_fingerprint(tree.dataset), fingerprint);
}

TEST(a_few_descriptors_are_enough)
{
    tree_begin(__func__);
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "d/%d/s", i);
        samples_put(GZIP, NAMES(name));
    }
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &(struct rlimit){12, usual.rlim_max}), 0);
    uint32_t found = FIND("d");
    assert_int_equal(setrlimit(RLIMIT_NOFILE, &usual), 0);
    assert_int_equal(found, 100);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(clutter_changes_no_count_and_is_reported),
        cmocka_unit_test(content_decides_whatever_the_name),
        cmocka_unit_test(a_damaged_shard_stays_in_the_dataset),
        cmocka_unit_test(a_named_file_is_read_or_refused),
        cmocka_unit_test(patterns_expand_unless_the_path_exists),
        cmocka_unit_test(links_are_followed_but_nothing_is_read_twice),
        cmocka_unit_test(a_path_with_nothing_to_read_says_why),
        cmocka_unit_test(a_gap_in_a_series_is_noted_across_folders),
        cmocka_unit_test(shards_are_sorted_by_path_and_fingerprinted_by_name_and_size),
        cmocka_unit_test(a_few_descriptors_are_enough),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
