#include "unit.h"

#include "base/file.h"

#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

static void assert_holds(const char *path, const char *wanted)
{
    Text text = {0};
    assert_true(file_read(path, strlen(wanted), &text, &(Error){0}));
    assert_string_equal(text_string(&text), wanted);
    text_free(&text);
}

static void assert_read_fails(const char *path, const char *cause)
{
    Text text = {0};
    Error error = {0};
    assert_false(file_read(path, 65536, &text, &error));
    assert_contains(error.message, path);
    assert_contains(error.message, cause);
    text_free(&text);
}

TEST(a_failed_read_names_the_file_and_the_cause)
{
    assert_read_fails(scratch_path("absent"), "ENOENT");
    assert_read_fails("tests", "Is a directory");
    assert_read_fails("/dev/zero", "larger than the limit of 64 KiB");
}

TEST(replacing_keeps_a_link_and_the_permissions)
{
    const char *target = scratch_write("private", "old", 3);
    const char *link = scratch_path("link");
    assert_int_equal(chmod(target, 0600), 0);
    assert_int_equal(symlink(target, link), 0);
    assert_true(file_replace(link, "newer", 5, &(Error){0}));
    assert_holds(target, "newer");
    struct stat status;
    assert_int_equal(stat(target, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);
}

TEST(a_failed_replacement_leaves_the_old_file_and_nothing_else)
{
    const char *path = scratch_write("full/result", "old", 3);
    struct rlimit usual;
    assert_int_equal(getrlimit(RLIMIT_FSIZE, &usual), 0);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){4, usual.rlim_max});
    Error error = {0};
    bool replaced = file_replace(path, "too long", 8, &error);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(replaced);
    assert_contains(error.message, path);
    assert_holds(path, "old");
    glob_t hidden;
    assert_int_equal(glob(scratch_path("full/.[!.]*"), 0, NULL, &hidden), GLOB_NOMATCH);
}

TEST(a_pipe_is_written_to_and_not_replaced)
{
    const char *path = scratch_path("pipe");
    assert_int_equal(mkfifo(path, 0600), 0);
    int reader = open(path, O_RDONLY | O_NONBLOCK);
    assert_true(file_replace(path, "hello", 5, &(Error){0}));
    char received[8];
    assert_int_equal(read(reader, received, sizeof received), 5);
    close(reader);
}

TEST(folders_are_made_with_their_parents)
{
    assert_true(folder_create(scratch_path("a//b/c/"), &(Error){0}));
    assert_true(folder_create(scratch_path("a/b"), &(Error){0}));
    assert_int_equal(access(scratch_path("a/b/c/."), F_OK), 0);
    assert_false(folder_create("", &(Error){0}));
}

TEST(a_file_or_a_broken_link_is_no_folder)
{
    Error error = {0};
    assert_false(folder_create(scratch_write("plain", "", 0), &error));
    assert_contains(error.message, "not a folder");
    assert_int_equal(symlink("unmounted", scratch_path("broken")), 0);
    assert_false(folder_create(scratch_path("broken"), &(Error){0}));
}

TEST(paths_split_at_the_last_slash)
{
    const char *cases[][3] = {{"a/b/c", "a/b", "c"}, {"/a", "/", "a"}, {"a", ".", "a"}};
    for (size_t i = 0; i < 3; i++) {
        char *folder = path_folder(cases[i][0]);
        assert_string_equal(folder, cases[i][1]);
        assert_string_equal(path_name(cases[i][0]), cases[i][2]);
        free(folder);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_failed_read_names_the_file_and_the_cause),
        cmocka_unit_test(replacing_keeps_a_link_and_the_permissions),
        cmocka_unit_test(a_failed_replacement_leaves_the_old_file_and_nothing_else),
        cmocka_unit_test(a_pipe_is_written_to_and_not_replaced),
        cmocka_unit_test(folders_are_made_with_their_parents),
        cmocka_unit_test(a_file_or_a_broken_link_is_no_folder),
        cmocka_unit_test(paths_split_at_the_last_slash),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
