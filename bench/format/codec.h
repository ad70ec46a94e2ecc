/* The libraries that decompress a stream, behind one table. Private to this folder. */
#pragma once

#include "format/format.h"

/* A step moves the pointers past what it took and what it gave. Sizes fit 32 bits. */
typedef struct {
    const uint8_t *in;
    size_t in_size;
    uint8_t *out;
    size_t out_size;
    const char *damage; /* after CODEC_DAMAGED: a constant that says how */
} CodecStep;

typedef enum { CODEC_MORE, CODEC_MEMBER_END, CODEC_DAMAGED, CODEC_NO_MEMORY } CodecStatus;

typedef struct {
    size_t state_bytes;
    bool padded; /* zeros may follow a member */

    /* Starts a member. STATE is zeroed at first, and later as the last member left it. */
    bool (*begin)(void *state);
    CodecStatus (*step)(void *state, CodecStep *step);
    void (*end)(void *state);
} Codec;

/* NULL where this build lacks the library. */
const Codec *codec_get(Compression compression);
