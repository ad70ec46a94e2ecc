#include "trace/descriptors.h"

#include <stdlib.h>

enum { DESCRIPTOR_LIMIT = 1 << 20 };

typedef struct {
    TracedFile *open;
    bool close_on_exec;
} Descriptor;

struct Descriptors {
    Descriptor *slots;
    size_t count, capacity, references;
};

static void slot_clear(Descriptor *slot)
{
    if (slot->open && !--slot->open->references)
        free(slot->open);
    *slot = (Descriptor){0};
}

static bool slot_set(Descriptors *descriptors, size_t number, Descriptor slot)
{
    if (!array_reserve(&descriptors->slots, &descriptors->capacity, number + 1, sizeof slot))
        return false;
    while (descriptors->count <= number)
        descriptors->slots[descriptors->count++] = (Descriptor){0};
    if (slot.open)
        slot.open->references++;
    slot_clear(&descriptors->slots[number]);
    descriptors->slots[number] = slot;
    return true;
}

Descriptors *descriptors_copy(const Descriptors *original)
{
    Descriptors *copy = calloc(1, sizeof *copy);
    if (!copy)
        return NULL;
    copy->references = 1;
    for (size_t i = 0; original && i < original->count; i++) {
        if (original->slots[i].open && !slot_set(copy, i, original->slots[i])) {
            descriptors_release(copy);
            return NULL;
        }
    }
    return copy;
}

Descriptors *descriptors_share(Descriptors *descriptors)
{
    descriptors->references++;
    return descriptors;
}

void descriptors_release(Descriptors *descriptors)
{
    if (!descriptors || --descriptors->references)
        return;
    descriptors_close(descriptors, 0, DESCRIPTOR_LIMIT);
    free(descriptors->slots);
    free(descriptors);
}

TracedFile *descriptors_get(const Descriptors *descriptors, int64_t number)
{
    return (uint64_t)number < descriptors->count ? descriptors->slots[number].open : NULL;
}

bool descriptors_open(Descriptors *descriptors, int64_t number, uint32_t file, bool close_on_exec)
{
    if ((uint64_t)number >= DESCRIPTOR_LIMIT)
        return true;
    if (!slot_set(descriptors, (size_t)number, (Descriptor){0}))
        return false;
    TracedFile *open = malloc(sizeof *open);
    if (open)
        *open = (TracedFile){.file = file, .references = 1};
    descriptors->slots[number] = (Descriptor){open, close_on_exec};
    return open != NULL;
}

bool descriptors_duplicate(Descriptors *descriptors, int64_t from, int64_t to, bool close_on_exec)
{
    Descriptor slot = {descriptors_get(descriptors, from), close_on_exec};
    return (uint64_t)to >= DESCRIPTOR_LIMIT || slot_set(descriptors, (size_t)to, slot);
}

void descriptors_close(Descriptors *descriptors, int64_t first, int64_t last)
{
    for (int64_t i = first; i <= last && (uint64_t)i < descriptors->count; i++)
        slot_clear(&descriptors->slots[i]);
}

void descriptors_exec(Descriptors *descriptors)
{
    for (size_t i = 0; i < descriptors->count; i++) {
        if (descriptors->slots[i].close_on_exec)
            slot_clear(&descriptors->slots[i]);
    }
}
