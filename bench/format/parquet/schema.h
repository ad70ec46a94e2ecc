/* Which two columns of a Parquet file are its images and its labels. */
#pragma once

#include "format/parquet/column.h"
#include "format/parquet/thrift.h"

typedef struct {
    bool found;
    size_t number; /* among the leaves, as in each row group */
    ParquetType type;
    unsigned defined_level;
    char path[FORMAT_KEY_BYTES]; /* as "image.bytes" */
} SchemaColumn;

/* ELEMENTS is the footer's list. An image is always found. Where the choice is not clear, the error
 * names the columns that could be meant. */
bool schema_choose(ThriftValue elements, const FormatSettings *settings, SchemaColumn *image,
                   SchemaColumn *label, Error *error);
