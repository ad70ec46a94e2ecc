/* Telling a damaged file from a damaged path to it. */
#include "cache/cache.h"

#include "base/array.h"
#include "cache/pages.h"
#include "cache/survey.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Enough for O_DIRECT on any device. */
#define BLOCK_BYTES (64 * KIB)

static Reread range_compare(int descriptor, uint64_t offset, const uint8_t *seen, size_t size)
{
    uint8_t *block = aligned_alloc(BLOCK_BYTES, BLOCK_BYTES);
    Reread verdict = block ? REREAD_SAME : REREAD_UNKNOWN;
    for (size_t done = 0; done < size && verdict == REREAD_SAME;) {
        size_t skipped = (offset + done) % BLOCK_BYTES;
        size_t wanted = MIN(size - done, BLOCK_BYTES - skipped);
        ssize_t got = pread(descriptor, block, BLOCK_BYTES, (off_t)(offset + done - skipped));
        if (got < (ssize_t)(skipped + wanted))
            verdict = REREAD_UNKNOWN;
        else if (memcmp(block + skipped, seen + done, wanted) != 0)
            verdict = REREAD_DIFFERENT;
        done += wanted;
    }
    free(block);
    return verdict;
}

static Reread reread_direct(const char *path, uint64_t offset, const uint8_t *seen, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_DIRECT);
    if (descriptor < 0)
        return REREAD_UNKNOWN;
    Reread verdict = range_compare(descriptor, offset, seen, size);
    close(descriptor);
    return verdict;
}

static Reread reread_evicted(const char *path, uint64_t offset, const uint8_t *seen, size_t size,
                             bool *evicted)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return REREAD_UNKNOWN;
    struct stat status;
    uint64_t left_bytes;
    *evicted = fstat(descriptor, &status) == 0 &&
               pages_evict(descriptor, (uint64_t)status.st_size, &left_bytes) && left_bytes == 0;
    Reread verdict = range_compare(descriptor, offset, seen, size);
    close(descriptor);
    return verdict;
}

Reread cache_reread(const char *path, uint64_t offset, const uint8_t *seen, size_t size)
{
    MountTable table;
    mount_table_load("", &table);
    FilesystemKind kind = filesystem_kind(mount_table_find(&table, path));
    mount_table_free(&table);

    bool past_cache = true;
    Reread verdict =
        kind == FILESYSTEM_BUFFERED ? REREAD_UNKNOWN : reread_direct(path, offset, seen, size);
    if (verdict == REREAD_UNKNOWN)
        verdict = reread_evicted(path, offset, seen, size, &past_cache);
    /* The same bytes from the same cache prove nothing, unless the cache is the file. */
    bool proven = kind == FILESYSTEM_MEMORY || (past_cache && kind != FILESYSTEM_OWN_CACHE);
    return verdict == REREAD_SAME && !proven ? REREAD_UNKNOWN : verdict;
}
