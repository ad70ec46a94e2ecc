#include "pipeline/work/new_memory.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/pages.h"
#include "measure/statistics.h"

#include <math.h>
#include <stdlib.h>
#include <sys/mman.h>

enum {
    MAPPED_BYTES = 1 << 20, /* too few for a huge page */
    HUGE_PAGE_BYTES = 2 << 20,
    BLOCK_BYTES = 40 << 20, /* above 32 MiB, malloc always maps and unmaps */
};

/* Each of these returns the bytes that it used. */
static size_t mapping_use(int sharing)
{
    char *memory = mmap(NULL, MAPPED_BYTES, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        return 0;
    pages_touch(memory, MAPPED_BYTES);
    munmap(memory, MAPPED_BYTES);
    return MAPPED_BYTES;
}

static size_t heap_use(void)
{
    return mapping_use(MAP_PRIVATE);
}

static size_t shared_use(void)
{
    return mapping_use(MAP_SHARED);
}

static size_t block_use(void)
{
    char *block = malloc(BLOCK_BYTES);
    if (!block)
        return 0;
    pages_touch(block + (round_up((uintptr_t)block, HUGE_PAGE_BYTES) - (uintptr_t)block),
                HUGE_PAGE_BYTES);
    free(block);
    return HUGE_PAGE_BYTES;
}

/* The median of three tries. */
static double cost_of(size_t (*use)(void))
{
    double costs[3];
    for (size_t i = 0; i < COUNT_OF(costs); i++) {
        uint64_t start_ns = clock_thread_cpu_ns();
        size_t bytes = use();
        if (bytes == 0)
            return NAN;
        costs[i] = (double)(clock_thread_cpu_ns() - start_ns) / (double)bytes;
    }
    return values_median(costs, COUNT_OF(costs));
}

NewMemoryCosts new_memory_measure(void)
{
    return (NewMemoryCosts){cost_of(heap_use), cost_of(block_use), cost_of(shared_use)};
}
