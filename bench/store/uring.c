#include "store/request_list.h"

#include "base/array.h"
#include "base/cause.h"
#include "base/clock.h"

#include <errno.h>
#include <fcntl.h>
#include <liburing.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    RING_ENTRIES_MOST = 16384,
    DIRECT_GROUP = 4, /* a device sees none of a submit's reads until the last is prepared */
};

typedef struct {
    struct io_uring ring;
    bool remote;
    bool reads_wait;
    bool direct;
    RequestList waiting; /* not yet in the ring */
    unsigned room;       /* in the ring, for more requests */
    int wake_descriptor;
    bool wake_armed; /* a read of the descriptor is in the ring */
    bool woken;      /* reap saw that read complete */
    uint64_t wake_count;
    uint64_t looked_ns; /* when the completions were last looked at, or waited for */
    int failure;        /* 0, or why the ring takes no more requests */
} Uring;

static bool refusal_explain(int number, Error *error)
{
    if (number == EPERM)
        return error_set(error, ERROR_DATA,
                         "io_uring is forbidden here (EPERM), by a seccomp profile such as "
                         "Docker's or by the sysctl kernel.io_uring_disabled");
    if (number == ENOSYS)
        return error_set(error, ERROR_DATA,
                         "io_uring is missing from this kernel, or hidden by a sandbox (ENOSYS)");
    return error_system(error, number, "io_uring cannot be set up");
}

static bool kernel_workers_configure(Uring *uring, const struct io_uring_params *parameters,
                                     Error *error)
{
    if (!(parameters->features & IORING_FEAT_NATIVE_WORKERS))
        return error_set(error, ERROR_DATA,
                         "io_uring before Linux 5.12 hides its workers' CPU time and reads");

    /* Remote reads each take a kernel worker, and the default of four per CPU would silently cap
     * the queue depth. */
    unsigned most[2] = {uring->room, uring->room};
    if (io_uring_register_iowq_max_workers(&uring->ring, most) < 0 && uring->remote)
        return error_set(error, ERROR_DATA,
                         "io_uring before Linux 5.15 caps the queue depth on this filesystem");

    cpu_set_t allowed;
    if (sched_getaffinity(0, sizeof allowed, &allowed) == 0)
        io_uring_register_iowq_aff(&uring->ring, sizeof allowed, &allowed);
    return true;
}

static void uring_destroy(void *engine)
{
    Uring *uring = engine;
    if (uring->wake_armed) { /* the kernel must be done with wake_count before it is freed */
        struct io_uring_cqe *completion;
        eventfd_write(uring->wake_descriptor, 1);
        io_uring_wait_cqe(&uring->ring, &completion);
    }
    io_uring_queue_exit(&uring->ring);
    if (uring->wake_descriptor >= 0)
        close(uring->wake_descriptor);
    free(uring);
}

static void *uring_create(const IoSettings *settings, Error *error)
{
    Uring *uring = calloc(1, sizeof *uring);
    if (!uring) {
        error_no_memory(error);
        return NULL;
    }
    uring->remote = settings->remote;
    uring->reads_wait = settings->reads_wait;
    uring->direct = settings->direct;
    uring->room = MIN(settings->capacity, RING_ENTRIES_MOST - 1);
    struct io_uring_params parameters = {0};
    int status = io_uring_queue_init_params(uring->room + 1, &uring->ring, &parameters);
    if (status < 0) {
        refusal_explain(-status, error);
        free(uring);
        return NULL;
    }
    uring->wake_descriptor = eventfd(0, EFD_CLOEXEC);
    if (uring->wake_descriptor < 0 ? refusal_explain(errno, error)
                                   : kernel_workers_configure(uring, &parameters, error))
        return uring;
    uring_destroy(uring);
    return NULL;
}

static void uring_submit(void *engine, IoRequest *request)
{
    request_list_append(&((Uring *)engine)->waiting, request);
}

static void entry_prepare(const Uring *uring, struct io_uring_sqe *entry, IoRequest *request)
{
    switch (request->kind) {
    case IO_OPEN:
        io_uring_prep_openat(entry, AT_FDCWD, request->path, request->open_flags, 0);
        /* Otherwise the kernel makes the round trip inside submit, one open at a time. */
        if (uring->remote)
            io_uring_sqe_set_flags(entry, IOSQE_ASYNC);
        break;
    case IO_READ:
        io_uring_prep_read(entry, request->descriptor, request->buffer, (unsigned)request->size,
                           request->offset);
        /* Only where it must be, since the kernel's workers take reads out of order. */
        if (uring->reads_wait)
            io_uring_sqe_set_flags(entry, IOSQE_ASYNC);
        break;
    case IO_CLOSE:
        io_uring_prep_close(entry, request->descriptor);
        break;
    }
    io_uring_sqe_set_data(entry, request);
}

