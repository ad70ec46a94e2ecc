#include "format/codec.h"

#include "base/array.h"
#include "base/text.h"

#include <endian.h>
#include <stdlib.h>
#include <string.h>

#define ZLIB_CONST
#include <zlib.h>

static void step_advance(CodecStep *step, size_t in_left, size_t out_left)
{
    if (in_left < step->in_size)
        step->in += step->in_size - in_left;
    step->out += step->out_size - out_left;
    step->in_size = in_left;
    step->out_size = out_left;
}

static CodecStatus step_damaged(CodecStep *step, const char *damage)
{
    step->damage = damage;
    return CODEC_DAMAGED;
}

static bool deflate_begin(z_stream *stream, int window_bits)
{
    return (stream->state ? inflateReset(stream) : inflateInit2(stream, window_bits)) == Z_OK;
}

static bool zlib_begin(void *state)
{
    return deflate_begin(state, MAX_WBITS);
}

static bool gzip_begin(void *state)
{
    enum { GZIP_WINDOW_FLAG = 16 };
    return deflate_begin(state, MAX_WBITS + GZIP_WINDOW_FLAG);
}

static CodecStatus deflate_step(void *state, CodecStep *step)
{
    z_stream *stream = state;
    stream->next_in = step->in;
    stream->avail_in = (uInt)step->in_size;
    stream->next_out = step->out;
    stream->avail_out = (uInt)step->out_size;
    int status = inflate(stream, Z_NO_FLUSH);
    step_advance(step, stream->avail_in, stream->avail_out);
    if (status == Z_OK || status == Z_BUF_ERROR)
        return CODEC_MORE;
    if (status == Z_STREAM_END)
        return CODEC_MEMBER_END;
    return status == Z_MEM_ERROR ? CODEC_NO_MEMORY
                                 : step_damaged(step, stream->msg ? stream->msg : zError(status));
}

static void deflate_end(void *state)
{
    inflateEnd(state);
}

#if HAVE_XZ
#include <lzma.h>

static bool xz_begin(void *state)
{
    /* The format caps the dictionary, and only as much of it is touched as has been written. */
    return lzma_stream_decoder(state, UINT64_MAX, 0) == LZMA_OK;
}

static CodecStatus xz_step(void *state, CodecStep *step)
{
    lzma_stream *stream = state;
    stream->next_in = step->in;
    stream->avail_in = step->in_size;
    stream->next_out = step->out;
    stream->avail_out = step->out_size;
    lzma_ret status = lzma_code(stream, LZMA_RUN);
    step_advance(step, stream->avail_in, stream->avail_out);
    if (status == LZMA_OK || status == LZMA_BUF_ERROR)
        return CODEC_MORE;
    if (status == LZMA_STREAM_END)
        return CODEC_MEMBER_END;
    return status == LZMA_MEM_ERROR ? CODEC_NO_MEMORY : step_damaged(step, "corrupt data");
}

static void xz_end(void *state)
{
    lzma_end(state);
}
#endif

#if HAVE_BZIP2
#include <bzlib.h>

static void bzip2_end(void *state)
{
    BZ2_bzDecompressEnd(state);
}

static bool bzip2_begin(void *state)
{
    bzip2_end(state);
    return BZ2_bzDecompressInit(state, 0, 0) == BZ_OK;
}

static CodecStatus bzip2_step(void *state, CodecStep *step)
{
    bz_stream *stream = state;
    stream->next_in = (char *)step->in;
    stream->avail_in = (unsigned)step->in_size;
    stream->next_out = (char *)step->out;
    stream->avail_out = (unsigned)step->out_size;
    int status = BZ2_bzDecompress(stream);
    step_advance(step, stream->avail_in, stream->avail_out);
    if (status == BZ_OK || status == BZ_STREAM_END)
        return status == BZ_OK ? CODEC_MORE : CODEC_MEMBER_END;
    return status == BZ_MEM_ERROR ? CODEC_NO_MEMORY : step_damaged(step, "corrupt data");
}
#endif

#if HAVE_ZSTD
#include <zstd.h>

