/* The one way to start a thread, and what a thread can learn of itself. */
#pragma once

#include <pthread.h>
#include <stdint.h>

/* Returns 0 or an errno value. NAME shows in top, and has at most 15 bytes. The stack's size is our
 * own choice: `ulimit -s` may be too small to run on, or too large for a thousand threads. */
int thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument);

/* How often this thread has waited for something. Losing its CPU to another does not count. */
uint64_t thread_sleeps(void);

/* How long one thread has been ready to run while others had the CPUs. It is opened on that thread,
 * and stays at 0 where the kernel does not say. */
typedef struct {
    int descriptor;
} RunDelay;

RunDelay run_delay_open(void);
uint64_t run_delay_ns(RunDelay delay);
void run_delay_close(RunDelay delay);
