#include "format/parquet/integers.h"

#include "base/array.h"
#include "format/parquet/thrift.h"

enum { DELTA_BLOCK_LIMIT = 1 << 24 };

static bool bits_load(Bytes bits, uint64_t offset, unsigned width, uint64_t *value)
{
    uint64_t end = divide_up(offset + width, 8);
    if (end > bits.size)
        return false;
    unsigned __int128 window = 0;
    while (end > offset / 8)
        window = window << 8 | bits.data[--end];
    *value = (uint64_t)(window >> offset % 8 & (((unsigned __int128)1 << width) - 1));
    return true;
}

/* Some writers leave out the padding of the last group, so only what is used must be there. */
static Bytes bits_take(Bytes *input, uint64_t size)
{
    Bytes taken = {0};
    if (input->size > 0)
        wire_take(input, MIN(size, input->size), &taken);
    return taken;
}

bool runs_next(RunReader *reader, uint64_t *value)
{
    while (reader->left == 0) {
        uint64_t header;
        if (!wire_varint(&reader->input, &header) || header > UINT32_MAX)
            return false;
        reader->packed = header & 1;
        reader->left = (header >> 1) * (reader->packed ? 8 : 1);
        reader->bits = bits_take(&reader->input, reader->packed ? (header >> 1) * reader->width
                                                                : divide_up(reader->width, 8));
        reader->bit_offset = 0;
    }
    reader->left--;
    uint64_t offset = reader->bit_offset;
    reader->bit_offset += reader->packed ? reader->width : 0;
    return bits_load(reader->bits, offset, reader->width, value);
}

static bool miniblock_begin(DeltaReader *reader)
{
    uint64_t least;
    if (reader->widths.size == 0) {
        if (!wire_varint(&reader->input, &least) ||
            !wire_take(&reader->input, reader->miniblocks, &reader->widths))
            return false;
        reader->least_delta = (uint64_t)zigzag_decode(least);
    }
    reader->width = *reader->widths.data++;
    reader->widths.size--;
    reader->bits = bits_take(&reader->input, reader->miniblock_values * reader->width / 8);
    reader->place = 0;
    return reader->width <= 64;
}

bool deltas_begin(DeltaReader *reader, Bytes *input, uint64_t count_limit)
{
    uint64_t block_values;
    *reader = (DeltaReader){.input = *input};
    if (!wire_varint(&reader->input, &block_values) ||
        !wire_varint(&reader->input, &reader->miniblocks) ||
        !wire_varint(&reader->input, &reader->left) ||
        !wire_varint(&reader->input, &reader->value) || reader->left > count_limit ||
        block_values == 0 || block_values > DELTA_BLOCK_LIMIT || reader->miniblocks == 0 ||
        reader->miniblocks > block_values || block_values % (8 * reader->miniblocks) != 0)
        return false;
    reader->value = (uint64_t)zigzag_decode(reader->value);
    reader->place = reader->miniblock_values = block_values / reader->miniblocks;
    DeltaReader ahead = *reader;
    for (uint64_t passed = 1; passed < reader->left; passed += reader->miniblock_values)
        if (!miniblock_begin(&ahead))
            return false;
    *input = ahead.input;
    return true;
}

bool deltas_next(DeltaReader *reader, uint64_t *value)
{
    if (reader->left == 0)
        return false;
    reader->left--;
    if (reader->begun) {
        uint64_t delta;
        if ((reader->place == reader->miniblock_values && !miniblock_begin(reader)) ||
            !bits_load(reader->bits, reader->place++ * reader->width, reader->width, &delta))
            return false;
        reader->value += reader->least_delta + delta;
    }
    reader->begun = true;
    *value = reader->value;
    return true;
}
