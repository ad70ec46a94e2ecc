/* What the containers share among themselves. */
#pragma once

#include "format/format.h"

#include <endian.h>
#include <string.h>

enum { FORMAT_STATE_BYTES = 12 * 1024 };

#define FAULT_TOO_LARGE                                                                            \
    CAUSE_OVER_LIMIT "the record is larger than the limit; raise --max-record-size if it is sound"

extern const Format tfrecord_format;
extern const Format webdataset_format;
extern const Format files_format;
extern const Format parquet_format;
extern const Format lmdb_format;
extern const Format tokens_format;

/* Memory that only grows. Start from {0}. */
typedef struct {
    uint8_t *data;
    size_t capacity;
} Buffer;

/* Keeps the content. DATA is not NULL afterwards, even for no bytes. */
bool buffer_reserve(Buffer *buffer, size_t bytes, Error *error);

/* A state from format_state_create has this many, which last from one stream to the next. */
enum { STATE_BUFFERS = 5 };
Buffer *state_buffers(void *state);

/* Whether an uncompressed stream begins with a sound header. */
bool tfrecord_recognize(const uint8_t *head, size_t size);

/* Whether it begins with an Example whose size agrees with the length or with its checksum. */
bool tfrecord_resemble(const uint8_t *head, size_t size);

/* `check` and `parse` for a payload that is the image itself, with no checksum. */
bool bare_check(const uint8_t *payload, size_t size, Error *error);
bool bare_parse(const FormatSettings *settings, const uint8_t *payload, size_t size, Sample *sample,
                Error *error);

/* Sets the error, for `return frame_damaged(...)`. */
#define frame_damaged(error, ...) (error_record(error, ERROR_DATA, 0, __VA_ARGS__), FRAME_DAMAGED)

static inline uint32_t load_le32(const uint8_t *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return le32toh(value);
}

static inline uint64_t load_le64(const uint8_t *bytes)
{
    return load_le32(bytes) | (uint64_t)load_le32(bytes + 4) << 32;
}
