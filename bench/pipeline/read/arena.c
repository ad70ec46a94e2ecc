/* Free chunks merge with free neighbours and wait in lists by size, sixteen lists to a doubling. */
#include "pipeline/read/arena.h"

#include "base/array.h"
#include "base/pages.h"
#include "base/units.h"

#include <stdlib.h>

enum { STEP_BITS = 4, BIN_COUNT = 64 << STEP_BITS, ALIGNMENT = 16 };

#define GROWTH_LEAST (4 * MIB)

typedef struct Chunk {
    size_t bytes_before; /* of the chunk before it, or 0 for a segment's first */
    size_t bytes : 63;   /* with this header */
    size_t is_free : 1;
    struct Chunk *next; /* only a free chunk has these two */
    struct Chunk *previous;
} Chunk;

#define HEADER_BYTES offsetof(Chunk, next)

/* Then its chunks, then a chunk that is never free. */
typedef struct Segment {
    struct Segment *next;
    size_t bytes;
} Segment;

struct Arena {
    Segment *segments;
    size_t mapped_bytes;
    size_t limit_bytes;
    uint64_t occupied[BIN_COUNT / 64];
    Chunk *bins[BIN_COUNT];
};

static Chunk *chunk_after(Chunk *chunk)
{
    return (Chunk *)((char *)chunk + (size_t)chunk->bytes);
}

static void chunk_resize(Chunk *chunk, size_t bytes)
{
    chunk->bytes = bytes & (SIZE_MAX >> 1);
    chunk_after(chunk)->bytes_before = bytes;
}

static size_t bin_of(size_t bytes)
{
    size_t shift = (size_t)(63 - __builtin_clzll(bytes) - STEP_BITS);
    return (shift << STEP_BITS) + (bytes >> shift);
}

static void bin_insert(Arena *arena, Chunk *chunk)
{
    size_t bin = bin_of(chunk->bytes);
    chunk->is_free = true;
    chunk->previous = NULL;
    chunk->next = arena->bins[bin];
    if (chunk->next)
        chunk->next->previous = chunk;
    arena->bins[bin] = chunk;
    arena->occupied[bin / 64] |= UINT64_C(1) << bin % 64;
}

static void bin_remove(Arena *arena, Chunk *chunk)
{
    size_t bin = bin_of(chunk->bytes);
    chunk->is_free = false;
    if (chunk->next)
        chunk->next->previous = chunk->previous;
    if (chunk->previous)
        chunk->previous->next = chunk->next;
    else
        arena->bins[bin] = chunk->next;
    if (!arena->bins[bin])
        arena->occupied[bin / 64] &= ~(UINT64_C(1) << bin % 64);
}

static Chunk *chunk_find(const Arena *arena, size_t bytes)
{
    size_t bin = bin_of(bytes);
    if (arena->bins[bin] && (size_t)arena->bins[bin]->bytes >= bytes)
        return arena->bins[bin];
    for (bin++; bin < BIN_COUNT; bin = round_up(bin + 1, 64)) {
        uint64_t occupied = arena->occupied[bin / 64] >> bin % 64;
        if (occupied)
            return arena->bins[bin + (size_t)__builtin_ctzll(occupied)];
    }
    return NULL;
}

static Chunk *segment_add(Arena *arena, size_t chunk_bytes, bool touch)
{
    size_t bytes = round_up(sizeof(Segment) + chunk_bytes + sizeof(Chunk), PAGE_BYTES);
    Segment *segment = arena->mapped_bytes + bytes <= arena->limit_bytes ? pages_map(bytes) : NULL;
    if (!segment)
        return NULL;
    if (touch)
        pages_touch(segment, bytes);
    *segment = (Segment){arena->segments, bytes};
    arena->segments = segment;
    arena->mapped_bytes += bytes;
    Chunk *chunk = (Chunk *)(segment + 1);
    chunk_resize(chunk, bytes - sizeof(Segment) - sizeof(Chunk));
    bin_insert(arena, chunk);
    return chunk;
}

Arena *arena_create(size_t expected_bytes, size_t limit_bytes)
{
    Arena *arena = calloc(1, sizeof *arena);
    if (!arena)
        return NULL;
    arena->limit_bytes = limit_bytes;
    if (segment_add(arena, MAX(expected_bytes, sizeof(Chunk)), true))
        return arena;
    free(arena);
    return NULL;
}

void arena_destroy(Arena *arena)
{
    for (Segment *segment = arena ? arena->segments : NULL, *next; segment; segment = next) {
        next = segment->next;
        pages_unmap(segment, segment->bytes);
    }
    free(arena);
}

uint8_t *arena_take(Arena *arena, size_t bytes)
{
    if (bytes > arena->limit_bytes)
        return NULL;
    bytes = MAX(round_up(bytes + HEADER_BYTES, ALIGNMENT), sizeof(Chunk));
    Chunk *chunk = chunk_find(arena, bytes);
    if (!chunk)
        chunk = segment_add(arena, MAX(bytes, MAX(arena->mapped_bytes / 16, GROWTH_LEAST)), false);
    if (!chunk)
        return NULL;
    bin_remove(arena, chunk);
    size_t spare = (size_t)chunk->bytes - bytes;
    if (spare >= sizeof(Chunk)) {
        chunk_resize(chunk, bytes);
        chunk_resize(chunk_after(chunk), spare);
        bin_insert(arena, chunk_after(chunk));
    }
    return (uint8_t *)chunk + HEADER_BYTES;
}

void arena_give_back(Arena *arena, const uint8_t *bytes)
{
    Chunk *chunk = (Chunk *)(bytes - HEADER_BYTES);
    size_t merged = chunk->bytes;
    Chunk *after = chunk_after(chunk);
    if (after->is_free) {
        bin_remove(arena, after);
        merged += (size_t)after->bytes;
    }
    Chunk *before = (Chunk *)((char *)chunk - chunk->bytes_before);
    if (before->is_free) {
        bin_remove(arena, before);
        merged += (size_t)before->bytes;
        chunk = before;
    }
    chunk_resize(chunk, merged);
    bin_insert(arena, chunk);
}

size_t arena_mapped_bytes(const Arena *arena)
{
    return arena->mapped_bytes;
}
