/* The bytes that a container puts before and after a record's content. The content itself only
 * passes by, so a record may be larger than any buffer. No I/O. */
#pragma once

#include "format/format.h"

enum { RECORD_BOX_LIMIT = 4, RECORD_CLASS_BYTES = 24, WRAPPER_BYTES = 2048 };

typedef struct {
    uint64_t content_bytes;
    char key[48];  /* unique, and without a dot */
    int64_t label; /* from 0, or -1 */
    char class_name[RECORD_CLASS_BYTES];
    uint32_t width; /* 0 for content that is no JPEG */
    uint32_t height;
    size_t box_count;
    float boxes[RECORD_BOX_LIMIT][4]; /* as in a Sample */
} RecordFacts;

/* Without the dot. */
const char *record_extension(const RecordFacts *facts);

typedef struct {
    FormatKind kind;
    uint32_t crc;
    size_t head_bytes;
    size_t tail_bytes;
    uint8_t head[WRAPPER_BYTES];
    uint8_t tail[WRAPPER_BYTES];
} Wrapper;

/* Gives the head and both sizes. The tail is right once all the content was absorbed, in order. */
void wrapper_begin(Wrapper *wrapper, FormatKind kind, const RecordFacts *facts);
void wrapper_absorb(Wrapper *wrapper, const uint8_t *content, size_t size);

/* The zeros that end a shard; at most WRAPPER_BYTES. */
size_t wrapper_end_bytes(FormatKind kind);
