#include "cache/pages.h"

#include "base/array.h"
#include "base/interrupt.h"
#include "base/watchdog.h"
#include "host/host.h"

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

/* OFFSET is that of a page, here and below. */
static bool cachestat_count(int descriptor, uint64_t offset, uint64_t size,
                            uint64_t *resident_bytes)
{
    const uint64_t range[2] = {offset, size};
    uint64_t counts[5] = {0}; /* cached, dirty, in writeback, evicted, recently evicted */
    bool done = syscall(SYS_cachestat, descriptor, range, counts, 0) == 0;
    *resident_bytes = MIN(counts[0] * (uint64_t)sysconf(_SC_PAGESIZE), size);
    return done;
}

bool pages_count(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes)
{
    return cachestat_count(file->descriptor, 0, file_bytes, resident_bytes);
}

bool pages_are_compressed(StoreFile *file)
{
    struct fiemap *map = calloc(1, sizeof *map + EXTENTS_SEEN * sizeof *map->fm_extents);
    if (!map)
        return false;
    map->fm_length = FIEMAP_MAX_OFFSET;
    map->fm_extent_count = EXTENTS_SEEN;
    watchdog_begin("asking for its extents", file->path);
    uint32_t count = ioctl(file->descriptor, FS_IOC_FIEMAP, map) == 0 ? map->fm_mapped_extents : 0;
    watchdog_end();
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
static bool mincore_count_truly(int descriptor, uint64_t first_page, uint64_t page_count,
                                uint64_t *pages)
{
    const uint64_t far_page = (UINT64_C(1) << 50) / (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t beyond;
    return mincore_count(descriptor, first_page, page_count, pages) &&
           (*pages < page_count ||
            (mincore_count(descriptor, far_page, 1, &beyond) && beyond == 0));
}

static bool range_count(int descriptor, uint64_t offset, uint64_t size, uint64_t *resident_bytes)
{
    *resident_bytes = 0;
    /* On overlayfs cachestat can look at the upper, empty inode, so its 0 proves nothing. */
    if (size == 0 || (cachestat_count(descriptor, offset, size, resident_bytes) && *resident_bytes))
        return true;
    uint64_t page_bytes = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t pages;
    if (!mincore_count_truly(descriptor, offset / page_bytes, divide_up(size, page_bytes), &pages))
        return false;
    *resident_bytes = MIN(pages * page_bytes, size);
    return true;
}

bool cache_resident_bytes(int descriptor, uint64_t file_bytes, uint64_t *resident_bytes)
{
    return range_count(descriptor, 0, file_bytes, resident_bytes);
}

double cache_resident_share(StoreFile *file, bool maps, uint64_t offset, uint64_t size)
{
    uint64_t lead = offset % (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t resident_bytes;
    watchdog_begin("asking what is cached of it", file->path);
    bool known = (maps ? range_count : cachestat_count)(file->descriptor, offset - lead,
                                                        lead + size, &resident_bytes);
    watchdog_end();
    return known ? (double)resident_bytes / (double)(lead + size) : NAN;
}

bool pages_resident(StoreFile *file, uint64_t file_bytes, uint64_t *resident_bytes)
{
    uint64_t found_bytes;
    watchdog_begin("asking what is cached of it", file->path);
    bool known = cache_resident_bytes(file->descriptor, file_bytes, &found_bytes);
    watchdog_end();
    *resident_bytes = found_bytes;
    return known;
}

StoreFile pages_open(const Dataset *dataset, uint32_t shard, char path[PATH_MAX])
{
    StoreFile file = dataset_shard_file(dataset, shard, path);
    if (store_abilities(path)->page_cache)
        store_open(&file, O_RDONLY);
    return file;
}

void pages_drop(StoreFile *file, uint64_t offset, uint64_t size)
{
    store_control(file, STORE_DROP_CACHED, offset, size);
}

bool pages_evict(StoreFile *file, uint64_t file_bytes, uint64_t *left_bytes)
{
    pages_drop(file, 0, 0);
    bool known = pages_resident(file, file_bytes, left_bytes);
    if (known && *left_bytes == 0)
        return true;
    /* A sync flushes the device even for a clean file; writing back is free for one. */
    if (known)
        store_sync(file);
    else
        store_control(file, STORE_AWAIT_WRITE_BACK, 0, 0);
    pages_drop(file, 0, 0);
    return known && pages_resident(file, file_bytes, left_bytes);
}

bool pages_read(StoreFile *file, uint64_t offset, uint64_t size)
{
    char block[64 * KIB];
    for (uint64_t end = offset + size; offset < end;) {
        int64_t got = store_read(file, block, MIN(end - offset, sizeof block), offset);
        if (got <= 0 || interrupt_signal())
            return false;
        offset += (uint64_t)got;
    }
    return true;
}

double pages_read_counted(StoreFile *file, uint64_t offset, uint64_t size)
{
    if (watchdog_is_main_thread()) /* whose reads another thread makes */
        return NAN;
    store_control(file, STORE_READ_RANDOMLY, 0, 0);
    double before = host_thread_fetched_bytes();
    return pages_read(file, offset, size) ? host_thread_fetched_bytes() - before : NAN;
}
