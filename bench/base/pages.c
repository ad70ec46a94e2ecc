#include "base/pages.h"

#include <sys/mman.h>

void *pages_map(size_t bytes)
{
    void *pages = mmap(NULL, bytes, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (pages == MAP_FAILED)
        return NULL;
    madvise(pages, bytes, MADV_HUGEPAGE);
    return pages;
}

void pages_unmap(void *pages, size_t bytes)
{
    if (pages)
        munmap(pages, bytes);
}

void pages_touch(void *pages, size_t bytes)
{
    for (size_t offset = 0; offset < bytes; offset += PAGE_BYTES)
        ((volatile char *)pages)[offset] = 0;
}
