/* Names, by their first bytes, the kinds of file that feedbench meets and does not read. */
#pragma once

#include "base/text.h"

typedef enum {
    FOREIGN_IMAGE,    /* a picture that other loaders decode */
    FOREIGN_DATA,     /* an array, a table, sound or video */
    FOREIGN_ARCHIVE,  /* its samples appear once it is unpacked */
    FOREIGN_STAND_IN, /* what a download left in place of the data */
} ForeignRole;

typedef struct {
    const char *name;
    ForeignRole role;
    size_t offset;
    const char *magic;
    size_t magic_bytes;
} Foreign;

#define FOREIGN_LFS_POINTER "Git LFS pointer"

/* NULL for bytes of no such kind. */
const Foreign *foreign_identify(const uint8_t *bytes, size_t size);

/* A set of kinds is their bits together. The list is of their names, and is TEXT's string. */
uint64_t foreign_bit(const char *name);
const char *foreign_list(uint64_t bits, Text *text);
