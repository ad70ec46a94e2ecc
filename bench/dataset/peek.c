#include "dataset/peek.h"

#include "base/array.h"
#include "base/watchdog.h"

#include <errno.h>
#include <sys/mman.h>
#include <unistd.h>

int peek_open(Peek *peek, const char *path)
{
    *peek = (Peek){store_file(path), store_abilities(path)->direct};
    int failure = store_open(&peek->file, O_RDONLY | (peek->direct ? O_DIRECT : 0));
    if (failure && failure != ENOENT && peek->direct) {
        peek->direct = false;
        failure = store_open(&peek->file, O_RDONLY);
    }
    if (!failure)
        store_control(&peek->file, STORE_READ_RANDOMLY, 0, 0);
    return failure;
}

void peek_close(Peek *peek)
{
    store_close(&peek->file);
}

/* Where the filesystem has no direct I/O: read, then drop the pages that were not there before. */
static ssize_t read_and_forget(StoreFile *file, uint8_t *buffer, size_t size, uint64_t offset)
{
    size_t page = (size_t)sysconf(_SC_PAGESIZE);
    uint64_t start = offset - offset % page;
    size_t span = offset - start + size;
    unsigned char cached[PEEK_LIMIT_BYTES / PEEK_ALIGNMENT + 1];
    watchdog_begin("asking what is cached of it", file->path);
    void *map = mmap(NULL, span, PROT_READ, MAP_SHARED, file->descriptor, (off_t)start);
    bool known = map != MAP_FAILED && mincore(map, span, cached) == 0;
    if (map != MAP_FAILED)
        munmap(map, span);
    watchdog_end();
    ssize_t count = store_read(file, buffer, size, offset);
    for (size_t i = 0; known && count >= 0 && i < divide_up(span, page); i++)
        if (!(cached[i] & 1))
            store_control(file, STORE_DROP_CACHED, start + i * page, page);
    return count;
}

ssize_t peek_read(Peek *peek, uint8_t *buffer, size_t size, uint64_t offset)
{
    if (peek->direct || !store_abilities(peek->file.path)->page_cache) {
        ssize_t count = store_read(&peek->file, buffer, size, offset);
        if (count != -EINVAL || store_control(&peek->file, STORE_SET_DIRECT, 0, false) != 0)
            return count;
        peek->direct = false;
    }
    return read_and_forget(&peek->file, buffer, size, offset);
}
