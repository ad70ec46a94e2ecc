#include "base/array.h"

#include <stdlib.h>
#include <string.h>

bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size)
{
    if (needed <= *capacity)
        return true;
    size_t larger = MAX(needed, *capacity * 2);
    void *block;
    memcpy(&block, items, sizeof block);
    block = reallocarray(block, larger, item_size);
    if (!block)
        return false;
    memcpy(items, &block, sizeof block);
    *capacity = larger;
    return true;
}
