/* Compresses a stream as GZIP or ZLIB. */
#pragma once

#include "format/format.h"

typedef struct Deflater Deflater;

/* Takes compressed bytes, which last only for the call. */
typedef bool DeflateSink(void *context, const uint8_t *data, size_t size, Error *error);

Deflater *deflater_create(Compression compression, DeflateSink *sink, void *context, Error *error);
void deflater_destroy(Deflater *deflater);

/* SIZE is below 4 GiB. After deflater_finish, the next write begins a new stream. */
bool deflater_write(Deflater *deflater, const uint8_t *data, size_t size, Error *error);
bool deflater_finish(Deflater *deflater, Error *error);
