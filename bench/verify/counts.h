/* How often each small whole number was met. Exact, and as large as the greatest number. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

/* Start from {0}. */
typedef struct {
    uint64_t *of;
    size_t length;
    size_t capacity;
    uint64_t total;
} Counts;

/* False when memory runs out. */
bool counts_add(Counts *counts, size_t value, uint64_t times);
void counts_free(Counts *counts);

uint64_t counts_of(const Counts *counts, size_t value);

/* By nearest rank; NAN when there are none. SHARE is in 0..1. */
double counts_percentile(const Counts *counts, double share);
double counts_mean(const Counts *counts);

/* Collective: every rank's counts become the sum of all. */
bool counts_share(Counts *counts, Error *error);
