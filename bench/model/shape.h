/* What a generated dataset looks like: the part of a workload that `generate` reads. */
#pragma once

#include "format/format.h"
#include "model/option.h"

typedef enum { CONTENT_JPEG, CONTENT_RANDOM } Content;

enum { SHAPE_SHARDS_MOST = 1500000 };

/* A distribution is given by its values at these percentiles, and is geometric between them. */
enum { SHAPE_PERCENTILES = 9 };
extern const double shape_percentiles[SHAPE_PERCENTILES]; /* 0, 1, 5, 25, 50, 75, 95, 99, 100 */

enum { SHAPE_CHROMA_444, SHAPE_CHROMA_422, SHAPE_CHROMA_420, SHAPE_CHROMA_GREY, SHAPE_CHROMAS };

/* A member that is all zeros follows ImageNet. */
typedef struct {
    double long_sides[SHAPE_PERCENTILES];  /* pixels; ImageNet's are scaled to the record size */
    double aspects[SHAPE_PERCENTILES];     /* width over height */
    double image_bytes[SHAPE_PERCENTILES]; /* scaled, so that their mean is the record size */
    double qualities[SHAPE_PERCENTILES];   /* on libjpeg's scale */
    double chroma_shares[SHAPE_CHROMAS];   /* relative to their sum */
    uint64_t least_side;                   /* no side is shorter */
} PictureShape;

typedef struct {
    FormatKind format;
    Compression compression;
    Content content;
    uint64_t size_bytes; /* 0 when `records` decides, or neither does */
    uint64_t records;    /* likewise */
    uint64_t shards;
    uint64_t shard_records; /* 0, or those of each shard but the last; `shards` then follows */
    uint64_t record_bytes;  /* the mean, of the image or random bytes without the container */
    uint64_t record_deviation_bytes;
    uint64_t classes; /* 0: no labels */
    PictureShape pictures;
    uint64_t sequence_length; /* these two are no options here: workload_shape copies them */
    TokenType token_type;
} DatasetShape;

extern const OptionGroup shape_options;
