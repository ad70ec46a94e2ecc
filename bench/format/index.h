/* Where the samples of one shard lie. A format asks for the ranges that it needs, and the caller
 * does the I/O. */
#pragma once

#include "format/format.h"
#include "format/protobuf.h"

#define INDEX_ABSENT UINT64_MAX

enum { INDEX_SMALL_VALUE_BYTES = 32 };

/* One pair of a key-value database. */
typedef struct {
    Bytes key;
    uint64_t offset; /* of the value, in the file */
    uint64_t bytes;
    const uint8_t *small; /* the value, if it has at most INDEX_SMALL_VALUE_BYTES; else NULL */
} KeyedValue;

typedef bool KeyedValueVisit(void *visitor, const KeyedValue *value, Error *error);

/* BESIDE is NULL for the shard, or the path of another file from the shard's folder. */
struct IndexSource {
    void *context;
    const char *path;
    uint64_t bytes;
    Access access;

    /* INDEX_ABSENT for no such file. */
    uint64_t (*size)(void *context, const char *beside);

    /* The range lies within the file. Its bytes last until the next call; NULL for a failure. */
    const uint8_t *(*range)(void *context, const char *beside, uint64_t offset, size_t size,
                            Error *error);

    /* Lists a key-value database in the order of its keys. */
    bool (*pairs)(void *context, KeyedValueVisit *visit, void *visitor, Error *error);
};

typedef struct {
    uint64_t offset;
    uint64_t bytes;
    int64_t label;
} IndexedSample;

/* Start from {0}. It owns its pointers, after a failure too. */
struct ShardIndex {
    uint64_t extent_count;
    uint64_t largest_extent_bytes;
    uint64_t record_count;
    bool count_uncertain;  /* record_count is then only an upper bound */
    uint64_t record_bytes; /* of all records together, uncompressed */
    uint64_t framer_bytes; /* an estimate of what a framer allocates */
    char *note;            /* NULL, or a sentence for the user; equal ones are shown once */

    IndexedSample *samples; /* NULL, or record_count of them, in the order of the file */
    size_t sample_capacity;
    Extent *extents; /* NULL, or extent_count of them */
    size_t extent_capacity;
    void *detail;
};

void index_free(ShardIndex *index);

/* The rest is for the formats. */

/* Adds a sample that is an extent of its own. */
bool index_add_sample(ShardIndex *index, IndexedSample sample, Error *error);
bool index_add_extent(ShardIndex *index, const Extent *extent, Error *error);
bool index_note(ShardIndex *index, Error *error, const char *format, ...) PRINTF_LIKE(3, 4);

/* `locate` for an index of listed extents, or else of listed samples. */
Extent index_locate(const ShardIndex *index, uint64_t number);

/* How much of a file of small samples one extent of a stream takes. */
uint64_t index_run_bytes(uint64_t file_bytes);

/* The shard's name with SUFFIX in place of its extension. The caller frees it. */
char *index_sibling_name(const IndexSource *source, const char *suffix);

/* `index` for the two streams: by an index file beside the shard, or else by its headers. */
bool tfrecord_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                    Error *error);
bool webdataset_index(const IndexSource *source, FormatSettings *settings, ShardIndex *index,
                      Error *error);
