/* Monotonic time and CPU time, in nanoseconds. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>

#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

uint64_t clock_now_ns(void);
uint64_t clock_thread_cpu_ns(void);
uint64_t clock_process_cpu_ns(void);
void clock_sleep_until(uint64_t deadline_ns);

static inline double clock_seconds(uint64_t ns)
{
    return (double)ns / 1e9;
}

/* A condition variable whose deadlines are those of clock_now_ns. */
void condition_init(pthread_cond_t *condition);

/* False once the deadline has passed. */
bool condition_wait_until(pthread_cond_t *condition, pthread_mutex_t *mutex, uint64_t deadline_ns);
