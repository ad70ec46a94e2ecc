/* Small reads that leave the page cache as they found it. */
#pragma once

#include "store/store.h"

#include <sys/types.h>

enum { PEEK_ALIGNMENT = 4096, PEEK_LIMIT_BYTES = 64 * 1024 };

typedef struct {
    StoreFile file;
    bool direct;
} Peek;

/* Returns 0 or a failure. PATH is borrowed until the close. */
int peek_open(Peek *peek, const char *path);
void peek_close(Peek *peek);

/* BUFFER, SIZE and OFFSET are multiples of PEEK_ALIGNMENT. Returns the count, or minus a failure.
 */
ssize_t peek_read(Peek *peek, uint8_t *buffer, size_t size, uint64_t offset);
