/* LMDB files, through liblmdb. It does its own I/O, so these need a store that can map. */
#pragma once

#include "format/index.h"

/* Lists the pairs of a file of FILE_BYTES without reading their values, and writes nothing, not
 * even a lock. Not for the main thread. Keys are cut to 64 bytes. Errors give the cause alone. */
bool database_list(const char *path, uint64_t file_bytes, KeyedValueVisit *visit, void *visitor,
                   Error *error);
