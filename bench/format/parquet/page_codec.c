#include "format/parquet/page_codec.h"

#include <assert.h>
#include <inttypes.h>
#include <zlib.h>

typedef bool Expand(Bytes block, uint8_t *out, size_t size);

#if HAVE_SNAPPY
#include <snappy-c.h>

static bool snappy_expand(Bytes block, uint8_t *out, size_t size)
{
    size_t produced = size;
    return snappy_uncompress((const char *)block.data, block.size, (char *)out, &produced) ==
               SNAPPY_OK &&
           produced == size;
}
#else
#define snappy_expand NULL
#endif

#if HAVE_ZSTD
#include <zstd.h>

static bool zstd_expand(Bytes block, uint8_t *out, size_t size)
{
    return ZSTD_decompress(out, size, block.data, block.size) == size;
}
#else
#define zstd_expand NULL
#endif

#if HAVE_LZ4
#include <lz4.h>

static bool lz4_expand(Bytes block, uint8_t *out, size_t size)
{
    return LZ4_decompress_safe((const char *)block.data, (char *)out, (int)block.size, (int)size) ==
           (int)size;
}
#else
#define lz4_expand NULL
#endif

/* One member may follow another. */
static bool gzip_expand(Bytes block, uint8_t *out, size_t size)
{
    enum { GZIP_OR_ZLIB = 32 };
    z_stream stream = {.next_in = (Bytef *)block.data, .avail_in = (uInt)block.size};
    stream.next_out = out;
    stream.avail_out = (uInt)size;
    if (inflateInit2(&stream, MAX_WBITS + GZIP_OR_ZLIB) != Z_OK)
        return false;
    int status;
    do
        status = inflate(&stream, Z_FINISH);
    while (status == Z_STREAM_END && stream.avail_in > 0 && inflateReset(&stream) == Z_OK);
    inflateEnd(&stream);
    return status == Z_STREAM_END && stream.avail_out == 0;
}

static const struct {
    const char *name;
    Expand *expand;
    const char *package;
} codecs[CODEC_COUNT] = {
    [CODEC_SNAPPY] = {"Snappy", snappy_expand, "libsnappy-dev"},
    [CODEC_GZIP] = {"gzip", gzip_expand, NULL},
    [CODEC_LZO] = {"LZO", NULL, NULL},
    [CODEC_BROTLI] = {"Brotli", NULL, NULL},
    [CODEC_LZ4_HADOOP] = {"Hadoop's LZ4", NULL, NULL},
    [CODEC_ZSTD] = {"zstd", zstd_expand, "libzstd-dev"},
    [CODEC_LZ4_RAW] = {"LZ4", lz4_expand, "liblz4-dev"},
};

bool page_codec_check(int64_t codec, Error *error)
{
    if (codec < 0 || codec >= CODEC_COUNT)
        return error_set(error, ERROR_DATA, "its codec, number %" PRId64 ", is unknown", codec);
    if (codec == CODEC_NONE || codecs[codec].expand)
        return true;
    if (codecs[codec].package)
        return error_set(error, ERROR_DATA,
                         "it is compressed with %s, which this feedbench was built without; "
                         "install %s and build it again",
                         codecs[codec].name, codecs[codec].package);
    return error_set(error, ERROR_DATA,
                     "it is compressed with %s, which feedbench does not read; write the file with "
                     "Snappy, gzip, zstd, LZ4_RAW or no codec",
                     codecs[codec].name);
}

bool page_codec_expand(PageCodec codec, Bytes block, uint8_t *out, size_t size, Error *error)
{
    assert(codecs[codec].expand && block.size <= INT32_MAX && size <= INT32_MAX);
    return size == 0 || codecs[codec].expand(block, out, size) ||
           error_set(error, ERROR_DATA, "a page's %s data is damaged", codecs[codec].name);
}
