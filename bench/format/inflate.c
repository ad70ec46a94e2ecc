#include "format/inflate.h"

#include "base/array.h"
#include "base/units.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

/* On top of the limit, so that a small or a locally empty file gets through. */
#define EXPANSION_ALLOWANCE_BYTES (64 * MIB)

enum { GZIP_WINDOW_FLAG = 16 };

struct Inflater {
    z_stream stream;
    Compression compression;
    bool inside_member;
    uint64_t in_bytes;
    uint64_t out_bytes;
};

Inflater *inflater_create(Error *error)
{
    Inflater *inflater = calloc(1, sizeof *inflater);
    if (inflater && inflateInit(&inflater->stream) == Z_OK)
        return inflater;
    free(inflater);
    (void)error_no_memory(error);
    return NULL;
}

void inflater_destroy(Inflater *inflater)
{
    if (inflater)
        inflateEnd(&inflater->stream);
    free(inflater);
}

void inflater_begin(Inflater *inflater, Compression compression)
{
    inflater->compression = compression;
    inflater->inside_member = false;
    inflater->in_bytes = 0;
    inflater->out_bytes = 0;
}

/* False when the input holds no further member. Tape-minded writers pad the last with zeros. */
static bool member_enter(Inflater *inflater, const uint8_t *in, size_t in_size, size_t *consumed)
{
    while (inflater->in_bytes > 0 && *consumed < in_size && in[*consumed] == 0)
        ++*consumed;
    if (*consumed == in_size)
        return false;
    inflateReset2(&inflater->stream,
                  MAX_WBITS + (inflater->compression == COMPRESSION_GZIP ? GZIP_WINDOW_FLAG : 0));
    inflater->inside_member = true;
    return true;
}

static bool status_check(const Inflater *inflater, int status, Error *error)
{
    const char *name = compression_name(inflater->compression);
    if (status == Z_MEM_ERROR)
        return error_no_memory(error);
    if (status != Z_OK && status != Z_STREAM_END && status != Z_BUF_ERROR)
        return error_set(error, ERROR_DATA, "the %s stream is damaged (%s)", name,
                         inflater->stream.msg ? inflater->stream.msg : zError(status));
    if (inflater->out_bytes >
        EXPANSION_ALLOWANCE_BYTES + inflater->in_bytes * INFLATE_EXPANSION_LIMIT)
        return error_set(error, ERROR_DATA,
                         "the %s stream expands past the limit of %d to 1; decompress the file "
                         "first if it is sound",
                         name, INFLATE_EXPANSION_LIMIT);
    return true;
}

bool inflater_run(Inflater *inflater, const uint8_t *in, size_t in_size, size_t *consumed,
                  uint8_t *out, size_t out_size, size_t *produced, Error *error)
{
    z_stream *stream = &inflater->stream;
    *consumed = 0;
    *produced = 0;
    while (inflater->inside_member || member_enter(inflater, in, in_size, consumed)) {
        uInt in_part = (uInt)MIN(in_size - *consumed, GIB);
        uInt out_part = (uInt)MIN(out_size - *produced, EXPANSION_ALLOWANCE_BYTES);
        stream->next_in = in_part ? in + *consumed : NULL;
        stream->avail_in = in_part;
        stream->next_out = out + *produced;
        stream->avail_out = out_part;
        int status = inflate(stream, Z_NO_FLUSH);
        *consumed += in_part - stream->avail_in;
        *produced += out_part - stream->avail_out;
        inflater->in_bytes += in_part - stream->avail_in;
        inflater->out_bytes += out_part - stream->avail_out;
        inflater->inside_member = status != Z_STREAM_END;
        if (!status_check(inflater, status, error))
            return false;
        if (status == Z_BUF_ERROR) /* no progress is possible */
            break;
    }
    return true;
}

bool inflater_finish(const Inflater *inflater, Error *error)
{
    return !inflater->inside_member ||
           error_set(error, ERROR_DATA, "the file is cut short inside its %s stream",
                     compression_name(inflater->compression));
}

Compression compression_detect(const uint8_t *head, size_t size)
{
    if (size < 3)
        return COMPRESSION_NONE;
    if (head[0] == 0x1F && head[1] == 0x8B && head[2] == Z_DEFLATED)
        return COMPRESSION_GZIP;
    /* RFC 1950: the method, a window of at most 32 KiB, and a multiple of 31. */
    if ((head[0] & 0x8F) == Z_DEFLATED && (head[0] << 8 | head[1]) % 31 == 0)
        return COMPRESSION_ZLIB;
    return COMPRESSION_NONE;
}

const char *format_zlib_version(void)
{
    return zlibVersion();
}