static void ring_fill(Uring *uring)
{
    for (struct io_uring_sqe *entry;
         uring->waiting.first && uring->room > 0 && (entry = io_uring_get_sqe(&uring->ring));) {
        entry_prepare(uring, entry, uring->waiting.first);
        uring->waiting.first = uring->waiting.first->next;
        uring->room--;
        /* A failure here comes again with the caller's submit. */
        if (uring->direct && uring->waiting.first &&
            io_uring_sq_ready(&uring->ring) == DIRECT_GROUP)
            io_uring_submit(&uring->ring);
    }
}

/* What the kernel cannot take for now stays in the ring, and goes with the next call. Any other
 * failure lasts, so the requests that the kernel has not seen are taken back. */
static void entering_check(Uring *uring, int status)
{
    if (status >= 0 || status == -EAGAIN || status == -EBUSY || status == -EINTR)
        return;
    char buffer[128];
    uring->failure =
        cause_name(false, "the kernel refused io_uring_enter (%s); try --engine threads",
                   strerror_r(-status, buffer, sizeof buffer));
    const struct io_uring_sq *entries = &uring->ring.sq;
    for (unsigned left = io_uring_sq_ready(&uring->ring); left > 0; left--) {
        uintptr_t data = entries->sqes[(entries->sqe_tail - left) & *entries->kring_mask].user_data;
        if (data) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
            request_list_append(&uring->waiting, (IoRequest *)data);
        else
            uring->wake_armed = false;
    }
}

static void completions_take(Uring *uring, uint64_t completed_ns, RequestList *done)
{
    for (struct io_uring_cqe *completion; io_uring_peek_cqe(&uring->ring, &completion) == 0;) {
        IoRequest *request = io_uring_cqe_get_data(completion);
        if (request) {
            request->result = completion->res;
            request->completed_ns = completed_ns;
            request_list_append(done, request);
            uring->room++;
        } else {
            uring->wake_armed = false;
            uring->woken = true;
        }
        io_uring_cqe_seen(&uring->ring, completion);
    }
}

static IoRequest *uring_reap(void *engine)
{
    Uring *uring = engine;
    RequestList done = {0};
    /* The kernel does not say when a request completed. Halfway since the last look is right on
     * average, where the present would add a busy reader's time to the storage's latency. */
    uint64_t now_ns = clock_now_ns();
    completions_take(uring, uring->looked_ns + (now_ns - uring->looked_ns) / 2, &done);
    if (!uring->failure)
        ring_fill(uring);
    if (!uring->failure && io_uring_sq_ready(&uring->ring) > 0) {
        entering_check(uring, io_uring_submit(&uring->ring));
        now_ns = clock_now_ns();
        completions_take(uring, now_ns, &done);
    }
    uring->looked_ns = now_ns;
    for (IoRequest *request; uring->failure && (request = uring->waiting.first);) {
        uring->waiting.first = request->next;
        request->result = -uring->failure;
        request->completed_ns = now_ns;
        request_list_append(&done, request);
    }
    return done.first;
}

static void uring_wait(void *engine)
{
    Uring *uring = engine;
    if (uring->woken) {
        uring->woken = false;
        return;
    }
    if (uring->failure) { /* what the kernel has still completes, but cannot be waited for */
        clock_sleep_until(clock_now_ns() + NS_PER_MS);
        return;
    }
    struct io_uring_sqe *entry = uring->wake_armed ? NULL : io_uring_get_sqe(&uring->ring);
    if (entry) {
        io_uring_prep_read(entry, uring->wake_descriptor, &uring->wake_count,
                           sizeof uring->wake_count, 0);
        io_uring_sqe_set_data(entry, NULL);
        uring->wake_armed = true;
    }
    entering_check(uring, io_uring_submit_and_wait(&uring->ring, 1));
    uring->looked_ns = clock_now_ns();

    /* A wake that ended this wait must not end the next one too. */
    struct io_uring_cqe *completion;
    if (io_uring_peek_cqe(&uring->ring, &completion) == 0 && !io_uring_cqe_get_data(completion)) {
        uring->wake_armed = false;
        io_uring_cqe_seen(&uring->ring, completion);
    }
}

static void uring_wake(void *engine)
{
    eventfd_write(((Uring *)engine)->wake_descriptor, 1);
}

const IoEngine io_engine_uring = {
    "uring", uring_create, uring_destroy, uring_submit, uring_reap, uring_wait, uring_wake,
};

const char *io_uring_library_version(void)
{
    return URING_VERSION;
}
