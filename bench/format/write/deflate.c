#include "format/write/deflate.h"

#include <stdlib.h>

#define ZLIB_CONST
#include <zlib.h>

struct Deflater {
    z_stream stream;
    DeflateSink *sink;
    void *context;
    uint8_t output[65536];
};

Deflater *deflater_create(Compression compression, DeflateSink *sink, void *context, Error *error)
{
    Deflater *deflater = calloc(1, sizeof *deflater);
    int window_bits = MAX_WBITS + (compression == COMPRESSION_GZIP ? 16 : 0);
    /* The content has no repeats to search for; only a container's padding has runs. */
    if (!deflater ||
        deflateInit2(&deflater->stream, Z_BEST_SPEED, Z_DEFLATED, window_bits, 8, Z_RLE) != Z_OK) {
        free(deflater);
        error_record(error, ERROR_DATA, 0, "out of memory");
        return NULL;
    }
    deflater->sink = sink;
    deflater->context = context;
    return deflater;
}

void deflater_destroy(Deflater *deflater)
{
    if (deflater)
        deflateEnd(&deflater->stream);
    free(deflater);
}

static bool deflater_drain(Deflater *deflater, int flush, Error *error)
{
    z_stream *stream = &deflater->stream;
    do {
        stream->next_out = deflater->output;
        stream->avail_out = sizeof deflater->output;
        deflate(stream, flush); /* it fails only when misused */
        size_t size = sizeof deflater->output - stream->avail_out;
        if (!deflater->sink(deflater->context, deflater->output, size, error))
            return false;
    } while (stream->avail_out == 0);
    return true;
}

bool deflater_write(Deflater *deflater, const uint8_t *data, size_t size, Error *error)
{
    deflater->stream.next_in = data;
    deflater->stream.avail_in = (uInt)size;
    return deflater_drain(deflater, Z_NO_FLUSH, error);
}

bool deflater_finish(Deflater *deflater, Error *error)
{
    bool done = deflater_drain(deflater, Z_FINISH, error);
    deflateReset(&deflater->stream);
    return done;
}
