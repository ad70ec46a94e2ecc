/* Seeded random numbers (SplitMix64). Generated datasets and checksums depend on the sequence. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct {
    uint64_t state;
} Random;

static inline uint64_t random_next(Random *random)
{
    uint64_t value = random->state += UINT64_C(0x9E3779B97F4A7C15);
    value = (value ^ (value >> 30)) * UINT64_C(0xBF58476D1CE4E5B9);
    value = (value ^ (value >> 27)) * UINT64_C(0x94D049BB133111EB);
    return value ^ (value >> 31);
}

/* The seed of an independent stream, named by a parent seed and a number. Calls nest. */
static inline uint64_t random_derive(uint64_t seed, uint64_t stream)
{
    Random parent = {seed};
    Random child = {random_next(&parent) ^ stream};
    return random_next(&child);
}

/* Uniform over [0, bound); 0 when bound is 0. */
static inline uint64_t random_below(Random *random, uint64_t bound)
{
    return (uint64_t)(((unsigned __int128)random_next(random) * bound) >> 64);
}

/* Uniform over [low, high). */
static inline double random_between(Random *random, double low, double high)
{
    return low + (high - low) * ((double)(random_next(random) >> 11) * 0x1p-53);
}

/* Mean 0, deviation 1. */
double random_normal(Random *random);

void random_shuffle(Random *random, uint32_t *items, size_t count);
