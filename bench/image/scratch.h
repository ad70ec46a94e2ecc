/* Memory that is kept from one image to the next. */
#pragma once

#include <stddef.h>

/* Start from {0}. */
typedef struct {
    void *block;
    size_t capacity;
} Scratch;

/* At least BYTES, aligned to a cache line, or NULL. What it held before may be lost. */
void *scratch_reserve(Scratch *scratch, size_t bytes);
void scratch_free(Scratch *scratch);
