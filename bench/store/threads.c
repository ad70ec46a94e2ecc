#include "store/request_list.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/thread.h"
#include "store/backend.h"

#include <stdlib.h>

enum { THREADS_MOST = 1024 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t work_added;
    pthread_cond_t work_done;
    RequestList waiting;
    RequestList done;
    unsigned idle_count;
    bool summoned; /* an idle thread is on its way */
    bool woken;
    bool ending;
    unsigned thread_count;
    pthread_t threads[];
} Pool;

/* The queue shows these calls to the watchdog, and marks the file as open or closed. */
static int64_t request_call(const IoRequest *request)
{
    StoreFile file =
        request->file ? *request->file : store_file(request->path ? request->path : "");
    file.descriptor = request->descriptor;
    if (request->kind == IO_READ)
        return file.store->read(&file, request->buffer, request->size, request->offset);
    if (request->kind == IO_CLOSE)
        return -file.store->close(&file, true);
    int failure = file.store->open(&file, request->open_flags);
    return failure ? -failure : MAX(file.descriptor, 0);
}

/* Wakes one thread at a time, and that one wakes the next if requests still wait. So requests that
 * block each get a thread, while a few threads do all those that the cache serves. */
static void thread_summon(Pool *pool)
{
    if (!pool->waiting.first || pool->summoned || pool->idle_count == 0)
        return;
    pool->summoned = true;
    pthread_cond_signal(&pool->work_added);
}

static void *pool_thread(void *argument)
{
    Pool *pool = argument;
    pthread_mutex_lock(&pool->mutex);
    while (!pool->ending) {
        IoRequest *request = pool->waiting.first;
        if (!request) {
            pool->idle_count++;
            pthread_cond_wait(&pool->work_added, &pool->mutex);
            pool->idle_count--;
            pool->summoned = false;
            continue;
        }
        pool->waiting.first = request->next;
        thread_summon(pool);
        pthread_mutex_unlock(&pool->mutex);
        request->result = request_call(request);
        request->completed_ns = clock_now_ns();
        pthread_mutex_lock(&pool->mutex);
        request_list_append(&pool->done, request);
        pthread_cond_signal(&pool->work_done);
    }
    pthread_mutex_unlock(&pool->mutex);
    return NULL;
}

static void pool_destroy(void *engine)
{
    Pool *pool = engine;
    pthread_mutex_lock(&pool->mutex);
    pool->ending = true;
    pthread_cond_broadcast(&pool->work_added);
    pthread_mutex_unlock(&pool->mutex);
    for (unsigned i = 0; i < pool->thread_count; i++)
        pthread_join(pool->threads[i], NULL);
    free(pool);
}

static void *pool_create(const IoSettings *settings, Error *error)
{
    unsigned wanted = MIN(settings->capacity, THREADS_MOST);
    Pool *pool = calloc(1, sizeof *pool + wanted * sizeof *pool->threads);
    if (!pool) {
        error_no_memory(error);
        return NULL;
    }
    pthread_mutex_init(&pool->mutex, NULL);
    condition_init(&pool->work_added);
    condition_init(&pool->work_done);
    int failure = 0;
    while (pool->thread_count < wanted && !failure) {
        failure = thread_start(&pool->threads[pool->thread_count], "io", pool_thread, pool);
        pool->thread_count += !failure;
    }
    if (!failure)
        return pool;
    error_system(error, failure, "cannot start %u threads to read with", wanted);
    error_append(error, "; lower --queue-depth or --interleave");
    pool_destroy(pool);
    return NULL;
}

static void pool_submit(void *engine, IoRequest *request)
{
    Pool *pool = engine;
    pthread_mutex_lock(&pool->mutex);
    request_list_append(&pool->waiting, request);
    pthread_mutex_unlock(&pool->mutex);
}

static IoRequest *pool_reap(void *engine)
{
    Pool *pool = engine;
    pthread_mutex_lock(&pool->mutex);
    thread_summon(pool);
    IoRequest *done = pool->done.first;
    pool->done.first = NULL;
    pthread_mutex_unlock(&pool->mutex);
    return done;
}

static void pool_wait(void *engine)
{
    Pool *pool = engine;
    pthread_mutex_lock(&pool->mutex);
    if (!pool->done.first && !pool->woken)
        pthread_cond_wait(&pool->work_done, &pool->mutex);
    pool->woken = false;
    pthread_mutex_unlock(&pool->mutex);
}

static void pool_wake(void *engine)
{
    Pool *pool = engine;
    pthread_mutex_lock(&pool->mutex);
    pool->woken = true;
    pthread_mutex_unlock(&pool->mutex);
    pthread_cond_signal(&pool->work_done);
}

const IoEngine io_engine_threads = {
    "threads", pool_create, pool_destroy, pool_submit, pool_reap, pool_wait, pool_wake,
};
