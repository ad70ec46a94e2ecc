/* What a generated dataset looks like: the part of a workload that `generate` reads. */
#pragma once

#include "format/format.h"
#include "model/option.h"

typedef enum { CONTENT_JPEG, CONTENT_RANDOM } Content;

typedef struct {
    FormatKind format;
    Compression compression;
    Content content;
    uint64_t size_bytes; /* 0 when `records` decides, or neither does */
    uint64_t records;    /* likewise */
    uint64_t shards;
    uint64_t record_bytes; /* the mean */
    uint64_t record_deviation_bytes;
} DatasetShape;

extern const OptionGroup shape_options;
