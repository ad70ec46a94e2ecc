#include "dataset/peek.h"

#include "base/array.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

int peek_open(Peek *peek, const char *path)
{
    int flags = O_RDONLY | O_CLOEXEC;
    *peek = (Peek){.descriptor = open(path, flags | O_DIRECT), .direct = true};
    if (peek->descriptor < 0 && errno != ENOENT)
        *peek = (Peek){.descriptor = open(path, flags)};
    if (peek->descriptor < 0)
        return errno;
    posix_fadvise(peek->descriptor, 0, 0, POSIX_FADV_RANDOM);
    return 0;
}

void peek_close(const Peek *peek)
{
    close(peek->descriptor);
}

/* Where the filesystem has no direct I/O: read, then drop the pages that were not there before. */
static ssize_t read_and_forget(int descriptor, uint8_t *buffer, size_t size, uint64_t offset)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t start = offset - offset % page;
    size_t span = offset - start + size;
    unsigned char cached[PEEK_LIMIT_BYTES / PEEK_ALIGNMENT + 1];
    void *map = mmap(NULL, span, PROT_READ, MAP_SHARED, descriptor, (off_t)start);
    bool known = map != MAP_FAILED && mincore(map, span, cached) == 0;
    if (map != MAP_FAILED)
        munmap(map, span);
    ssize_t count = pread(descriptor, buffer, size, (off_t)offset);
    for (size_t i = 0; known && count >= 0 && i < divide_up(span, page); i++)
        if (!(cached[i] & 1))
            posix_fadvise(descriptor, (off_t)(start + i * page), (off_t)page, POSIX_FADV_DONTNEED);
    return count;
}

ssize_t peek_read(Peek *peek, uint8_t *buffer, size_t size, uint64_t offset)
{
    if (peek->direct) {
        ssize_t count = pread(peek->descriptor, buffer, size, (off_t)offset);
        if (count >= 0 || errno != EINVAL || fcntl(peek->descriptor, F_SETFL, 0) != 0)
            return count;
        peek->direct = false;
    }
    return read_and_forget(peek->descriptor, buffer, size, offset);
}
