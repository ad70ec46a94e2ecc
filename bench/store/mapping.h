/* Reading a file through page faults, where a failure is a result and not a signal. */
#pragma once

#include "store/store.h"

typedef enum {
    MAPPING_NORMAL,     /* a fault fetches a whole read-ahead window around it */
    MAPPING_RANDOM,     /* a fault fetches its page */
    MAPPING_SEQUENTIAL, /* a fault fetches a window from there on */
    MAPPING_WILL_NEED,  /* random, and the range is asked for before it is touched */
} MappingAdvice;

/* On a thread that will call mapping_read. */
void mapping_catch_faults(void);

/* As store_read, for a store that can map. ENODEV says that the mount cannot. */
int64_t mapping_read(StoreFile *file, void *buffer, size_t size, uint64_t offset,
                     MappingAdvice advice);
