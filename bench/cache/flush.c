/* The user's own command for flushing a server's cache. */
#include "cache/cache.h"

#include "base/child.h"
#include "base/clock.h"
#include "base/interrupt.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define POLL_NS (5 * NS_PER_MS)
#define GRACE_NS NS_PER_SECOND

static bool terminal_is_ours(void)
{
    int terminal = open("/dev/tty", O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (terminal < 0)
        return false;
    bool ours = tcgetpgrp(terminal) == getpgrp();
    close(terminal);
    return ours;
}

/* Passes a signal on to TARGET, and kills it if that is not enough. Returns 0 or an errno value. */
static int shell_wait(pid_t child, pid_t target, int *status)
{
    uint64_t kill_ns = 0;
    for (;;) {
        pid_t ended = waitpid(child, status, WNOHANG);
        if (ended != 0)
            return ended < 0 ? errno : 0;
        if (interrupt_signal() && kill_ns == 0) {
            kill(target, interrupt_signal());
            kill_ns = clock_now_ns() + GRACE_NS;
        } else if (kill_ns != 0 && clock_now_ns() > kill_ns) {
            kill(target, SIGKILL);
        }
        clock_sleep_until(clock_now_ns() + POLL_NS);
    }
}

bool cache_flush_command(const char *command, Error *error)
{
    if (!interrupt_check(error))
        return false;
    /* A group of its own lets a signal reach all that the shell started. On a terminal it stays
     * in ours, where Ctrl-C does that, so that ssh or sudo can ask for a password. */
    bool own_group = !terminal_is_ours();
    interrupt_defer();
    Child shell = {.arguments = (const char *const[]){"/bin/sh", "-c", command, NULL},
                   .group = own_group ? CHILD_OWN_GROUP : CHILD_OUR_GROUP};
    pid_t child = 0;
    int status = 0;
    int failure = child_spawn(&shell, &child);
    if (!failure)
        failure = shell_wait(child, own_group ? -child : child, &status);
    interrupt_resume();

    if (!interrupt_check(error))
        return false;
    if (failure)
        return error_system(error, failure, "cannot run the flush command '%s'", command);
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_DATA, "the flush command '%s' was ended by signal %d (%s)",
                         command, WTERMSIG(status), strsignal(WTERMSIG(status)));
    return WEXITSTATUS(status) == 0 ||
           error_set(error, ERROR_DATA,
                     "the flush command '%s' failed with status %d, so the server's cache may "
                     "still hold the dataset; try the command in a shell",
                     command, WEXITSTATUS(status));
}
