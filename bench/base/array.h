/* Small helpers for arrays and sizes. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/param.h> /* MIN and MAX */

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

/* Grows the malloc'd array at *ITEMS (pass &pointer) to hold NEEDED items, by doubling. New items
 * are not initialised. False, with the array unchanged, when memory runs out. */
bool array_reserve(void *items, size_t *capacity, size_t needed, size_t item_size);

static inline uint64_t divide_up(uint64_t value, uint64_t divisor)
{
    return value / divisor + (value % divisor != 0);
}

static inline uint64_t round_up(uint64_t value, uint64_t multiple)
{
    return divide_up(value, multiple) * multiple;
}
