#pragma once

#include "store/store.h"

/* Writes a whole file, so that it appears whole or not at all wherever the store or the mount has a
 * way to. Without REPLACE, EEXIST where PATH is taken. */
int store_save(const char *path, const void *data, size_t size, bool replace);

/* Syncs a written file, where the mount can, and closes it. After a failed sync it is still open.
 */
int store_finish(StoreFile *file);
