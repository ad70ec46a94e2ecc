#include "checkpoint/writers.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/interrupt.h"
#include "base/parallel.h"
#include "base/units.h"
#include "base/watchdog.h"
#include "cache/pages.h"
#include "store/save.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

/* One fsync of all that memory holds could outlast --stall-timeout, and could not be interrupted.
 */
#define WRITE_BACK_BYTES (64 * MIB)
/* Nor should one request on slow storage: they begin small, and grow while they are quick. */
#define REQUEST_BYTES_FIRST MIB
#define REQUEST_BYTES_LEAST (64 * KIB)
#define QUICK_REQUEST_NS (250 * NS_PER_MS)
#define SLOW_REQUEST_NS NS_PER_SECOND
#define TURN_POLL_NS (50 * NS_PER_MS)

enum { ZIP_HEADER_BYTES = 64, READERS_EACH = 2 };

/* A file is restored by two threads in turn, so that one checks while the other reads. */
typedef struct {
    CheckpointFile file;
    StoreFile handle;
    pthread_mutex_t mutex;
    pthread_cond_t freed;
    bool taken;
    bool failed;
    uint64_t offset;
    size_t request_bytes;
} Reading;

typedef struct {
    Writers *writers;
    const Checkpoint *checkpoint;
    uint64_t start_ns;
    Route route;
    Reading *readings;
} WritersTask;

bool writers_open(Writers *writers, size_t count, size_t block_bytes, Error *error)
{
    writers->count = count;
    writers->parts = calloc(count + 1, sizeof *writers->parts);
    writers->blocks = aligned_alloc(STORE_ALIGNMENT, MAX(count, 1) * block_bytes);
    return (writers->parts && writers->blocks) || error_no_memory(error);
}

void writers_close(Writers *writers)
{
    free(writers->parts);
    watchdog_free(writers->blocks);
    writers->parts = NULL;
    writers->blocks = NULL;
}

static bool parts_run(WritersTask transfer, size_t threads_each, ParallelTask *task, Error *error)
{
    size_t count = transfer.writers->count * threads_each;
    transfer.start_ns = clock_now_ns();
    return count == 0 || parallel_for(count, (unsigned)count, task, &transfer, error);
}

static uint8_t *part_block(const WritersTask *transfer, size_t part)
{
    return transfer->writers->blocks + part * transfer->checkpoint->block_bytes;
}

static double transfer_seconds(const WritersTask *transfer)
{
    return clock_seconds(clock_now_ns() - transfer->start_ns);
}

static bool part_advance(const WritersTask *transfer, size_t part, uint64_t bytes, Error *error)
{
    const Writers *writers = transfer->writers;
    return interrupt_check(error) && watchdog_check(error) &&
           (!writers->advance || writers->advance(writers->context, part, bytes, error));
}

static size_t request_resize(size_t bytes, uint64_t begun_ns, size_t most)
{
    uint64_t took_ns = clock_now_ns() - begun_ns;
    if (took_ns > SLOW_REQUEST_NS)
        return MAX(bytes / 2, REQUEST_BYTES_LEAST);
    return took_ns < QUICK_REQUEST_NS && bytes < most ? 4 * bytes : bytes;
}

static bool file_is_direct(const WritersTask *transfer, const StoreFile *file)
{
    return transfer->checkpoint->pattern == PATTERN_DIRECT && store_abilities(file->path)->direct;
}

static bool direct_refused(const StoreFile *file, Error *error)
{
    return error_set(error, ERROR_DATA,
                     "%s: this filesystem refuses O_DIRECT; use another --pattern", file->path);
}

static bool part_fill(void *context, size_t part, unsigned thread, Error *error)
{
    (void)thread, (void)error;
    const WritersTask *transfer = context;
    CheckpointFile file;
    checkpoint_file(transfer->checkpoint, transfer->writers->parts[part].writer, &file);
    content_fill(file.content, part_block(transfer, part));
    return true;
}

bool writers_fill(Writers *writers, const Checkpoint *checkpoint, Error *error)
{
    return parts_run((WritersTask){.writers = writers, .checkpoint = checkpoint}, 1, part_fill,
                     error);
}

/* A piece goes out in two writes where it has a header, or an end that O_DIRECT would refuse. */
static int piece_write(const WritersTask *transfer, StoreFile *file, const uint8_t *block,
                       size_t size, uint64_t offset)
{
    bool direct = file_is_direct(transfer, file);
    size_t first = direct ? size / STORE_ALIGNMENT * STORE_ALIGNMENT : size;
    if (transfer->checkpoint->pattern == PATTERN_TORCH_SAVE)
        first = MIN(size, (size_t)ZIP_HEADER_BYTES);
    int failure = store_write(file, block, first, offset);
    if (failure || first == size)
        return failure;
    failure = direct ? store_control(file, STORE_SET_DIRECT, 0, 0) : 0;
    return failure ? failure : store_write(file, block + first, size - first, offset + first);
}

