/* Documents put aside in a nameless temporary file, where they do not add to the peak memory of
 * the runs that follow. One that could not be kept comes back as NULL. */
#pragma once

#include "json/json.h"

#include <stdio.h>

/* Start from {0}. */
typedef struct {
    FILE *file;
} Shelf;

void shelf_put(Shelf *shelf, uint64_t key, const Json *json);

/* The caller frees it. */
Json *shelf_get(Shelf *shelf, uint64_t key);

void shelf_close(Shelf *shelf);
