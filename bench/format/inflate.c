#include "format/inflate.h"

#include "base/array.h"
#include "base/units.h"
#include "format/codec.h"
#include "format/protobuf.h"

#include <endian.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

/* On top of the limit, so that a small or a locally empty file gets through. */
#define EXPANSION_ALLOWANCE_BYTES (64 * MIB)

struct Inflater {
    void *states[COMPRESSION_COUNT]; /* each is made when it is first needed */
    Compression compression;
    bool inside_member;
    uint64_t max_expansion; /* 0 where no flag sets it */
    uint64_t in_bytes;
    uint64_t out_bytes;
};

Inflater *inflater_create(Error *error)
{
    Inflater *inflater = calloc(1, sizeof *inflater);
    if (!inflater)
        (void)error_no_memory(error);
    return inflater;
}

void inflater_destroy(Inflater *inflater)
{
    for (Compression each = 0; inflater && each < COMPRESSION_COUNT; each++) {
        if (inflater->states[each])
            codec_get(each)->end(inflater->states[each]);
        free(inflater->states[each]);
    }
    free(inflater);
}

void inflater_limit(Inflater *inflater, uint64_t expansion)
{
    inflater->max_expansion = expansion;
}

void inflater_begin(Inflater *inflater, Compression compression)
{
    inflater->compression = compression;
    inflater->inside_member = false;
    inflater->in_bytes = 0;
    inflater->out_bytes = 0;
}

static bool member_enter(Inflater *inflater, const Codec *codec, Error *error)
{
    void **state = &inflater->states[inflater->compression];
    if (!*state)
        *state = calloc(1, codec->state_bytes);
    inflater->inside_member = *state && codec->begin(*state);
    return inflater->inside_member || error_no_memory(error);
}

static bool expansion_check(const Inflater *inflater, Error *error)
{
    uint64_t limit = inflater->max_expansion ? inflater->max_expansion : INFLATE_EXPANSION_LIMIT;
    return inflater->out_bytes <= EXPANSION_ALLOWANCE_BYTES ||
           (inflater->out_bytes - EXPANSION_ALLOWANCE_BYTES) / limit <= inflater->in_bytes ||
           error_set(error, ERROR_DATA,
                     CAUSE_OVER_LIMIT "the %s stream expands past the limit of %" PRIu64
                                      " to 1; if it is sound, %s",
                     compression_name(inflater->compression), limit,
                     inflater->max_expansion ? "raise --max-expansion" : "decompress it first");
}

bool inflater_run(Inflater *inflater, const uint8_t *in, size_t in_size, size_t *consumed,
                  uint8_t *out, size_t out_size, size_t *produced, Error *error)
{
    const Codec *codec = codec_get(inflater->compression);
    const char *name = compression_name(inflater->compression);
    *consumed = 0;
    *produced = 0;
    if (!codec)
        return error_set(error, ERROR_DATA,
                         CAUSE_UNSUPPORTED "it is compressed with %s, which this feedbench was "
                                           "built without; build it again with -D%s=enabled",
                         name, name);
    for (bool moved = true; moved && *produced < out_size;) {
        if (!inflater->inside_member) {
            /* Tape-minded writers pad the last member with zeros. */
            while (codec->padded && inflater->in_bytes > 0 && *consumed < in_size &&
                   in[*consumed] == 0)
                ++*consumed;
            if (*consumed == in_size)
                return true;
            if (!member_enter(inflater, codec, error))
                return false;
        }
        size_t in_part = MIN(in_size - *consumed, GIB);
        size_t out_part = MIN(out_size - *produced, EXPANSION_ALLOWANCE_BYTES);
        CodecStep step = {in_part ? in + *consumed : NULL, in_part, NULL, out_part, NULL};
        step.out = out + *produced;
        CodecStatus status = codec->step(inflater->states[inflater->compression], &step);
        *consumed += in_part - step.in_size;
        *produced += out_part - step.out_size;
        inflater->in_bytes += in_part - step.in_size;
        inflater->out_bytes += out_part - step.out_size;
        inflater->inside_member = status != CODEC_MEMBER_END;
        if (status == CODEC_NO_MEMORY)
            return error_no_memory(error);
        if (status == CODEC_DAMAGED)
            return error_set(error, ERROR_DATA, "the %s stream is damaged (%s)", name, step.damage);
        if (!expansion_check(inflater, error))
            return false;
        moved = step.in_size < in_part || step.out_size < out_part || status == CODEC_MEMBER_END;
    }
    return true;
}

bool inflater_finish(const Inflater *inflater, Error *error)
{
    return !inflater->inside_member ||
           error_set(error, ERROR_DATA, "the file is cut short inside its %s stream",
                     compression_name(inflater->compression));
}

/* TensorFlow's Snappy has no magic number: a block's packed size comes first, then its plain size,
 * which must agree with it, and then a literal. */
static bool snappy_resemble(const uint8_t *head, size_t size)
{
    enum { MOST_RATIO = 22, SLACK_BYTES = 32, ELEMENT_KIND_BITS = 3 };
    uint32_t packed;
    memcpy(&packed, head, sizeof packed);
    packed = be32toh(packed);
    Bytes block = {head + sizeof packed, size - sizeof packed};
    uint64_t plain;
    return packed < 16 * MIB && wire_varint(&block, &plain) && plain > 0 &&
           plain / MOST_RATIO < packed && packed <= SLACK_BYTES + plain + plain / 6 &&
           block.size > 0 && (block.data[0] & ELEMENT_KIND_BITS) == 0;
}

Compression compression_detect(const uint8_t *head, size_t size)
{
    enum { METHOD_DEFLATE = 8, LONGEST_MAGIC_BYTES = 6 };
    if (size >= 3 && head[0] == 0x1F && head[1] == 0x8B && head[2] == METHOD_DEFLATE)
        return COMPRESSION_GZIP;
    /* RFC 1950: the method, a window of at most 32 KiB, and a multiple of 31. */
    if (size >= 3 && (head[0] & 0x8F) == METHOD_DEFLATE && (head[0] << 8 | head[1]) % 31 == 0)
        return COMPRESSION_ZLIB;
    if (size < LONGEST_MAGIC_BYTES)
        return COMPRESSION_NONE;
    if (memcmp(head, "\3757zXZ", LONGEST_MAGIC_BYTES) == 0)
        return COMPRESSION_XZ;
    if (memcmp(head, "BZh", 3) == 0 && head[3] >= '1' && head[3] <= '9')
        return COMPRESSION_BZIP2;
    /* pzstd begins with a skippable frame. */
    if (memcmp(head, "\x28\xB5\x2F\xFD", 4) == 0 || memcmp(head, "\x50\x2A\x4D\x18", 4) == 0)
        return COMPRESSION_ZSTD;
    return snappy_resemble(head, size) ? COMPRESSION_SNAPPY : COMPRESSION_NONE;
}
