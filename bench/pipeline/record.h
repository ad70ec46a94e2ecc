/* A record on its way from a reader to a worker. The reader owns its bytes throughout. */
#pragma once

#include "format/format.h"

typedef struct Block Block;

typedef struct {
    const uint8_t *payload;
    uint64_t payload_bytes;
    Block *blocks; /* the read buffers that it is a view of, or NULL for a copy in the arena */
    uint64_t index;
    uint64_t offset;
    uint64_t payload_offset;
    int64_t label;
    uint32_t shard;
    uint16_t block_count;
    uint8_t format; /* a FormatKind */
    bool compressed : 1;
    bool decoded : 1; /* by its framer, so its bytes are not the file's */
} Record;
