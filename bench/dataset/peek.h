/* Small reads that leave the page cache as they found it. */
#pragma once

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

enum { PEEK_ALIGNMENT = 4096, PEEK_LIMIT_BYTES = 64 * 1024 };

typedef struct {
    int descriptor;
    bool direct;
} Peek;

/* Returns 0 or an errno value. */
int peek_open(Peek *peek, const char *path);
void peek_close(const Peek *peek);

/* BUFFER, SIZE and OFFSET are multiples of PEEK_ALIGNMENT. Returns the count, or -1 with errno. */
ssize_t peek_read(Peek *peek, uint8_t *buffer, size_t size, uint64_t offset);
