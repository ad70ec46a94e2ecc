/* Telling a damaged file from a damaged path to it. */
#include "cache/cache.h"

#include "base/array.h"
#include "cache/pages.h"
#include "cache/survey.h"

#include <stdlib.h>
#include <string.h>

/* Enough for O_DIRECT on any device. */
#define BLOCK_BYTES (64 * KIB)

static Reread range_compare(StoreFile *file, uint64_t offset, const uint8_t *seen, size_t size)
{
    uint8_t *block = aligned_alloc(BLOCK_BYTES, BLOCK_BYTES);
    Reread verdict = block ? REREAD_SAME : REREAD_UNKNOWN;
    for (size_t done = 0; done < size && verdict == REREAD_SAME;) {
        size_t skipped = (offset + done) % BLOCK_BYTES;
        size_t wanted = MIN(size - done, BLOCK_BYTES - skipped);
        ssize_t got = store_read(file, block, BLOCK_BYTES, offset + done - skipped);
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
    StoreFile file = store_file(path);
    if (store_open(&file, O_RDONLY | (store_abilities(path)->direct ? O_DIRECT : 0)) != 0)
        return REREAD_UNKNOWN;
    Reread verdict = range_compare(&file, offset, seen, size);
    store_close(&file);
    return verdict;
}

static Reread reread_evicted(const char *path, uint64_t offset, const uint8_t *seen, size_t size,
                             bool *evicted)
{
    StoreFile file = store_file(path);
    if (store_open(&file, O_RDONLY) != 0)
        return REREAD_UNKNOWN;
    StoreStatus status;
    uint64_t left_bytes;
    *evicted = store_stat(path, &status) == 0 && pages_evict(&file, status.bytes, &left_bytes) &&
               left_bytes == 0;
    Reread verdict = range_compare(&file, offset, seen, size);
    store_close(&file);
    return verdict;
}

Reread cache_reread(const char *path, uint64_t offset, const uint8_t *seen, size_t size)
{
    if (!store_abilities(path)->page_cache)
        return reread_direct(path, offset, seen, size);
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
