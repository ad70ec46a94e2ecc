/* The compression of Parquet pages: each is one block, whose two sizes are known. */
#pragma once

#include "base/error.h"
#include "format/protobuf.h"

typedef enum {
    CODEC_NONE,
    CODEC_SNAPPY,
    CODEC_GZIP,
    CODEC_LZO,
    CODEC_BROTLI,
    CODEC_LZ4_HADOOP,
    CODEC_ZSTD,
    CODEC_LZ4_RAW,
    CODEC_COUNT,
} PageCodec;

/* Refuses, by name, a codec that this build cannot read. */
bool page_codec_check(int64_t codec, Error *error);

/* Fails unless BLOCK gives exactly SIZE bytes. Neither is over INT32_MAX. */
bool page_codec_expand(PageCodec codec, Bytes block, uint8_t *out, size_t size, Error *error);
