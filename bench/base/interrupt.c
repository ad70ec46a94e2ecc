#include "base/interrupt.h"

#include "base/clock.h"
#include "base/thread.h"

#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <unistd.h>

/* Launchers and `timeout` signal both a process and its group, which is one request, not two. */
#define REPEAT_IGNORED_NS (250 * NS_PER_MS)

static sigset_t watched;
static atomic_int noted_signal;
static atomic_int deferrals;

static void *signals_take(void *unused)
{
    (void)unused;
    uint64_t noted_ns = 0;
    for (int number; sigwait(&watched, &number) == 0;) {
        if (noted_signal && clock_now_ns() - noted_ns < REPEAT_IGNORED_NS)
            continue;
        if (deferrals == 0 || noted_signal)
            _exit(ERROR_INTERRUPTED + number);
        noted_ns = clock_now_ns();
        noted_signal = number;
    }
    return NULL;
}

void interrupt_install(void)
{
    sigemptyset(&watched);
    sigaddset(&watched, SIGINT);
    sigaddset(&watched, SIGTERM);
    struct sigaction hangup; /* nohup's wish is kept */
    if (sigaction(SIGHUP, NULL, &hangup) == 0 && hangup.sa_handler != SIG_IGN)
        sigaddset(&watched, SIGHUP);
    signal(SIGXFSZ, SIG_IGN); /* a file size limit is then a write error with a message */

    sigset_t continued; /* pause_total_ns takes it */
    sigemptyset(&continued);
    sigaddset(&continued, SIGCONT);
    pthread_sigmask(SIG_BLOCK, &continued, NULL);

    pthread_t thread;
    pthread_sigmask(SIG_BLOCK, &watched, NULL);
    if (thread_start(&thread, "signals", signals_take, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_UNBLOCK, &watched, NULL);
}

void interrupt_defer(void)
{
    deferrals++;
}

void interrupt_resume(void)
{
    deferrals--;
}

int interrupt_signal(void)
{
    return noted_signal;
}

bool interrupt_check(Error *error)
{
    return noted_signal == 0 || error_set(error, ERROR_INTERRUPTED, "interrupted");
}
