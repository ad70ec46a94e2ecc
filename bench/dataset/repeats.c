/* A file that is reached by two names is read once: its second reading would come from the page
 * cache, and flatter the storage. */
#include "dataset/listing.h"

#include <stdlib.h>

static int order(uint64_t a, uint64_t b)
{
    return (a > b) - (a < b);
}

static int identity_compare(const Entry *a, const Entry *b)
{
    if (a->device != b->device)
        return order(a->device, b->device);
    return a->inode != b->inode ? order(a->inode, b->inode) : order(a->bytes, b->bytes);
}

/* The name to keep comes first. */
static int index_compare(const void *left, const void *right, void *entries)
{
    const Entry *a = (const Entry *)entries + *(const uint32_t *)left;
    const Entry *b = (const Entry *)entries + *(const uint32_t *)right;
    int identity = identity_compare(a, b);
    if (identity != 0)
        return identity;
    int aliases = (a->symbolic + a->aliased) - (b->symbolic + b->aliased);
    return aliases != 0 ? aliases : (a > b) - (a < b);
}

bool listing_drop_repeats(DatasetListing *listing, Error *error)
{
    uint32_t *indexes = calloc(listing->entry_count + 1, sizeof *indexes);
    if (!indexes)
        return error_no_memory(error);
    size_t count = 0;
    bool aliased = false;
    for (uint32_t i = 0; i < listing->entry_count; i++)
        if (listing->entries[i].verdict == VERDICT_SHARD) {
            indexes[count++] = i;
            aliased |= listing->entries[i].aliased;
        }
    if (aliased)
        qsort_r(indexes, count, sizeof *indexes, index_compare, listing->entries);
    /* Only a link can repeat a file: some FUSE filesystems give many files one inode number. */
    for (size_t i = 1; aliased && i < count; i++) {
        Entry *entry = &listing->entries[indexes[i]];
        if (entry->aliased && identity_compare(entry, &listing->entries[indexes[i - 1]]) == 0)
            entry->verdict = VERDICT_REPEATED;
    }
    free(indexes);
    return true;
}
