/* What every fuzz target includes. A broken promise aborts, as a memory fault does. */
#pragma once

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define require(condition) ((condition) ? (void)0 : abort())

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* A copy that may be changed, with a terminator past its end. */
static inline void *fuzz_copy(const uint8_t *data, size_t size)
{
    char *copy = calloc(size + 1, 1);
    require(copy);
    return memcpy(copy, data, size);
}
