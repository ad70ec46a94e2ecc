/* Parquet's two packings of integers, read one at a time so that no count sizes any memory. Each
 * function is false for malformed data, or for none left. */
#pragma once

#include "format/protobuf.h"

/* Runs of one value, and bit-packed groups: levels and dictionary indices. Set the first two. */
typedef struct {
    Bytes input;
    unsigned width; /* at most 32 bits */
    uint64_t left;  /* in this run */
    bool packed;
    Bytes bits;
    uint64_t bit_offset;
} RunReader;

bool runs_next(RunReader *reader, uint64_t *value);

/* DELTA_BINARY_PACKED. Values wrap at 64 bits; those of a narrower column are the low bits. */
typedef struct {
    Bytes input;
    uint64_t miniblocks; /* in a block */
    uint64_t miniblock_values;
    uint64_t left; /* in all */
    uint64_t value;
    bool begun;
    uint64_t least_delta;
    Bytes widths; /* of the block's miniblocks still to come */
    unsigned width;
    Bytes bits;
    uint64_t place; /* in the miniblock */
} DeltaReader;

/* Refuses more than COUNT_LIMIT values. Advances INPUT past them all. */
bool deltas_begin(DeltaReader *reader, Bytes *input, uint64_t count_limit);
bool deltas_next(DeltaReader *reader, uint64_t *value);
