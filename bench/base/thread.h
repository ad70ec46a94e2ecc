/* The one way to start a thread. */
#pragma once

#include <pthread.h>

/* Returns 0 or an errno value. NAME shows in top, and has at most 15 bytes. The stack's size is our
 * own choice: `ulimit -s` may be too small to run on, or too large for a thousand threads. */
int thread_start(pthread_t *thread, const char *name, void *(*body)(void *), void *argument);
