/* One thread's counters. That thread alone writes them; any thread may read them. */
#pragma once

#include "measure/snapshot.h"

#include <stdatomic.h>

/* After the counters of a snapshot come those that only a load needs. */
enum {
    GAUGE_PAGED_BYTES = COUNTER_COUNT, /* the bytes read, each read rounded up to whole pages */
    GAUGE_UNPROBED_BYTES, /* read from files whose residency the kernel would not tell */
    GAUGE_COUNT,
    GAUGE_NO_STATE = 0, /* COUNTER_SECONDS, which no thread counts */
};

/* Start from zeroes. A slot holds twice its total. While the thread is in a state, that state's
 * slot holds twice (total - the time of entry) plus one, so one load gives the time up to now. */
typedef struct {
    _Alignas(64) _Atomic int64_t slots[GAUGE_COUNT];
    unsigned state;
} Gauges;

static inline void gauge_shift(Gauges *gauges, unsigned gauge, int64_t change)
{
    int64_t slot = atomic_load_explicit(&gauges->slots[gauge], memory_order_relaxed);
    atomic_store_explicit(&gauges->slots[gauge], slot + change, memory_order_relaxed);
}

static inline void gauge_add(Gauges *gauges, unsigned gauge, uint64_t amount)
{
    gauge_shift(gauges, gauge, 2 * (int64_t)amount);
}

static inline void gauge_set(Gauges *gauges, unsigned gauge, uint64_t level)
{
    atomic_store_explicit(&gauges->slots[gauge], 2 * (int64_t)level, memory_order_relaxed);
}

/* Leaves the current state for another: a thread is in one at a time. */
static inline void gauge_enter(Gauges *gauges, unsigned state, uint64_t at_ns)
{
    if (gauges->state != GAUGE_NO_STATE)
        gauge_shift(gauges, gauges->state, 2 * (int64_t)at_ns - 1);
    if (state != GAUGE_NO_STATE)
        gauge_shift(gauges, state, 1 - 2 * (int64_t)at_ns);
    gauges->state = state;
}

/* Summed over COUNT threads. */
static inline int64_t gauge_sum(const Gauges *gauges, size_t count, unsigned gauge, uint64_t now_ns)
{
    int64_t sum = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t slot = atomic_load_explicit(&gauges[i].slots[gauge], memory_order_relaxed);
        sum += slot % 2 == 0 ? slot / 2 : (slot - 1) / 2 + (int64_t)now_ns;
    }
    return sum;
}
