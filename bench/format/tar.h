/* The members of a tar stream: V7, ustar, pax and GNU. */
#pragma once

#include "format/format.h"

enum { TAR_BLOCK_BYTES = 512, TAR_NAME_BYTES = 4096 };

typedef enum {
    TAR_MORE,    /* all the bytes were consumed */
    TAR_FILE,    /* a regular file: see name, size and member_offset */
    TAR_END,     /* an end marker; another archive may follow */
    TAR_DAMAGED, /* after a failed checksum, `suspect` is set and `block` has the header */
} TarEvent;

typedef enum { PAX_LENGTH, PAX_KEY, PAX_PATH, PAX_SIZE, PAX_OTHER } PaxPart;

/* One "LENGTH key=value\n" line of a pax header, read as it streams by. */
typedef struct {
    PaxPart part;
    uint64_t length;
    uint64_t position;
    size_t key_length;
    char key[12]; /* its start */
} PaxLine;

typedef struct {
    uint64_t offset;        /* of the next byte */
    uint64_t member_offset; /* of the member's first header, which may be an extended one */
    uint64_t size;
    uint64_t skip_bytes;
    uint64_t extension_bytes; /* what is left of an extended header's data */
    uint8_t extension_type;
    bool extended; /* an extended header awaits its member */
    bool name_given;
    bool size_given;
    bool sparse; /* by its extended header */
    bool ended;
    bool suspect;
    PaxLine line;
    size_t name_length;
    size_t block_filled;
    uint8_t block[TAR_BLOCK_BYTES];
    char name[TAR_NAME_BYTES];
} TarReader;

bool tar_header_sound(const uint8_t block[TAR_BLOCK_BYTES]);
bool tar_header_has_magic(const uint8_t block[TAR_BLOCK_BYTES]);

void tar_begin(TarReader *reader);

/* Consumes bytes up to the next event. A file's content is skipped, except as tar_take says. */
TarEvent tar_next(TarReader *reader, const uint8_t *data, size_t size, size_t *consumed,
                  Error *error);

/* After TAR_FILE: the caller reads the content itself. */
void tar_take(TarReader *reader);

/* At the end of the stream: fails unless it was closed by an end marker. */
bool tar_finish(const TarReader *reader, Error *error);
