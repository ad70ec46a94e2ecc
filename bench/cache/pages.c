#include "cache/pages.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "host/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <math.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#ifndef SYS_cachestat
#define SYS_cachestat 451 /* from Linux 6.5 on, the same on x86-64 and aarch64 */
#endif

enum { WINDOW_PAGES = 16384, EXTENTS_SEEN = 64 };

bool pages_count(int descriptor, uint64_t file_bytes, uint64_t *resident_bytes)
{
    const uint64_t range[2] = {0, file_bytes};
    uint64_t counts[5] = {0}; /* cached, dirty, in writeback, evicted, recently evicted */
    bool done = syscall(SYS_cachestat, descriptor, range, counts, 0) == 0;
    *resident_bytes = MIN(counts[0] * (uint64_t)sysconf(_SC_PAGESIZE), file_bytes);
    return done;
}

bool pages_are_compressed(int descriptor)
{
    struct fiemap *map = calloc(1, sizeof *map + EXTENTS_SEEN * sizeof *map->fm_extents);
    if (!map)
        return false;
    map->fm_length = FIEMAP_MAX_OFFSET;
    map->fm_extent_count = EXTENTS_SEEN;
    uint32_t count = ioctl(descriptor, FS_IOC_FIEMAP, map) == 0 ? map->fm_mapped_extents : 0;
    bool compressed = false;
    for (uint32_t i = 0; i < count; i++)
        compressed |= (map->fm_extents[i].fe_flags & FIEMAP_EXTENT_ENCODED) != 0;
    free(map);
    return compressed;
}

static bool mincore_count(int descriptor, uint64_t first_page, uint64_t page_count, uint64_t *pages)
{
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    *pages = 0;
    for (uint64_t done = 0; done < page_count; done += WINDOW_PAGES) {
        size_t count = MIN(page_count - done, (uint64_t)WINDOW_PAGES);
        void *window = mmap(NULL, count * page_bytes, PROT_NONE, MAP_PRIVATE, descriptor,
                            (off_t)((first_page + done) * page_bytes));
        if (window == MAP_FAILED)
            return false;
        unsigned char flags[WINDOW_PAGES];
        bool answered = mincore(window, count * page_bytes, flags) == 0;
        munmap(window, count * page_bytes);
        if (!answered)
            return false;
        for (size_t i = 0; i < count; i++)
            *pages += flags[i] & 1U;
    }
    return true;
}

/* To a user who may not write a file, mincore calls every page resident: even one that lies far
 * past the file's end, which gives it away. */
static bool mincore_count_truly(int descriptor, uint64_t page_count, uint64_t *pages)
{
    uint64_t beyond;
    return mincore_count(descriptor, 0, page_count, pages) &&
           (*pages < page_count ||
            (mincore_count(descriptor, page_count + WINDOW_PAGES, 1, &beyond) && beyond == 0));
}

bool cache_resident_bytes(int descriptor, uint64_t file_bytes, uint64_t *resident_bytes)
{
    *resident_bytes = 0;
    /* On overlayfs cachestat can look at the upper, empty inode, so its 0 proves nothing. */
    if (file_bytes == 0 || (pages_count(descriptor, file_bytes, resident_bytes) && *resident_bytes))
        return true;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t pages;
    if (!mincore_count_truly(descriptor, divide_up(file_bytes, page_bytes), &pages))
        return false;
    *resident_bytes = MIN(pages * page_bytes, file_bytes);
    return true;
}

int pages_open(const Dataset *dataset, uint32_t shard)
{
    char path[PATH_MAX];
    dataset_shard_path(dataset, shard, path);
    return open(path, O_RDONLY | O_CLOEXEC);
}

void pages_drop(int descriptor, uint64_t offset, uint64_t size)
{
    posix_fadvise(descriptor, (off_t)offset, (off_t)size, POSIX_FADV_DONTNEED);
}

bool pages_evict(int descriptor, uint64_t file_bytes, uint64_t *left_bytes)
{
    pages_drop(descriptor, 0, 0);
    bool known = cache_resident_bytes(descriptor, file_bytes, left_bytes);
    if (known && *left_bytes == 0)
        return true;
    /* fdatasync flushes the device even for a clean file; sync_file_range is free for one. */
    if (known)
        fdatasync(descriptor);
    else
        sync_file_range(descriptor, 0, 0,
                        SYNC_FILE_RANGE_WAIT_BEFORE | SYNC_FILE_RANGE_WRITE |
                            SYNC_FILE_RANGE_WAIT_AFTER);
    pages_drop(descriptor, 0, 0);
    return known && cache_resident_bytes(descriptor, file_bytes, left_bytes);
}

bool pages_read(int descriptor, uint64_t offset, uint64_t size)
{
    char block[64 * KIB];
    for (uint64_t end = offset + size; offset < end;) {
        ssize_t got = pread(descriptor, block, MIN(end - offset, sizeof block), (off_t)offset);
        if (got < 0 && errno == EINTR)
            continue;
        if (got <= 0 || interrupt_signal())
            return false;
        offset += (uint64_t)got;
    }
    return true;
}

double pages_read_counted(int descriptor, uint64_t offset, uint64_t size)
{
    posix_fadvise(descriptor, 0, 0, POSIX_FADV_RANDOM);
    double before = host_thread_fetched_bytes();
    return pages_read(descriptor, offset, size) ? host_thread_fetched_bytes() - before : NAN;
}
