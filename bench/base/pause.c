#include "base/pause.h"

#include "base/clock.h"
#include "base/thread.h"

#include <signal.h>
#include <time.h>

#define STOP_LEAST_NS (2 * PAUSE_POLL_NS)
#define FREEZE_LEAST_NS NS_PER_SECOND

/* interrupt_install blocks the signal, so it waits here. */
static bool continued(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCONT);
    return sigtimedwait(&signals, NULL, &(struct timespec){0}) == SIGCONT;
}

uint64_t pause_total_ns(void)
{
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static uint64_t polled_ns, polled_cpu_ns, total_ns;
    pthread_mutex_lock(&mutex);
    uint64_t gap_ns = clock_now_ns() - polled_ns;
    if (gap_ns >= PAUSE_POLL_NS / 2) {
        uint64_t cpu_ns = clock_process_cpu_ns();
        /* A freezer sends no signal. A gap in which other threads ran is only a crowded CPU. */
        bool paused = continued()
                          ? gap_ns >= STOP_LEAST_NS
                          : gap_ns >= FREEZE_LEAST_NS && cpu_ns - polled_cpu_ns < gap_ns / 4;
        total_ns += paused && polled_ns ? gap_ns - PAUSE_POLL_NS / 2 : 0;
        polled_ns += gap_ns;
        polled_cpu_ns = cpu_ns;
    }
    uint64_t answer_ns = total_ns;
    pthread_mutex_unlock(&mutex);
    return answer_ns;
}

static void *watch_main(void *argument)
{
    const PauseWatch *watch = argument;
    while (!watch->over) {
        clock_sleep_until(clock_now_ns() + PAUSE_POLL_NS / 2);
        pause_total_ns();
    }
    return NULL;
}

void pause_watch_start(PauseWatch *watch)
{
    *watch = (PauseWatch){.before_ns = pause_total_ns()};
    watch->started = thread_start(&watch->thread, "pauses", watch_main, watch) == 0;
}

uint64_t pause_watch_stop(PauseWatch *watch)
{
    watch->over = true;
    if (!watch->started)
        return 0;
    pthread_join(watch->thread, NULL);
    return pause_total_ns() - watch->before_ns;
}
