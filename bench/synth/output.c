#include "synth/output.h"

#include "base/array.h"
#include "base/units.h"
#include "base/watchdog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#define BUFFER_BYTES (2 * MIB)

bool output_init(Output *output, Error *error)
{
    *output = (Output){.buffer = aligned_alloc(BUFFER_BYTES, BUFFER_BYTES)};
    if (!output->buffer)
        return error_no_memory(error);
    /* One huge page goes to the device as one segment. */
    madvise(output->buffer, BUFFER_BYTES, MADV_HUGEPAGE);
    return true;
}

void output_free(Output *output)
{
    watchdog_free(output->buffer);
}

bool output_open(Output *output, const char *path, uint64_t expected_bytes, Error *error)
{
    *output = (Output){
        .buffer = output->buffer, .file = store_file(path), .expected_bytes = expected_bytes};
    int failure = store_open(&output->file, O_WRONLY | O_CREAT | O_EXCL);
    return !failure || error_system(error, failure, "cannot create");
}

static void direct_set(Output *output, bool direct)
{
    if (direct != output->direct && store_control(&output->file, STORE_SET_DIRECT, 0, direct) == 0)
        output->direct = direct;
}

/* Starts writing the buffer's pages back, and drops the older ones, which have had their time. */
static int cache_relieve(Output *output)
{
    const uint64_t window = 4 * BUFFER_BYTES;
    uint64_t start = output->receipt.bytes;
    store_control(&output->file, STORE_START_WRITE_BACK, start, 0);
    if (start < window)
        return 0;
    /* Waiting takes a failed write's error, which fsync would then not report. */
    int failure =
        store_control(&output->file, STORE_AWAIT_WRITE_BACK, start - window, BUFFER_BYTES);
    if (failure == EIO || failure == ENOSPC || failure == EDQUOT)
        return failure;
    uint64_t older = MIN(start, 8 * window);
    store_control(&output->file, STORE_DROP_CACHED, start - older, older);
    return 0;
}

static bool buffer_flush(Output *output, Error *error)
{
    int failure = store_write(&output->file, output->buffer, output->filled, output->receipt.bytes);
    if (failure == EINVAL && output->direct) { /* some take the flag and then refuse the write */
        direct_set(output, false);
        failure = store_write(&output->file, output->buffer, output->filled, output->receipt.bytes);
    }
    if (!failure && !output->direct)
        failure = cache_relieve(output);
    output->receipt.crc32c =
        crc32c_update((uint32_t)output->receipt.crc32c, output->buffer, output->filled);
    output->receipt.bytes += output->filled;
    output->filled = 0;
    return !failure || error_system(error, failure, "cannot write");
}

/* Files written side by side would otherwise interleave on the disk, and read back slower. */
static void large_file_begin(Output *output)
{
    if (output->expected_bytes > 2 * BUFFER_BYTES)
        output->reserved =
            store_control(&output->file, STORE_RESERVE, 0, output->expected_bytes) != EOPNOTSUPP;
    direct_set(output, true);
}

bool output_write(void *context, const uint8_t *data, size_t size, Error *error)
{
    Output *output = context;
    while (size > 0) {
        size_t part = MIN(size, BUFFER_BYTES - output->filled);
        memcpy(output->buffer + output->filled, data, part);
        output->filled += part;
        data += part;
        size -= part;
        if (output->filled < BUFFER_BYTES)
            break;
        if (output->receipt.bytes == 0)
            large_file_begin(output);
        if (!buffer_flush(output, error))
            return false;
    }
    return true;
}

bool output_finish(Output *output, Error *error)
{
    direct_set(output, false);
    if (!buffer_flush(output, error))
        return false;
    int failure = output->reserved
                      ? store_control(&output->file, STORE_TRUNCATE, 0, output->receipt.bytes)
                      : 0;
    return !failure || error_system(error, failure, "cannot write");
}
