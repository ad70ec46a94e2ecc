/* Writing a container, front to back and with no I/O. The size of every record is known beforehand
 * and its content only passes by, so a record may be larger than any buffer. */
#pragma once

#include "format/write/deflate.h"

enum { RECORD_BOX_LIMIT = 4, RECORD_CLASS_BYTES = 24, SHARD_NAME_BYTES = 96 };

typedef struct {
    uint64_t content_bytes;
    char key[48];      /* unique, and without a dot */
    char extension[8]; /* without the dot */
    int64_t label;     /* from 0, or -1 */
    char class_name[RECORD_CLASS_BYTES];
    uint32_t width; /* 0 for content that is no generated JPEG */
    uint32_t height;
    size_t box_count;
    float boxes[RECORD_BOX_LIMIT][4]; /* as in a Sample */
} RecordFacts;

typedef struct {
    DeflateSink *take;
    void *context;
} Sink;

static inline bool sink_write(Sink sink, const void *data, size_t size, Error *error)
{
    return sink.take(sink.context, data, size, error);
}

/* The records of one file, numbered from 0. Each may be described many times, and is emitted once,
 * in order. */
typedef struct {
    void *context;
    uint64_t count;
    bool labelled;        /* any record of the dataset is */
    unsigned token_bytes; /* where the content is tokens */
    void (*describe)(void *context, uint64_t record, RecordFacts *facts);
    bool (*emit)(void *context, uint64_t record, Sink sink, Error *error);
} ShardContent;

typedef struct {
    bool (*write)(const ShardContent *content, Sink sink, Error *error);

    /* NULL where a file is one record, and is named for it. */
    void (*name)(uint64_t shard, uint64_t shards, Compression compression,
                 char name[SHARD_NAME_BYTES]);

    uint64_t (*added_bytes)(const RecordFacts *facts); /* to a record, or nearly */
    uint64_t file_bytes;                               /* added to a file, or nearly */
    unsigned compressions;                             /* a bit for each that may wrap a file */
    bool one_file;
    bool pictures_count_from_one; /* the labels of generated JPEGs are stored one higher */
} FormatWriter;

const FormatWriter *format_writer(FormatKind kind);

/* The rest is for the writers. */

extern const FormatWriter parquet_writer;
extern const FormatWriter lmdb_writer;

bool sink_write_zeros(Sink sink, size_t size, Error *error); /* at most 4,096 */

enum { VARINT_BYTES = 10 };

static inline uint8_t *varint_put(uint8_t *out, uint64_t value)
{
    for (; value >= 0x80; value >>= 7)
        *out++ = (uint8_t)(value | 0x80);
    *out++ = (uint8_t)value;
    return out;
}

static inline uint8_t *little_endian_put(uint8_t *out, uint64_t value, size_t size)
{
    for (; size > 0; size--, value >>= 8)
        *out++ = (uint8_t)value;
    return out;
}

/* The start of share INDEX, when TOTAL things are dealt evenly into COUNT runs. */
static inline uint64_t share_start(uint64_t total, uint64_t index, uint64_t count)
{
    return (uint64_t)((unsigned __int128)total * index / count);
}

/* "train-00003-of-01024", and then SUFFIX. */
void series_name(uint64_t shard, uint64_t shards, const char *suffix, char name[SHARD_NAME_BYTES]);
