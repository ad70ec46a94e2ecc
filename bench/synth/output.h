/* Writes one new file after another at the disk's speed, past the page cache where it can. */
#pragma once

#include "synth/ledger.h"

typedef struct {
    uint8_t *buffer;
    size_t filled;
    StoreFile file;
    bool direct;
    bool reserved; /* the file may be longer than what was written */
    uint64_t expected_bytes;
    Receipt receipt; /* of what has left the buffer; of the file, once it is finished */
} Output;

/* Errors give the cause alone. Free the output in any case. */
bool output_init(Output *output, Error *error);
void output_free(Output *output);

/* PATH is borrowed until the caller closes or discards `file`. EXPECTED_BYTES is a hint. */
bool output_open(Output *output, const char *path, uint64_t expected_bytes, Error *error);

/* A DeflateSink, whose context is the output. */
bool output_write(void *context, const uint8_t *data, size_t size, Error *error);

/* Writes the last bytes, which are then on their way to the disk. */
bool output_finish(Output *output, Error *error);
