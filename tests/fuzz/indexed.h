/* A shard and its index file in memory, for the targets of formats that have an index. */
#pragma once

#include "base/array.h"
#include "base/random.h"
#include "format/index.h"
#include "fuzz.h"

enum { FUZZ_EXTENT_LIMIT = 64, FUZZ_RECORD_LIMIT = 2000 };

typedef struct {
    Bytes shard;
    Bytes beside; /* under every name */
} MemoryFiles;

static inline uint64_t memory_size(void *context, const char *beside)
{
    (void)beside;
    const MemoryFiles *files = context;
    return files->beside.size > 0 ? files->beside.size : INDEX_ABSENT;
}

static inline const uint8_t *memory_range(void *context, const char *beside, uint64_t offset,
                                          size_t size, Error *error)
{
    (void)error;
    const MemoryFiles *files = context;
    Bytes file = beside ? files->beside : files->shard;
    require(offset <= file.size && size <= file.size - offset);
    return file.data + offset;
}

/* A digest of the records of one extent, whose bytes come STEP at a time. */
static inline uint64_t extent_digest(const Format *format, void *state, Bytes rest, size_t step)
{
    uint64_t digest = 0;
    for (unsigned records = 0; records < FUZZ_RECORD_LIMIT;) {
        Frame frame = {0};
        Error error = {0};
        size_t consumed = 0;
        FrameEvent event =
            format->next(state, rest.data, MIN(rest.size, step), &consumed, &frame, &error);
        Bytes taken;
        require(wire_take(&rest, consumed, &taken));
        if (event == FRAME_MORE && rest.size == 0)
            event = format->finish(state, &frame, &error);
        else if (event == FRAME_MORE)
            continue;
        if (event == FRAME_MORE || event == FRAME_DAMAGED ||
            (event == FRAME_PAYLOAD && !wire_take(&rest, frame.payload_bytes, &taken)))
            return random_derive(digest, event);
        if (event == FRAME_RECORD)
            taken = (Bytes){frame.held, frame.held ? frame.payload_bytes : 0};
        digest = random_derive(digest, crc32c_update(0, taken.data, taken.size));
        records++;
    }
    return digest;
}

/* Every extent lies within the shard, and gives the same records whole as in pieces. */
static inline void indexed_check(FormatKind kind, FormatSettings settings, Access access,
                                 MemoryFiles files)
{
    const Format *format = format_get(kind);
    IndexSource source = {&files,       "a/b.bin", files.shard.size, access, memory_size,
                          memory_range, NULL};
    ShardIndex index = {0};
    Error error = {0};
    void *state = format_state_create();
    require(state);
    require(format->index(&source, &settings, &index, &error) == (error.kind == ERROR_NONE));
    for (uint64_t i = 0; i < MIN(index.extent_count, FUZZ_EXTENT_LIMIT); i++) {
        Extent extent = format->locate(&index, i);
        require(extent.bytes > 0 && extent.bytes <= index.largest_extent_bytes);
        Bytes bytes = {memory_range(&files, NULL, extent.offset, extent.bytes, NULL), extent.bytes};
        format->begin_extent(state, &settings, &extent);
        uint64_t whole = extent_digest(format, state, bytes, SIZE_MAX);
        format->begin_extent(state, &settings, &extent);
        require(whole == extent_digest(format, state, bytes, 1 + files.shard.size % 23));
    }
    format_state_destroy(state);
    index_free(&index);
}