static bool blocks_write(const WritersTask *transfer, size_t part, const CheckpointFile *file,
                         StoreFile *handle, Error *error)
{
    uint8_t *block = part_block(transfer, part);
    uint64_t making_ns = 0;
    size_t block_bytes = file->content.block_bytes;
    size_t request_bytes = REQUEST_BYTES_FIRST;
    for (uint64_t offset = 0; offset < file->bytes;) {
        size_t within = offset % block_bytes;
        if (within == 0) {
            uint64_t before_ns = clock_thread_cpu_ns();
            content_stamp(file->content, block, offset);
            making_ns += clock_thread_cpu_ns() - before_ns;
        }
        size_t size = MIN(file->bytes - offset, MIN(block_bytes - within, request_bytes));
        uint64_t begun_ns = clock_now_ns();
        int failure = piece_write(transfer, handle, block + within, size, offset);
        if (failure)
            return checkpoint_write_failed(file->path, failure, error);
        request_bytes = request_resize(request_bytes, begun_ns, block_bytes);
        offset += size;
        if (!part_advance(transfer, part, size, error))
            return false;
    }
    transfer->writers->parts[part].making_seconds = clock_seconds(making_ns);
    return true;
}

/* What fsync does, in steps. Waiting takes a failure from it, so that is reported here. */
static bool file_write_back(const WritersTask *transfer, size_t part, StoreFile *file,
                            uint64_t bytes, Error *error)
{
    static const StoreControl steps[] = {STORE_START_WRITE_BACK, STORE_AWAIT_WRITE_BACK};
    for (size_t i = 0; i < COUNT_OF(steps) && bytes > WRITE_BACK_BYTES; i++) {
        for (uint64_t offset = 0; offset < bytes; offset += WRITE_BACK_BYTES) {
            int failure = store_control(file, steps[i], offset, WRITE_BACK_BYTES);
            if (failure)
                return store_failure_is_unsupported(failure) ||
                       checkpoint_write_failed(file->path, failure, error);
            if (!part_advance(transfer, part, 0, error))
                return false;
        }
    }
    return true;
}

static bool file_make_durable(const WritersTask *transfer, size_t part, StoreFile *file,
                              uint64_t bytes, Error *error)
{
    CheckpointPart *outcome = &transfer->writers->parts[part];
    int failure = 0;
    outcome->returned_seconds = INFINITY;
    /* torch.save returns at its close, while the bytes may still be in memory. */
    if (transfer->checkpoint->pattern == PATTERN_TORCH_SAVE &&
        store_abilities(file->path)->page_cache) {
        failure = store_close(file);
        outcome->returned_seconds = transfer_seconds(transfer);
        failure = failure ? failure : store_open(file, O_RDONLY);
    }
    if (!failure && !file_write_back(transfer, part, file, bytes, error))
        return false;
    failure = failure ? failure : store_finish(file);
    outcome->seconds = transfer_seconds(transfer);
    outcome->returned_seconds = fmin(outcome->returned_seconds, outcome->seconds);
    return !failure || checkpoint_write_failed(file->path, failure, error);
}

static bool part_save(void *context, size_t part, unsigned thread, Error *error)
{
    (void)thread;
    const WritersTask *transfer = context;
    uint64_t cpu_ns = clock_thread_cpu_ns();
    CheckpointFile file;
    checkpoint_file(transfer->checkpoint, transfer->writers->parts[part].writer, &file);
    StoreFile handle = store_file(file.path);
    int direct = file_is_direct(transfer, &handle) ? O_DIRECT : 0;
    int failure = store_open(&handle, O_WRONLY | O_CREAT | O_EXCL | direct);
    if (failure)
        return direct && failure == EINVAL ? direct_refused(&handle, error)
                                           : checkpoint_write_failed(file.path, failure, error);
    bool saved = blocks_write(transfer, part, &file, &handle, error) &&
                 file_make_durable(transfer, part, &handle, file.bytes, error);
    store_discard(&handle); /* unless it was closed */
    transfer->writers->parts[part].cpu_ns = clock_thread_cpu_ns() - cpu_ns;
    return saved;
}

bool writers_save(Writers *writers, const Checkpoint *checkpoint, Error *error)
{
    return parts_run((WritersTask){.writers = writers, .checkpoint = checkpoint}, 1, part_save,
                     error);
}

static bool part_evict(void *context, size_t part, unsigned thread, Error *error)
{
    (void)thread;
    const WritersTask *transfer = context;
    CheckpointPart *outcome = &transfer->writers->parts[part];
    CheckpointFile file;
    checkpoint_file(transfer->checkpoint, outcome->writer, &file);
    outcome->cached_bytes = 0;
    if (!store_abilities(file.path)->page_cache)
        return true;
    StoreFile handle = store_file(file.path);
    int failure = store_open(&handle, O_RDONLY);
    if (failure)
        return error_system(error, failure, "%s: cannot open what was saved", file.path);
    uint64_t left_bytes;
    bool known = pages_evict(&handle, file.bytes, &left_bytes);
    outcome->cached_bytes = known ? (double)left_bytes : NAN;
    store_close(&handle);
    return true;
}

