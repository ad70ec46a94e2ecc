#include "base/parallel.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "base/watchdog.h"

#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

typedef struct {
    ParallelTask *task;
    void *context;
    size_t count;
    atomic_size_t next_index;
    atomic_uint next_thread;
    atomic_bool failed;
    Error *error;
} Loop;

static void loop_work(Loop *loop, unsigned thread)
{
    Error error = {0};
    for (size_t index; !loop->failed && (index = loop->next_index++) < loop->count;) {
        if (interrupt_check(&error) && watchdog_check(&error) &&
            loop->task(loop->context, index, thread, &error))
            continue;
        if (!atomic_exchange(&loop->failed, true))
            error_record(loop->error, error.kind, 0, "%s", error.message);
    }
}

static void *loop_thread(void *argument)
{
    Loop *loop = argument;
    loop_work(loop, loop->next_thread++);
    return NULL;
}

bool parallel_for(size_t count, unsigned threads, ParallelTask *task, void *context, Error *error)
{
    Loop loop = {.task = task, .context = context, .count = count, .error = error};
    size_t wanted = MIN(MAX(threads, 1), count);
    pthread_t *pool = calloc(wanted + 1, sizeof *pool);
    size_t started = 0;
    while (pool && started < wanted &&
           thread_start(&pool[started], "parallel", loop_thread, &loop) == 0)
        started++;
    if (started == 0)
        loop_work(&loop, 0);
    bool joined = true;
    for (size_t i = 0; i < started; i++)
        joined &= watchdog_join(pool[i]);
    free(pool);
    return joined ? !loop.failed : error_system(error, ERROR_NUMBER_ABANDONED, "abandoned");
}
