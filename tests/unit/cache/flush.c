#include "unit.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "cache/cache.h"

#include <fcntl.h>
#include <signal.h>
#include <unistd.h>

TEST(the_command_s_output_goes_to_standard_error)
{
    const char *path = scratch_path("stderr");
    int file = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    int saved = dup(STDERR_FILENO);
    dup2(file, STDERR_FILENO);
    Error error = {0};
    bool done = cache_flush_command("echo flushed; cat", &error);
    dup2(saved, STDERR_FILENO);
    close(saved);
    close(file);
    assert_true(done);
    Text text = {0};
    assert_true(file_read(path, 100, &text, &error));
    assert_string_equal(text_string(&text), "flushed\n");
    text_free(&text);
}

TEST(a_failure_names_the_command_and_its_status)
{
    signal(SIGCHLD, SIG_IGN);
    Error error = {0};
    assert_false(cache_flush_command("exit 3", &error));
    assert_int_equal(error.kind, ERROR_DATA);
    assert_contains(error.message, "'exit 3' failed with status 3");
}

TEST(the_command_gets_the_signals_that_we_block_or_ignore)
{
    Error blocked = {0};
    assert_false(cache_flush_command("kill -TERM $$", &blocked));
    assert_contains(blocked.message, "ended by signal 15");
    Error ignored = {0};
    assert_false(cache_flush_command("ulimit -c 0; kill -XFSZ $$", &ignored));
    assert_contains(ignored.message, "ended by signal");
}

/* It comes last, since a noted signal stays noted. */
TEST(a_signal_stops_even_a_command_that_ignores_it)
{
    Error error = {0};
    assert_false(cache_flush_command("trap '' TERM; kill -TERM $PPID; exec sleep 1000", &error));
    assert_int_equal(error.kind, ERROR_INTERRUPTED);
}

int main(void)
{
    interrupt_install();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_command_s_output_goes_to_standard_error),
        cmocka_unit_test(a_failure_names_the_command_and_its_status),
        cmocka_unit_test(the_command_gets_the_signals_that_we_block_or_ignore),
        cmocka_unit_test(a_signal_stops_even_a_command_that_ignores_it),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
