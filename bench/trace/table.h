/* A hash table from 64-bit keys to indexes. Start from {0}. */
#pragma once

#include "base/array.h"

#define NO_INDEX UINT32_MAX

typedef struct {
    struct TableSlot *slots;
    size_t capacity;
    size_t count;
} HashTable;

/* NO_INDEX when KEY is absent. */
uint32_t table_get(const HashTable *table, uint64_t key);

/* INDEX is not NO_INDEX. False when memory runs out. */
bool table_put(HashTable *table, uint64_t key, uint32_t index);
void table_free(HashTable *table);

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size);

static inline uint64_t key_pair(uint32_t high, uint32_t low)
{
    return (uint64_t)high << 32 | low;
}
