/* One column of one row group, decoded a page at a time as its bytes stream by. */
#pragma once

#include "format/container.h"
#include "format/parquet/integers.h"
#include "format/parquet/page_codec.h"

typedef enum { PARQUET_INT32 = 1, PARQUET_INT64 = 2, PARQUET_BYTE_ARRAY = 6 } ParquetType;

typedef enum {
    ENCODING_PLAIN = 0,
    ENCODING_PLAIN_DICTIONARY = 2,
    ENCODING_RLE = 3,
    ENCODING_BIT_PACKED = 4,
    ENCODING_DELTA_BINARY_PACKED = 5,
    ENCODING_DELTA_LENGTH_BYTE_ARRAY = 6,
    ENCODING_DELTA_BYTE_ARRAY = 7,
    ENCODING_RLE_DICTIONARY = 8,
    ENCODING_BYTE_STREAM_SPLIT = 9,
} ParquetEncoding;

typedef enum { PAGE_DATA, PAGE_INDEX, PAGE_DICTIONARY, PAGE_DATA_V2 } PageKind;

/* What the footer says of it. */
typedef struct {
    ParquetType type;
    PageCodec codec;
    unsigned defined_level; /* the definition level of a value that is not null */
    uint64_t rows;
    uint64_t offset;
    uint64_t bytes;
    uint64_t expanded_bytes;
} ColumnChunk;

typedef struct {
    int64_t kind;
    size_t bytes;
    size_t expanded_bytes;
    bool has_crc;
    uint32_t crc;
    uint64_t values;
    int64_t encoding;
    int64_t level_encoding;
    size_t repetition_bytes; /* these three are of version 2 */
    size_t definition_bytes;
    bool compressed;
} PageHeader;

typedef struct {
    const ColumnChunk *chunk;
    Buffer *buffers;
    uint64_t row;         /* of the next value */
    uint64_t offset;      /* of the next byte */
    uint64_t page_offset; /* of the page in hand */
    bool in_body;
    size_t gathered; /* of a header or a body that came in pieces */
    PageHeader page;
    uint64_t values_left;
    Bytes values;
    RunReader levels;
    RunReader indices;
    DeltaReader numbers; /* or the lengths of byte arrays */
    DeltaReader prefixes;
    size_t previous_bytes;
    Bytes dictionary;
    uint64_t dictionary_count;
} ColumnReader;

typedef enum { COLUMN_MORE, COLUMN_VALUE, COLUMN_NULL, COLUMN_DAMAGED } ColumnEvent;

typedef struct {
    Bytes bytes; /* in the reader's buffers, until the next call */
    int64_t number;
} ColumnValue;

/* CHUNK and the STATE_BUFFERS buffers outlive the reader. */
void column_begin(ColumnReader *reader, const ColumnChunk *chunk, Buffer *buffers);

/* Consumes bytes up to the next row. SIZE may be 0: call until COLUMN_MORE. */
ColumnEvent column_next(ColumnReader *reader, const uint8_t *data, size_t size, size_t *consumed,
                        ColumnValue *value, Error *error);

/* After the last byte: fails unless every row was there. */
bool column_finish(const ColumnReader *reader, Error *error);

/* Refuses, by name, an encoding of values that is not read. */
bool encoding_check(int64_t encoding, Error *error);
