#include "format/index.h"

#include "base/array.h"
#include "base/file.h"
#include "base/units.h"

#include <assert.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void index_free(ShardIndex *index)
{
    free(index->note);
    free(index->samples);
    free(index->extents);
    free(index->detail);
    *index = (ShardIndex){0};
}

bool index_add_sample(ShardIndex *index, IndexedSample sample, Error *error)
{
    if (!array_reserve(&index->samples, &index->sample_capacity, index->record_count + 1,
                       sizeof sample))
        return error_no_memory(error);
    index->samples[index->record_count++] = sample;
    index->extent_count = index->record_count;
    index->record_bytes += sample.bytes;
    index->largest_extent_bytes = MAX(index->largest_extent_bytes, sample.bytes);
    return true;
}

bool index_add_extent(ShardIndex *index, const Extent *extent, Error *error)
{
    if (!array_reserve(&index->extents, &index->extent_capacity, index->extent_count + 1,
                       sizeof *extent))
        return error_no_memory(error);
    index->extents[index->extent_count++] = *extent;
    index->largest_extent_bytes = MAX(index->largest_extent_bytes, extent->bytes);
    return true;
}

bool index_note(ShardIndex *index, Error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    free(index->note);
    if (vasprintf(&index->note, format, arguments) < 0)
        index->note = NULL;
    va_end(arguments);
    return index->note || error_no_memory(error);
}

Extent index_locate(const ShardIndex *index, uint64_t number)
{
    assert(number < index->extent_count);
    if (index->extents)
        return index->extents[number];
    const IndexedSample *sample = &index->samples[number];
    return (Extent){.offset = sample->offset,
                    .bytes = sample->bytes,
                    .first_record = number,
                    .records = 1,
                    .label = sample->label,
                    .detail = sample};
}

/* Long enough to read as a stream, and enough of them to deal out a single file. */
uint64_t index_run_bytes(uint64_t file_bytes)
{
    return MIN(file_bytes / 64 + 1, 64 * MIB);
}

char *index_sibling_name(const IndexSource *source, const char *suffix)
{
    const char *name = path_name(source->path);
    const char *dot = strrchr(name, '.');
    return string_format("%.*s%s", (int)(dot ? (size_t)(dot - name) : strlen(name)), name, suffix);
}
