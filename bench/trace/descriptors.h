/* A traced process's descriptor table, kept as the kernel keeps it. */
#pragma once

#include "trace/table.h"

/* Shared by the descriptors that dup and fork made of it. */
typedef struct {
    uint32_t file;
    uint32_t references;
    uint32_t reads_in_flight;
    uint64_t position;
} TracedFile;

typedef struct Descriptors Descriptors;

/* A copy of ORIGINAL, or empty if that is NULL. NULL when memory runs out. */
Descriptors *descriptors_copy(const Descriptors *original);
Descriptors *descriptors_share(Descriptors *descriptors);
void descriptors_release(Descriptors *descriptors);

/* NULL when NUMBER is not known to be a file. */
TracedFile *descriptors_get(const Descriptors *descriptors, int64_t number);

/* False when memory runs out. A NUMBER beyond any real one is ignored. */
bool descriptors_open(Descriptors *descriptors, int64_t number, uint32_t file, bool close_on_exec);
bool descriptors_duplicate(Descriptors *descriptors, int64_t from, int64_t to, bool close_on_exec);

void descriptors_close(Descriptors *descriptors, int64_t first, int64_t last);
void descriptors_exec(Descriptors *descriptors);
