/* Protocol Buffers' wire format, read in place. Inline, since it runs for every field. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef enum {
    WIRE_VARINT = 0,
    WIRE_FIXED64 = 1,
    WIRE_BYTES = 2,
    WIRE_GROUP_START = 3,
    WIRE_GROUP_END = 4,
    WIRE_FIXED32 = 5,
} WireType;

enum { WIRE_TYPE_BITS = 3, WIRE_GROUP_DEPTH_LIMIT = 100 };

#define WIRE_TAG(number, type) ((uint64_t)(number) << WIRE_TYPE_BITS | (type))

typedef struct {
    const uint8_t *data;
    size_t size;
} Bytes;

typedef struct {
    uint64_t tag;
    Bytes value; /* as encoded, without a length; nothing for a group */
} WireField;

/* Each of these advances INPUT past what it read, or is false for malformed input. */

static inline bool wire_take(Bytes *input, uint64_t size, Bytes *taken)
{
    if (size > input->size)
        return false;
    *taken = (Bytes){input->data, size};
    *input = (Bytes){input->data + size, input->size - size};
    return true;
}

static inline bool wire_varint(Bytes *input, uint64_t *value)
{
    *value = 0;
    for (unsigned shift = 0; shift < 64 && input->size > 0; shift += 7) {
        uint8_t byte = *input->data++;
        input->size--;
        *value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            return true;
    }
    return false;
}

static inline WireType wire_type(uint64_t tag)
{
    return (WireType)(tag & ((1U << WIRE_TYPE_BITS) - 1));
}

static inline bool wire_token(Bytes *input, WireField *field)
{
    if (!wire_varint(input, &field->tag) || field->tag < WIRE_TAG(1, 0) || field->tag > UINT32_MAX)
        return false;
    uint64_t number;
    Bytes ahead = *input;
    switch (wire_type(field->tag)) {
    case WIRE_BYTES:
        return wire_varint(input, &number) && wire_take(input, number, &field->value);
    case WIRE_VARINT:
        return wire_varint(&ahead, &number) &&
               wire_take(input, input->size - ahead.size, &field->value);
    case WIRE_FIXED32:
        return wire_take(input, 4, &field->value);
    case WIRE_FIXED64:
        return wire_take(input, 8, &field->value);
    case WIRE_GROUP_START:
    case WIRE_GROUP_END:
        return wire_take(input, 0, &field->value);
    }
    return false;
}

/* Skips to the end of the group that START_TAG opened. */
bool wire_skip_group(Bytes *input, uint64_t start_tag);

static inline bool wire_field(Bytes *input, WireField *field)
{
    if (!wire_token(input, field) || wire_type(field->tag) == WIRE_GROUP_END)
        return false;
    return wire_type(field->tag) != WIRE_GROUP_START || wire_skip_group(input, field->tag);
}
