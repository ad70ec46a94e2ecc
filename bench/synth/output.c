#include "synth/output.h"

#include "base/array.h"
#include "base/units.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define BUFFER_BYTES (2 * MIB)

bool output_init(Output *output, Error *error)
{
    *output = (Output){.buffer = aligned_alloc(BUFFER_BYTES, BUFFER_BYTES), .descriptor = -1};
    if (!output->buffer)
        return error_no_memory(error);
    /* One huge page goes to the device as one segment. */
    madvise(output->buffer, BUFFER_BYTES, MADV_HUGEPAGE);
    return true;
}

void output_free(Output *output)
{
    if (output->buffer && output->descriptor >= 0)
        close(output->descriptor);
    free(output->buffer);
}

bool output_open(Output *output, const Folder *folder, const char *name, uint64_t expected_bytes,
                 Error *error)
{
    int flags = O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC;
    *output = (Output){.buffer = output->buffer,
                       .descriptor = openat(folder->descriptor, name, flags, 0666),
                       .expected_bytes = expected_bytes};
    return output->descriptor >= 0 || error_system(error, errno, "cannot create");
}

static void direct_set(Output *output, bool direct)
{
    if (direct != output->direct && fcntl(output->descriptor, F_SETFL, direct ? O_DIRECT : 0) == 0)
        output->direct = direct;
}

/* Starts writing the buffer's pages back, and drops the older ones, which have had their time. */
static int cache_relieve(const Output *output)
{
    const off_t window = 4 * BUFFER_BYTES;
    off_t start = (off_t)output->receipt.bytes;
    sync_file_range(output->descriptor, start, 0, SYNC_FILE_RANGE_WRITE);
    if (start < window)
        return 0;
    unsigned flags =
        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE | SYNC_FILE_RANGE_WAIT_AFTER;
    /* Waiting takes a failed write's error, which fsync would then not report. */
    if (sync_file_range(output->descriptor, start - window, BUFFER_BYTES, flags) != 0 &&
        (errno == EIO || errno == ENOSPC || errno == EDQUOT))
        return errno;
    posix_fadvise(output->descriptor, MAX(start - 8 * window, 0), MIN(start, 8 * window),
                  POSIX_FADV_DONTNEED);
    return 0;
}

static bool buffer_flush(Output *output, Error *error)
{
    for (size_t done = 0; done < output->filled;) {
        ssize_t size = write(output->descriptor, output->buffer + done, output->filled - done);
        if (size > 0) {
            done += (size_t)size;
            continue;
        }
        int failure = size < 0 ? errno : EIO;
        bool was_direct = output->direct;
        if (failure == EINVAL) /* some filesystems take the flag and then refuse the write */
            direct_set(output, false);
        if (failure != EINTR && output->direct == was_direct)
            return error_system(error, failure, "cannot write");
    }
    int failure = output->direct ? 0 : cache_relieve(output);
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
            fallocate(output->descriptor, 0, 0, (off_t)output->expected_bytes) == 0 ||
            errno != EOPNOTSUPP;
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

bool output_close(Output *output, Error *error)
{
    direct_set(output, false);
    bool done = buffer_flush(output, error);
    if (done && output->reserved &&
        ftruncate(output->descriptor, (off_t)output->receipt.bytes) != 0)
        done = error_system(error, errno, "cannot write");
    if (close(output->descriptor) != 0)
        done = error_system(error, errno, "cannot write");
    output->descriptor = -1;
    return done;
}