static bool zstd_begin(void *state)
{
    ZSTD_DCtx **context = (ZSTD_DCtx **)state;
    if (!*context)
        *context = ZSTD_createDCtx();
    if (!*context)
        return false;
    ZSTD_DCtx_reset(*context, ZSTD_reset_session_only);
    /* So that what `zstd --long` wrote is read too. */
    ZSTD_DCtx_setParameter(*context, ZSTD_d_windowLogMax,
                           ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
    return true;
}

/* False at the end of a frame. With no input its only error is at being asked too often. */
static bool zstd_drain(ZSTD_DCtx *context, CodecStep *step)
{
    ZSTD_outBuffer out = {step->out, step->out_size, 0};
    size_t status = ZSTD_decompressStream(context, &out, &(ZSTD_inBuffer){"", 0, 0});
    step_advance(step, step->in_size, out.size - out.pos);
    return status != 0;
}

/* A call that fails does not say what it wrote, so no call both takes and gives. */
static CodecStatus zstd_step(void *state, CodecStep *step)
{
    ZSTD_DCtx *context = *(ZSTD_DCtx **)state;
    if (!zstd_drain(context, step))
        return CODEC_MEMBER_END;
    if (step->in_size == 0 || step->out_size == 0)
        return CODEC_MORE;
    ZSTD_inBuffer in = {step->in, step->in_size, 0};
    size_t status = ZSTD_decompressStream(context, &(ZSTD_outBuffer){step->out, 0, 0}, &in);
    step_advance(step, in.size - in.pos, step->out_size);
    if (ZSTD_isError(status))
        return step_damaged(step, ZSTD_getErrorName(status));
    return status != 0 && zstd_drain(context, step) ? CODEC_MORE : CODEC_MEMBER_END;
}

static void zstd_end(void *state)
{
    ZSTD_freeDCtx(*(ZSTD_DCtx **)state);
}
#endif

#if HAVE_SNAPPY
#include <snappy-c.h>

/* TensorFlow's framing: a member is a big-endian length and one raw block. */
typedef struct {
    Text packed;
    char *plain;
    size_t plain_capacity;
    size_t plain_size;
    size_t given_bytes;
    bool unpacked;
} SnappyBlock;

static bool snappy_begin(void *state)
{
    SnappyBlock *block = state;
    block->packed.length = block->given_bytes = 0;
    block->unpacked = false;
    return true;
}

/* True once the block holds SIZE bytes. It grows only by bytes that have come. */
static bool snappy_gather(SnappyBlock *block, CodecStep *step, size_t size)
{
    size_t part = MIN(size - MIN(size, block->packed.length), step->in_size);
    if (part > 0)
        text_append_bytes(&block->packed, step->in, part);
    step_advance(step, step->in_size - part, step->out_size);
    return block->packed.length >= size;
}

static CodecStatus snappy_unpack(SnappyBlock *block, CodecStep *step)
{
    uint32_t size = 0;
    if (snappy_gather(block, step, sizeof size))
        memcpy(&size, block->packed.data, sizeof size);
    size = be32toh(size);
    if (!snappy_gather(block, step, sizeof size + size))
        return block->packed.failed ? CODEC_NO_MEMORY : CODEC_MORE;
    const char *packed = block->packed.data + sizeof size;
    /* Validation first, so that a false length sizes no buffer. */
    if (snappy_validate_compressed_buffer(packed, size) != SNAPPY_OK ||
        snappy_uncompressed_length(packed, size, &block->plain_size) != SNAPPY_OK)
        return step_damaged(step, "corrupt data");
    if (!array_reserve(&block->plain, &block->plain_capacity, block->plain_size + 1, 1))
        return CODEC_NO_MEMORY;
    block->unpacked = true;
    snappy_uncompress(packed, size, block->plain, &block->plain_size);
    return CODEC_MORE;
}

static CodecStatus snappy_step(void *state, CodecStep *step)
{
    SnappyBlock *block = state;
    CodecStatus status = block->unpacked ? CODEC_MORE : snappy_unpack(block, step);
    if (!block->unpacked)
        return status;
    size_t part = MIN(block->plain_size - block->given_bytes, step->out_size);
    memcpy(step->out, block->plain + block->given_bytes, part);
    step_advance(step, step->in_size, step->out_size - part);
    block->given_bytes += part;
    return block->given_bytes == block->plain_size ? CODEC_MEMBER_END : CODEC_MORE;
}

static void snappy_end(void *state)
{
    SnappyBlock *block = state;
    text_free(&block->packed);
    free(block->plain);
}
#endif

const Codec *codec_get(Compression compression)
{
    static const Codec codecs[COMPRESSION_COUNT] = {
        [COMPRESSION_GZIP] = {sizeof(z_stream), true, gzip_begin, deflate_step, deflate_end},
        [COMPRESSION_ZLIB] = {sizeof(z_stream), true, zlib_begin, deflate_step, deflate_end},
#if HAVE_XZ
        [COMPRESSION_XZ] = {sizeof(lzma_stream), true, xz_begin, xz_step, xz_end},
#endif
#if HAVE_BZIP2
        [COMPRESSION_BZIP2] = {sizeof(bz_stream), true, bzip2_begin, bzip2_step, bzip2_end},
#endif
#if HAVE_ZSTD
        [COMPRESSION_ZSTD] = {sizeof(ZSTD_DCtx *), true, zstd_begin, zstd_step, zstd_end},
#endif
#if HAVE_SNAPPY
        [COMPRESSION_SNAPPY] = {sizeof(SnappyBlock), false, snappy_begin, snappy_step, snappy_end},
#endif
    };
    return codecs[compression].step ? &codecs[compression] : NULL;
}

const char *format_zlib_version(void)
{
    return zlibVersion();
}
