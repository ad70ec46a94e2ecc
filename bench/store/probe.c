#include "store/probe.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/thread.h"
#include "store/queue.h"

enum {
    ORDER_ROUNDS = 3,
    ORDER_PAGES = 1 + 4 * ORDER_ROUNDS,
    DISORDER_TIMES_LEAST = 3,
};

/* rclone waits 20 ms for the read that was skipped, and an object store's new request is slower. */
#define DISORDER_LEAST_NS (10 * NS_PER_MS)

/* Reads a page through io_uring, and says whether the submit slept until it was there. */
static bool submit_waits(StoreFile *file, void *page, uint64_t offset)
{
    StoreQueue *queue =
        store_queue_create(&io_engine_uring, &(IoSettings){.capacity = 1}, &(Error){0});
    if (!queue)
        return false;
    IoRequest read = {
        .kind = IO_READ, .file = file, .buffer = page, .size = STORE_ALIGNMENT, .offset = offset};
    store_control(file, STORE_READ_RANDOMLY, 0, 0);
    store_queue_submit(queue, &read);
    uint64_t sleeps = thread_sleeps();
    bool at_once = store_queue_reap(queue) != NULL;
    bool slept = thread_sleeps() > sleeps;
    for (bool done = at_once; !done; done = store_queue_reap(queue) != NULL)
        store_queue_wait(queue);
    store_queue_destroy(queue);
    if (slept || !at_once) /* otherwise it was cached before */
        store_control(file, STORE_DROP_CACHED, offset, STORE_ALIGNMENT);
    return at_once && slept && read.result > 0;
}

/* 0 where it fails. */
static uint64_t page_read_ns(StoreFile *file, void *page, uint64_t *offset)
{
    uint64_t start_ns = clock_now_ns();
    int64_t count = store_read(file, page, STORE_ALIGNMENT, *offset);
    *offset += STORE_ALIGNMENT;
    return count == STORE_ALIGNMENT ? clock_now_ns() - start_ns : 0;
}

/* Every round must agree, so that one slow read is not taken for a habit. */
static bool disorder_costs(StoreFile *file, void *page, uint64_t offset)
{
    uint64_t in_order_ns = page_read_ns(file, page, &offset);
    for (int round = 0; round < ORDER_ROUNDS && in_order_ns > 0; round++) {
        offset += STORE_ALIGNMENT;
        uint64_t skipping_ns = page_read_ns(file, page, &offset);
        if (skipping_ns < DISORDER_LEAST_NS)
            return false;
        for (int i = 0; i < 2; i++) {
            uint64_t next_ns = page_read_ns(file, page, &offset);
            in_order_ns = MIN(in_order_ns, next_ns);
        }
        if (skipping_ns < DISORDER_TIMES_LEAST * in_order_ns)
            return false;
    }
    return in_order_ns > 0;
}

bool probe_file(const char *path, int flags, MountHabits *habits)
{
    StoreStatus status;
    StoreFile file = store_file(path);
    if (store_stat(path, &status) != 0) /* which also caches its name */
        return false;
    uint64_t sleeps = thread_sleeps();
    if (store_open(&file, flags) != 0)
        return false;
    bool waited = thread_sleeps() > sleeps;
    if (waited) {
        _Alignas(STORE_ALIGNMENT) uint8_t page[STORE_ALIGNMENT];
        uint64_t middle = status.bytes / STORE_ALIGNMENT / 2 * STORE_ALIGNMENT;
        habits->opens_wait = true;
        habits->reads_wait |= submit_waits(&file, page, middle);
        if (status.bytes - middle > (ORDER_PAGES + 1) * (uint64_t)STORE_ALIGNMENT &&
            store_control(&file, STORE_SET_DIRECT, 0, true) == 0)
            habits->needs_order |= disorder_costs(&file, page, middle + STORE_ALIGNMENT);
    }
    store_close(&file);
    return waited;
}
