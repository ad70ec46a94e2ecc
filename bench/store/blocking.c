/* Two engines that make each call on their owner's thread, as a loader's worker does. One reads
 * with pread, and the other copies from a mapping. */
#include "store/request_list.h"

#include "base/clock.h"
#include "store/mapping.h"

#include <stdlib.h>

typedef struct {
    bool mapped;
    MappingAdvice advice;
    RequestList waiting;
    pthread_mutex_t mutex;
    pthread_cond_t wake;
    bool woken;
} Caller;

static Caller *caller_create(bool mapped, const IoSettings *settings, Error *error)
{
    Caller *caller = calloc(1, sizeof *caller);
    if (!caller) {
        error_no_memory(error);
        return NULL;
    }
    caller->mapped = mapped;
    caller->advice = settings->advice;
    pthread_mutex_init(&caller->mutex, NULL);
    condition_init(&caller->wake);
    return caller;
}

static void *pread_create(const IoSettings *settings, Error *error)
{
    return caller_create(false, settings, error);
}

static void *mmap_create(const IoSettings *settings, Error *error)
{
    mapping_catch_faults();
    return caller_create(true, settings, error);
}

static void caller_submit(void *engine, IoRequest *request)
{
    request_list_append(&((Caller *)engine)->waiting, request);
}

static int64_t request_call(const Caller *caller, const IoRequest *request)
{
    StoreFile *file = request->file;
    if (request->kind == IO_READ && caller->mapped)
        return mapping_read(file, request->buffer, request->size, request->offset, caller->advice);
    if (request->kind == IO_READ)
        return store_read(file, request->buffer, request->size, request->offset);
    if (request->kind == IO_CLOSE)
        return -store_close(file);
    int failure = store_open(file, request->open_flags);
    return failure ? -failure : file->descriptor < 0 ? 0 : file->descriptor;
}

static IoRequest *caller_reap(void *engine)
{
    Caller *caller = engine;
    IoRequest *done = caller->waiting.first;
    caller->waiting.first = NULL;
    for (IoRequest *request = done; request; request = request->next) {
        request->result = request_call(caller, request);
        request->completed_ns = clock_now_ns();
    }
    return done;
}

static void caller_wait(void *engine)
{
    Caller *caller = engine;
    pthread_mutex_lock(&caller->mutex);
    if (!caller->waiting.first && !caller->woken)
        pthread_cond_wait(&caller->wake, &caller->mutex);
    caller->woken = false;
    pthread_mutex_unlock(&caller->mutex);
}

static void caller_wake(void *engine)
{
    Caller *caller = engine;
    pthread_mutex_lock(&caller->mutex);
    caller->woken = true;
    pthread_mutex_unlock(&caller->mutex);
    pthread_cond_signal(&caller->wake);
}

const IoEngine io_engine_pread = {
    "pread", pread_create, free, caller_submit, caller_reap, caller_wait, caller_wake,
};

const IoEngine io_engine_mmap = {
    "mmap", mmap_create, free, caller_submit, caller_reap, caller_wait, caller_wake,
};
