#include "store/queue.h"

#include "base/watchdog.h"

#include <assert.h>
#include <stdlib.h>

struct StoreQueue {
    const IoEngine *engine;
    void *state;
    IoRequest *oldest; /* of those in flight */
    IoRequest *newest;
    WatchSlot slot;
};

StoreQueue *store_queue_create(const IoEngine *engine, const IoSettings *settings, Error *error)
{
    StoreQueue *queue = calloc(1, sizeof *queue);
    if (!queue) {
        error_no_memory(error);
        return NULL;
    }
    queue->engine = engine;
    queue->state = engine->create(settings, error);
    if (!queue->state) {
        free(queue);
        return NULL;
    }
    watchdog_add_slot(&queue->slot);
    return queue;
}

void store_queue_destroy(StoreQueue *queue)
{
    if (!queue)
        return;
    assert(!queue->oldest);
    watchdog_remove_slot(&queue->slot);
    queue->engine->destroy(queue->state);
    free(queue);
}

static void oldest_show(StoreQueue *queue)
{
    static const char *const actions[] = {
        [IO_OPEN] = "opening it", [IO_READ] = "the read", [IO_CLOSE] = "closing it"};
    const IoRequest *request = queue->oldest;
    WatchedCall call = {0};
    if (request)
        call = (WatchedCall){actions[request->kind], request->file->path,
                             request->kind == IO_READ ? request->offset : WATCHDOG_NO_OFFSET,
                             request->watched_ns};
    watchdog_show(&queue->slot, &call);
}

void store_queue_submit(StoreQueue *queue, IoRequest *request)
{
    assert(request->file->is_open == (request->kind != IO_OPEN));
    request->path = request->file->path;
    request->descriptor = request->file->descriptor;
    request->watched_ns = watchdog_now_ns();
    request->older = queue->newest;
    request->newer = NULL;
    *(queue->newest ? &queue->newest->newer : &queue->oldest) = request;
    queue->newest = request;
    if (queue->oldest == request)
        oldest_show(queue);
    queue->engine->submit(queue->state, request);
}

static void request_finish(StoreQueue *queue, IoRequest *request)
{
    *(request->older ? &request->older->newer : &queue->oldest) = request->newer;
    *(request->newer ? &request->newer->older : &queue->newest) = request->older;
    if (request->kind == IO_READ)
        return;
    StoreFile *file = request->file;
    file->is_open = request->kind == IO_OPEN && request->result >= 0;
    file->descriptor =
        file->is_open && store_abilities(file->path)->page_cache ? (int)request->result : -1;
}

IoRequest *store_queue_reap(StoreQueue *queue)
{
    const IoRequest *oldest = queue->oldest;
    IoRequest *done = queue->engine->reap(queue->state);
    for (IoRequest *request = done; request; request = request->next)
        request_finish(queue, request);
    if (queue->oldest != oldest)
        oldest_show(queue);
    return done;
}

void store_queue_wait(StoreQueue *queue)
{
    queue->engine->wait(queue->state);
}

void store_queue_wake(StoreQueue *queue)
{
    queue->engine->wake(queue->state);
}
