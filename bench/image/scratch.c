#include "image/scratch.h"

#include "base/array.h"

#include <stdlib.h>

enum { CACHE_LINE_BYTES = 64 };

void *scratch_reserve(Scratch *scratch, size_t bytes)
{
    if (scratch->block && bytes <= scratch->capacity)
        return scratch->block;
    /* The slack keeps growth rare, and costs nothing until it is touched. */
    size_t capacity = round_up(bytes + bytes / 2 + 1, CACHE_LINE_BYTES);
    free(scratch->block);
    scratch->block = aligned_alloc(CACHE_LINE_BYTES, capacity);
    scratch->capacity = capacity;
    return scratch->block;
}

void scratch_free(Scratch *scratch)
{
    free(scratch->block);
    *scratch = (Scratch){0};
}
