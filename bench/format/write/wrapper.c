#include "format/write/wrapper.h"

#include "base/array.h"
#include "format/write/example.h"

#include <endian.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#define TAR_BLOCK ((size_t)512)

enum { TFRECORD_HEADER_BYTES = 12 };

const char *record_extension(const RecordFacts *facts)
{
    return facts->width ? "jpg" : "bin";
}

static void crc_put(uint8_t *out, uint32_t crc)
{
    uint32_t masked = htole32((crc >> 15 | crc << 17) + 0xA282EAD8U);
    memcpy(out, &masked, sizeof masked);
}

static void tfrecord_begin(Wrapper *wrapper, const RecordFacts *facts)
{
    uint8_t *example = wrapper->head + TFRECORD_HEADER_BYTES;
    size_t size = example_write_head(facts, example);
    uint64_t length = htole64(size + facts->content_bytes);
    memcpy(wrapper->head, &length, sizeof length);
    crc_put(wrapper->head + sizeof length, crc32c_update(0, &length, sizeof length));
    wrapper->head_bytes = TFRECORD_HEADER_BYTES + size;
    wrapper->tail_bytes = sizeof wrapper->crc;
    wrapper_absorb(wrapper, example, size);
}

static void octal_put(uint8_t *field, size_t digits, uint64_t value)
{
    for (; digits > 0; value >>= 3)
        field[--digits] = (uint8_t)('0' + (value & 7));
}

/* A ustar header. Its time is 0, so that the bytes depend on the seed alone. */
static void member_put(uint8_t *block, const char *key, const char *extension, uint64_t size)
{
    memset(block, 0, TAR_BLOCK);
    snprintf((char *)block, 100, "%s.%s", key, extension);
    octal_put(block + 100, 7, 0644);
    octal_put(block + 108, 7, 0); /* owner */
    octal_put(block + 116, 7, 0); /* group */
    octal_put(block + 124, 11, size);
    octal_put(block + 136, 11, 0); /* time */
    memset(block + 148, ' ', 8);   /* the checksum, while it is summed */
    block[156] = '0';              /* a regular file */
    memcpy(block + 257, "ustar", 6);
    octal_put(block + 263, 2, 0); /* version */
    uint64_t sum = 0;
    for (size_t i = 0; i < TAR_BLOCK; i++)
        sum += block[i];
    octal_put(block + 148, 6, sum);
    block[154] = 0;
}

static void webdataset_begin(Wrapper *wrapper, const RecordFacts *facts)
{
    if (facts->label >= 0) {
        char *label = memset(wrapper->head + TAR_BLOCK, 0, TAR_BLOCK);
        int size = snprintf(label, TAR_BLOCK, "%" PRId64, facts->label);
        member_put(wrapper->head, facts->key, "cls", (uint64_t)size);
        wrapper->head_bytes = 2 * TAR_BLOCK;
    }
    member_put(wrapper->head + wrapper->head_bytes, facts->key, record_extension(facts),
               facts->content_bytes);
    wrapper->head_bytes += TAR_BLOCK;
    wrapper->tail_bytes = round_up(facts->content_bytes, TAR_BLOCK) - facts->content_bytes;
    memset(wrapper->tail, 0, wrapper->tail_bytes);
}

void wrapper_begin(Wrapper *wrapper, FormatKind kind, const RecordFacts *facts)
{
    wrapper->kind = kind;
    wrapper->crc = 0;
    wrapper->head_bytes = wrapper->tail_bytes = 0;
    if (kind == FORMAT_TFRECORD)
        tfrecord_begin(wrapper, facts);
    else if (kind == FORMAT_WEBDATASET)
        webdataset_begin(wrapper, facts);
}

void wrapper_absorb(Wrapper *wrapper, const uint8_t *content, size_t size)
{
    if (wrapper->kind != FORMAT_TFRECORD)
        return;
    wrapper->crc = crc32c_update(wrapper->crc, content, size);
    crc_put(wrapper->tail, wrapper->crc);
}

size_t wrapper_end_bytes(FormatKind kind)
{
    return kind == FORMAT_WEBDATASET ? 2 * TAR_BLOCK : 0;
}
