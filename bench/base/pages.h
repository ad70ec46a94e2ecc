/* Large blocks of zeroed memory, straight from the kernel and aligned for O_DIRECT. */
#pragma once

#include <stddef.h>

enum { PAGE_BYTES = 4096 };

/* NULL when there is no room. A page costs nothing until it is touched. */
void *pages_map(size_t bytes);
void pages_unmap(void *pages, size_t bytes);

/* Takes the page faults now, off the clock and on the calling thread's NUMA node. */
void pages_touch(void *pages, size_t bytes);