bool writers_evict(Writers *writers, const Checkpoint *checkpoint, Error *error)
{
    return parts_run((WritersTask){.writers = writers, .checkpoint = checkpoint}, 1, part_evict,
                     error);
}

/* False when nothing is left. The other thread may hang, so this one looks out for the end. */
static bool turn_take(Reading *reading, Error *error)
{
    pthread_mutex_lock(&reading->mutex);
    while (reading->taken && interrupt_check(error) && watchdog_check(error))
        condition_wait_until(&reading->freed, &reading->mutex, clock_now_ns() + TURN_POLL_NS);
    bool mine = !reading->taken && !reading->failed && reading->offset < reading->file.bytes;
    reading->taken |= mine;
    pthread_mutex_unlock(&reading->mutex);
    return mine;
}

static void turn_leave(Reading *reading, bool failed)
{
    pthread_mutex_lock(&reading->mutex);
    reading->taken = false;
    reading->failed = failed;
    pthread_cond_signal(&reading->freed);
    pthread_mutex_unlock(&reading->mutex);
}

static bool piece_read(const WritersTask *transfer, Reading *reading, uint8_t *buffer, size_t size,
                       Error *error)
{
    StoreFile *file = &reading->handle;
    int direct = file_is_direct(transfer, file) ? O_DIRECT : 0;
    int failure = file->is_open ? 0 : store_open(file, O_RDONLY | direct);
    if (failure)
        return error_system(error, failure, "%s: cannot open what was saved", file->path);
    size_t wanted = direct ? round_up(size, STORE_ALIGNMENT) : size;
    for (size_t done = 0; done < size;) {
        uint64_t offset = reading->offset + done;
        int64_t count = store_read(file, buffer + done, wanted - done, offset);
        if (count < 0)
            return error_system(error, (int)-count, "%s: cannot read at offset %" PRIu64,
                                file->path, offset);
        if (count == 0)
            return error_set(error, ERROR_DATA,
                             "%s: it ends at offset %" PRIu64 " on %s, and %" PRIu64
                             " bytes were written on %s",
                             file->path, offset, transfer->route.read_on, reading->file.bytes,
                             transfer->route.written_on);
        done += (size_t)count;
    }
    reading->offset += size;
    return true;
}

static bool part_restore(void *context, size_t index, unsigned thread, Error *error)
{
    (void)thread;
    const WritersTask *transfer = context;
    size_t part = index % transfer->writers->count;
    size_t piece_bytes = transfer->checkpoint->block_bytes / READERS_EACH;
    uint8_t *buffer = part_block(transfer, part) + index / transfer->writers->count * piece_bytes;
    Reading *reading = &transfer->readings[part];
    while (turn_take(reading, error)) {
        uint64_t offset = reading->offset;
        size_t size = MIN(reading->file.bytes - offset, MIN(piece_bytes, reading->request_bytes));
        uint64_t begun_ns = clock_now_ns();
        bool read = piece_read(transfer, reading, buffer, size, error) &&
                    part_advance(transfer, part, size, error);
        transfer->writers->parts[part].seconds = transfer_seconds(transfer);
        reading->request_bytes = request_resize(reading->request_bytes, begun_ns, piece_bytes);
        turn_leave(reading, !read);
        if (!read ||
            !checkpoint_check_bytes(&reading->file, transfer->route, buffer, size, offset, error))
            return false;
    }
    return error->kind == ERROR_NONE;
}

bool writers_restore(Writers *writers, const Checkpoint *checkpoint, Route route, Error *error)
{
    Reading *readings = calloc(writers->count + 1, sizeof *readings);
    if (!readings)
        return error_no_memory(error);
    for (size_t i = 0; i < writers->count; i++) {
        checkpoint_file(checkpoint, writers->parts[i].writer, &readings[i].file);
        readings[i].handle = store_file(readings[i].file.path);
        readings[i].request_bytes = REQUEST_BYTES_FIRST;
        pthread_mutex_init(&readings[i].mutex, NULL);
        condition_init(&readings[i].freed);
        writers->parts[i].seconds = 0;
    }
    WritersTask transfer = {
        .writers = writers, .checkpoint = checkpoint, .route = route, .readings = readings};
    bool restored = parts_run(transfer, READERS_EACH, part_restore, error);
    for (size_t i = 0; i < writers->count; i++) {
        if (!readings[i].taken) /* by a thread that hangs */
            store_close(&readings[i].handle);
    }
    watchdog_free(readings);
    return restored;
}
