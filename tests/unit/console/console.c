#include "unit.h"

#include "console/console.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

enum { NO_TERMINAL = 0 };

/* ENDS are as from pipe(): one to read and one to write. */
static void terminal_open(int ends[2], unsigned short columns)
{
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY);
    assert_true(ends[0] >= 0 && unlockpt(ends[0]) == 0);
    ends[1] = open(ptsname(ends[0]), O_RDWR | O_NOCTTY);
    struct termios raw = {0};
    assert_int_equal(tcgetattr(ends[1], &raw), 0);
    cfmakeraw(&raw);
    assert_int_equal(tcsetattr(ends[1], TCSANOW, &raw), 0);
    assert_int_equal(ioctl(ends[1], TIOCSWINSZ, &(struct winsize){.ws_col = columns}), 0);
}

/* Runs PRINT in a process of its own, since the console remembers what it has shown. */
static void assert_shows(void (*print)(void), unsigned short columns, const char *wanted)
{
    int ends[2];
    if (columns == NO_TERMINAL)
        assert_int_equal(pipe(ends), 0);
    else
        terminal_open(ends, columns);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDERR_FILENO);
        setenv("TERM", "xterm", 1);
        unsetenv("NO_COLOR");
        print();
        _exit(0);
    }
    close(ends[1]);
    char shown[1024] = {0};
    size_t length = 0;
    for (ssize_t size; (size = read(ends[0], shown + length, sizeof shown - 1 - length)) > 0;)
        length += (size_t)size;
    close(ends[0]);
    assert_int_equal(waitpid(child, NULL, 0), child);
    assert_string_equal(shown, wanted);
}

static void styles_print(void)
{
    console_print(stderr, STYLE_GOOD, "a");
    setenv("NO_COLOR", "1", 1);
    console_line(stderr, STYLE_BAD, "b");
}

TEST(colour_needs_a_terminal_and_no_objection)
{
    assert_shows(styles_print, 80, "\033[32ma\033[0mb\n");
    assert_shows(styles_print, NO_TERMINAL, "ab\n");
}

static void controls_print(void)
{
    console_line(stderr, STYLE_PLAIN, "%s", "a\033[2J");
    console_field(stderr, "b\r", "%s", "c\n");
    console_error(&(Error){ERROR_DATA, "%s\a"});
}

TEST(control_characters_stay_text)
{
    assert_shows(controls_print, NO_TERMINAL,
                 "a\\x1b[2J\n  b\\x0d           c\\x0a\nfeedbench: %s\\x07\n");
}

static void sentence_print(void)
{
    console_wrap(stderr, STYLE_PLAIN, 2, "ééééééééé %029d and %045d end", 1, 2);
}

TEST(lines_fold_between_words_and_only_on_a_terminal)
{
    assert_shows(sentence_print, 42,
                 "ééééééééé 00000000000000000000000000001\n  and\n"
                 "  000000000000000000000000000000000000000000002\n  end\n");
    assert_shows(sentence_print, NO_TERMINAL,
                 "ééééééééé 00000000000000000000000000001 and "
                 "000000000000000000000000000000000000000000002 end\n");
}

static void progress_print(void)
{
    console_progress("0123456789");
    console_note("done");
}

TEST(progress_fits_the_terminal_and_gives_way)
{
    assert_shows(progress_print, 8, "\r0123456\033[K\r\033[Kdone\n");
    assert_shows(progress_print, NO_TERMINAL, "done\n");
}

static void quiet_print(void)
{
    console_set_quiet(true);
    progress_print();
    console_warn("slow");
}

TEST(quiet_keeps_only_warnings)
{
    assert_shows(quiet_print, 80, "\033[33mwarning: \033[0mslow\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(colour_needs_a_terminal_and_no_objection),
        cmocka_unit_test(control_characters_stay_text),
        cmocka_unit_test(lines_fold_between_words_and_only_on_a_terminal),
        cmocka_unit_test(progress_fits_the_terminal_and_gives_way),
        cmocka_unit_test(quiet_keeps_only_warnings),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
