#include "image/encode/scan.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

enum { MARKER_HUFFMAN = 0xC4, MARKER_SCAN = 0xDA, CODE_BITS = 16, QUICK_BITS = 10 };

typedef struct {
    uint8_t length;
    uint8_t symbol;
} Code;

typedef struct {
    Code quick[1 << QUICK_BITS]; /* by the next bits; length 0 for a longer code */
    uint8_t counts[CODE_BITS];   /* of the codes of each length */
    uint8_t symbols[256];
} Huffman;

typedef struct {
    Huffman dc;
    Huffman ac;
} Tables;

static size_t segment_bytes(const uint8_t *segment)
{
    return 2 + ((size_t)segment[2] << 8 | segment[3]);
}

size_t scan_header_bytes(const EncodedJpeg *jpeg)
{
    size_t at = 2;
    while (jpeg->data[at + 1] != MARKER_SCAN)
        at += segment_bytes(jpeg->data + at);
    return at + segment_bytes(jpeg->data + at);
}

static void huffman_init(Huffman *huffman, const uint8_t *counts)
{
    size_t total = 0;
    for (size_t i = 0; i < CODE_BITS; i++)
        total += huffman->counts[i] = counts[i];
    const uint8_t *symbol = memcpy(huffman->symbols, counts + CODE_BITS, total);
    Code *next = huffman->quick;
    for (unsigned length = 1; length <= QUICK_BITS; length++)
        for (unsigned i = 0; i < counts[length - 1]; i++, symbol++)
            for (unsigned fill = 0; fill < 1U << (QUICK_BITS - length); fill++)
                *next++ = (Code){(uint8_t)length, *symbol};
}

/* libjpeg writes one table to a segment: number 0 for luma and 1 for chroma. */
static void tables_read(const EncodedJpeg *jpeg, Tables tables[2])
{
    for (const uint8_t *at = jpeg->data + 2; at[1] != MARKER_SCAN; at += segment_bytes(at))
        if (at[1] == MARKER_HUFFMAN)
            huffman_init(at[4] >> 4 ? &tables[at[4] & 1].ac : &tables[at[4] & 1].dc, at + 5);
}

static Code code_read(const Huffman *huffman, const uint8_t *bits, size_t position)
{
    uint32_t word;
    memcpy(&word, bits + position / 8, sizeof word);
    word = be32toh(word) << position % 8;
    Code code = huffman->quick[word >> (32 - QUICK_BITS)];
    for (uint32_t length = 1, first = 0, index = 0; !code.length && length <= CODE_BITS; length++) {
        uint32_t count = huffman->counts[length - 1];
        uint32_t rank = (word >> (32 - length)) - first;
        if (rank < count)
            code = (Code){(uint8_t)length, huffman->symbols[index + rank]};
        first = (first + count) << 1;
        index += count;
    }
    return code;
}

/* Returns the position of the next block, in bits. */
static size_t block_mark(const Tables *tables, Scan *scan, size_t position)
{
    Code code = code_read(&tables->dc, scan->bits, position);
    position += code.length + code.symbol;
    for (unsigned k = 1; k < 64; k += (code.symbol >> 4) + 1U) {
        code = code_read(&tables->ac, scan->bits, position);
        position += code.length;
        if (code.symbol == 0)
            break;
        unsigned size = code.symbol & 15;
        uint32_t marks = ((1U << size) - 1) << (24 - size - position % 8);
        uint8_t *free_bits = scan->free + position / 8;
        free_bits[0] |= (uint8_t)(marks >> 16);
        free_bits[1] = (uint8_t)(marks >> 8);
        free_bits[2] = (uint8_t)marks;
        position += size;
    }
    return position;
}

bool scan_extract(const EncodedJpeg *jpeg, const Picture *picture, Scan *scan)
{
    *scan = (Scan){.bits = calloc(jpeg->size + SCAN_SLACK_BYTES, 1),
                   .free = calloc(jpeg->size + SCAN_SLACK_BYTES, 1)};
    if (!scan->bits || !scan->free)
        return false;
    for (size_t at = scan_header_bytes(jpeg); at < jpeg->size - 2; at++) {
        scan->bits[scan->bytes++] = jpeg->data[at];
        at += jpeg->data[at] == 0xFF;
    }
    static const struct {
        unsigned luma, all;
    } units[] = {[SAMPLING_444] = {1, 3},
                 [SAMPLING_422] = {2, 4},
                 [SAMPLING_420] = {4, 6},
                 [SAMPLING_GREY] = {1, 1}};
    Tables tables[2] = {0};
    tables_read(jpeg, tables);
    size_t position = 0;
    for (uint64_t left = picture_blocks(picture) / units[picture->sampling].all; left > 0; left--)
        for (unsigned block = 0; block < units[picture->sampling].all; block++)
            position = block_mark(&tables[block >= units[picture->sampling].luma], scan, position);
    return true;
}

void scan_free(Scan *scan)
{
    free(scan->bits);
    free(scan->free);
}
