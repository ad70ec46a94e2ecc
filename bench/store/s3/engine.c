/* Ranges of objects, each on a connection of its own. Opening and closing ask nothing. */
#include "store/request_list.h"

#include "base/clock.h"
#include "store/s3/client.h"

#include <assert.h>
#include <errno.h>
#include <stdlib.h>

typedef struct {
    S3Client *client;
    RequestList done;
    Transfer *spare;
    Transfer transfers[];
} Ranges;

static void *ranges_create(const IoSettings *settings, Error *error)
{
    int failure = s3_start();
    Ranges *ranges =
        failure ? NULL : calloc(1, sizeof *ranges + settings->capacity * sizeof(Transfer));
    if (ranges)
        ranges->client = client_create(settings->capacity);
    if (!ranges || !ranges->client) {
        free(ranges);
        error_record(error, ERROR_DATA, failure ? failure : ENOMEM, "cannot read objects");
        return NULL;
    }
    for (unsigned i = 0; i < settings->capacity; i++) {
        ranges->transfers[i].next = ranges->spare;
        ranges->spare = &ranges->transfers[i];
    }
    return ranges;
}

static void ranges_destroy(void *engine)
{
    client_destroy(((Ranges *)engine)->client);
    free(engine);
}

static void request_complete(Ranges *ranges, IoRequest *request, int64_t result)
{
    request->result = result;
    request->completed_ns = clock_now_ns();
    request_list_append(&ranges->done, request);
}

static void ranges_submit(void *engine, IoRequest *request)
{
    Ranges *ranges = engine;
    ObjectName name;
    int failure = request->kind == IO_READ ? object_name_parse(request->path, &name) : 0;
    if (failure || request->kind != IO_READ || request->size == 0) {
        request_complete(ranges, request, -failure);
        return;
    }
    Transfer *transfer = ranges->spare;
    assert(transfer);
    ranges->spare = transfer->next;
    *transfer = (Transfer){.method = "GET",
                           .name = name,
                           .buffer = request->buffer,
                           .size = request->size,
                           .offset = request->offset,
                           .identity = request->file->identity,
                           .context = request};
    client_add(ranges->client, transfer);
}

static IoRequest *ranges_reap(void *engine)
{
    Ranges *ranges = engine;
    for (Transfer *transfer = client_work(ranges->client), *next; transfer; transfer = next) {
        next = transfer->next;
        request_complete(ranges, transfer->context,
                         transfer->failure ? -transfer->failure
                                           : (int64_t)transfer->answer.received);
        answer_free(&transfer->answer);
        transfer->next = ranges->spare;
        ranges->spare = transfer;
    }
    IoRequest *done = ranges->done.first;
    ranges->done.first = NULL;
    return done;
}

static void ranges_wait(void *engine)
{
    const Ranges *ranges = engine;
    if (!ranges->done.first)
        client_wait(ranges->client);
}

static void ranges_wake(void *engine)
{
    client_wake(((Ranges *)engine)->client);
}

const IoEngine io_engine_s3 = {
    "s3", ranges_create, ranges_destroy, ranges_submit, ranges_reap, ranges_wait, ranges_wake,
};
