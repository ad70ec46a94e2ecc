/* Memory for copies of records, which have any size and are freed in any order. Unlike malloc, it
 * takes its page faults before the clock starts and never gives pages back. For one thread. */
#pragma once

#include <stddef.h>
#include <stdint.h>

typedef struct Arena Arena;

/* It grows past EXPECTED_BYTES when it must, up to LIMIT_BYTES. */
Arena *arena_create(size_t expected_bytes, size_t limit_bytes);
void arena_destroy(Arena *arena);

/* NULL at the limit. */
uint8_t *arena_take(Arena *arena, size_t bytes);
void arena_give_back(Arena *arena, const uint8_t *bytes);

size_t arena_mapped_bytes(const Arena *arena);
