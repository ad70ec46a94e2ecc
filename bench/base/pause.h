/* Times when the whole process stood still: Ctrl-Z, a scheduler's suspension, a frozen container.
 */
#pragma once

#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Whoever measures asks this often, since a pause shows as a longer gap between two calls. */
#define PAUSE_POLL_NS (100 * NS_PER_MS)

/* All pauses so far. Any thread may ask, and the first to do so after a pause already sees it. Only
 * the difference of two answers means anything, and only if it was polled between them. */
uint64_t pause_total_ns(void);

/* A thread that does the asking, for work whose own threads all wait in long calls. */
typedef struct {
    pthread_t thread;
    bool started;
    atomic_bool over;
    uint64_t before_ns;
} PauseWatch;

void pause_watch_start(PauseWatch *watch);
uint64_t pause_watch_stop(PauseWatch *watch); /* gives the pauses since the start */
