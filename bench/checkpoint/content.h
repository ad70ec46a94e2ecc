/* The bytes of a checkpoint's file, which follow from a seed and so can be checked anywhere.
 *
 * Making fresh bytes would take a tenth of the time on fast storage. So a block is made once, off
 * the clock, and before each write every page of it gets a stamp of its place in the file. No page
 * equals another, and none compresses unless it is seen together with one a whole block away. */
#pragma once

#include <stddef.h>
#include <stdint.h>

enum { CONTENT_PAGE_BYTES = 4096 };

typedef struct {
    uint64_t seed;
    size_t block_bytes; /* whole pages */
} FileContent;

/* Every block is aligned for words, and has room for whole pages. Offsets are of whole pages. */
void content_fill(FileContent content, void *block);

/* Turns a filled BLOCK into the bytes at OFFSET, a multiple of the block's size. */
void content_stamp(FileContent content, void *block, uint64_t offset);

/* How many of the SIZE bytes read at OFFSET are right before the first wrong one. */
size_t content_check(FileContent content, const void *data, size_t size, uint64_t offset);
