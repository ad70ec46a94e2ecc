#include "base/array.h"
#include "format/container.h"
#include "format/inflate.h"
#include "format/tar.h"

#include <assert.h>
#include <stdlib.h>

const Format *format_get(FormatKind kind)
{
    static const Format *const formats[] = {
        [FORMAT_TFRECORD] = &tfrecord_format, [FORMAT_WEBDATASET] = &webdataset_format,
        [FORMAT_FILES] = &files_format,       [FORMAT_PARQUET] = &parquet_format,
        [FORMAT_LMDB] = &lmdb_format,         [FORMAT_TOKENS] = &tokens_format,
    };
    assert(kind < FORMAT_COUNT);
    return formats[kind];
}

FormatKind format_find(const char *name)
{
    FormatKind kind = 0;
    while (kind < FORMAT_COUNT && strcmp(name, format_get(kind)->name) != 0)
        kind++;
    return kind;
}

const Format *format_named(const char *name)
{
    static const Format unknown = {
        .name = "unknown", .title = "unknown", .extensions = "", .noun = "record"};
    FormatKind kind = format_find(name);
    return kind < FORMAT_COUNT ? format_get(kind) : &unknown;
}

bool buffer_reserve(Buffer *buffer, size_t bytes, Error *error)
{
    return array_reserve(&buffer->data, &buffer->capacity, MAX(bytes, 1), 1) ||
           error_no_memory(error);
}

Buffer *state_buffers(void *state)
{
    return (Buffer *)((char *)state + FORMAT_STATE_BYTES);
}

void *format_state_create(void)
{
    return calloc(1, FORMAT_STATE_BYTES + STATE_BUFFERS * sizeof(Buffer));
}

void format_state_destroy(void *state)
{
    for (size_t i = 0; state && i < STATE_BUFFERS; i++)
        free(state_buffers(state)[i].data);
    free(state);
}

size_t format_state_bytes(void)
{
    return FORMAT_STATE_BYTES;
}

const char *compression_name(Compression compression)
{
    static const char *const names[] = {
        [COMPRESSION_NONE] = "none",     [COMPRESSION_GZIP] = "gzip",   [COMPRESSION_ZLIB] = "zlib",
        [COMPRESSION_XZ] = "xz",         [COMPRESSION_BZIP2] = "bzip2", [COMPRESSION_ZSTD] = "zstd",
        [COMPRESSION_SNAPPY] = "snappy",
    };
    return names[compression];
}

static bool plain_detect(const uint8_t *head, size_t size, Compression compression,
                         Container *container)
{
    if (tfrecord_recognize(head, size))
        *container = (Container){FORMAT_TFRECORD, compression};
    else if (size >= TAR_BLOCK_BYTES && tar_header_sound(head))
        *container = (Container){FORMAT_WEBDATASET, compression};
    else
        return false;
    return true;
}

bool format_detect(const uint8_t *head, size_t size, Container *container)
{
    /* Checksums come before magic numbers, since a record's length can begin as gzip does. */
    if (plain_detect(head, size, COMPRESSION_NONE, container))
        return true;
    Compression compression = compression_detect(head, size);
    if (compression == COMPRESSION_NONE)
        return false;
    Error ignored = {0};
    Inflater *inflater = inflater_create(&ignored);
    if (!inflater)
        return false;
    uint8_t plain[TAR_BLOCK_BYTES];
    size_t consumed;
    size_t produced;
    inflater_begin(inflater, compression);
    inflater_run(inflater, head, size, &consumed, plain, sizeof plain, &produced, &ignored);
    inflater_destroy(inflater);
    return plain_detect(plain, produced, compression, container);
}

bool format_detect_damaged(const uint8_t *head, size_t size, Container *container)
{
    bool tar = size >= TAR_BLOCK_BYTES && tar_header_has_magic(head);
    if (!tar && !tfrecord_resemble(head, size))
        return false;
    *container = (Container){tar ? FORMAT_WEBDATASET : FORMAT_TFRECORD, COMPRESSION_NONE};
    return true;
}

bool format_recognize(const char *name, const uint8_t *head, size_t size, Container *container)
{
    for (FormatKind kind = 0; kind < FORMAT_COUNT; kind++) {
        if (format_get(kind)->recognize && format_get(kind)->recognize(name, head, size)) {
            *container = (Container){kind, COMPRESSION_NONE};
            return true;
        }
    }
    return false;
}
