#include "trace/table.h"

#include "base/random.h"

#include <stdlib.h>
#include <string.h>

typedef struct TableSlot {
    uint64_t key;
    uint32_t successor; /* the index plus one, so that zeroed slots are empty */
} TableSlot;

static TableSlot *slot_find(const HashTable *table, uint64_t key)
{
    size_t mask = table->capacity - 1;
    size_t at = random_next(&(Random){key}) & mask;
    while (table->slots[at].successor && table->slots[at].key != key)
        at = (at + 1) & mask;
    return &table->slots[at];
}

uint32_t table_get(const HashTable *table, uint64_t key)
{
    return table->count ? slot_find(table, key)->successor - 1 : NO_INDEX;
}

static bool table_grow(HashTable *table)
{
    HashTable larger = {.capacity = MAX(64, table->capacity * 2), .count = table->count};
    larger.slots = calloc(larger.capacity, sizeof *larger.slots);
    if (!larger.slots)
        return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].successor)
            *slot_find(&larger, table->slots[i].key) = table->slots[i];
    }
    free(table->slots);
    *table = larger;
    return true;
}

bool table_put(HashTable *table, uint64_t key, uint32_t index)
{
    if (table->count * 4 >= table->capacity * 3 && !table_grow(table))
        return false;
    TableSlot *slot = slot_find(table, key);
    table->count += !slot->successor;
    *slot = (TableSlot){key, index + 1};
    return true;
}

void table_free(HashTable *table)
{
    free(table->slots);
    *table = (HashTable){0};
}

uint64_t hash_bytes(uint64_t seed, const void *bytes, size_t size)
{
    const char *at = bytes;
    uint64_t hash = seed + size;
    uint64_t word;
    for (; size >= sizeof word; size -= sizeof word, at += sizeof word) {
        memcpy(&word, at, sizeof word);
        hash = (hash ^ word) * UINT64_C(0x9FB21C651E98DF25);
        hash ^= hash >> 29;
    }
    word = 0;
    memcpy(&word, at, size);
    return random_derive(hash, word);
}
