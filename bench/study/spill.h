/* Documents put aside in a nameless temporary file, where they do not add to the peak memory of
 * the runs that follow. One that could not be kept comes back as NULL. */
#pragma once

#include "json/json.h"

#include <stdio.h>

/* Start from {0}. */
typedef struct {
    FILE *file;
} SpillFile;

void spill_put(SpillFile *spill, uint64_t key, const Json *json);

/* The caller frees it. */
Json *spill_get(SpillFile *spill, uint64_t key);

void spill_close(SpillFile *spill);
