#include "model/shape.h"

#include "base/array.h"

#define FIELD(field) OPTION_FIELD(DatasetShape, field)
#define AT_PERCENTILES " at percentiles 0,1,5,25,50,75,95,99,100; zeros follow ImageNet"

const double shape_percentiles[SHAPE_PERCENTILES] = {0, 1, 5, 25, 50, 75, 95, 99, 100};

static const Option options[] = {
    {"format", .type = OPTION_CHOICE, FIELD(format), .initial = "tfrecord",
     OPTION_WORDS("tfrecord", "webdataset", "files", "parquet", "lmdb", "tokens"),
     .help = "The container"},
    {"compression", .type = OPTION_CHOICE, FIELD(compression), .initial = "none",
     OPTION_WORDS("none", "gzip", "zlib"), .help = "Compress each shard as a whole"},
    {"content", .type = OPTION_CHOICE, FIELD(content), .initial = "jpeg",
     OPTION_WORDS("jpeg", "random"), .help = "What a record holds"},
    {"size", .type = OPTION_SIZE, FIELD(size_bytes), .least = 1, .greatest = 9e15,
     .help = "The size of the dataset; without this or --records, generate makes 2GB"},
    {"records", .type = OPTION_COUNT, FIELD(records), .least = 1, .greatest = 9e15,
     .help = "The number of records, in place of --size"},
    {"shards", .type = OPTION_COUNT, FIELD(shards), .initial = "1024", .least = 1,
     .greatest = SHAPE_SHARDS_MOST, .help = "The number of shards"},
    {"shard-records", .type = OPTION_COUNT, FIELD(shard_records), .least = 1, .greatest = 9e15,
     .help = "The number of records in each shard, in place of --shards"},
    {"record-size", .type = OPTION_SIZE, FIELD(record_bytes), .initial = "113044", .least = 1,
     .greatest = 2e9, .help = "The mean size of a record's image or random bytes"},
    {"record-deviation", .type = OPTION_SIZE, FIELD(record_deviation_bytes),
     .help = "The standard deviation of the size of a random record"},
    {"classes", .type = OPTION_COUNT, FIELD(classes), .initial = "1000", .greatest = 1e6,
     .help = "The number of classes; 0 writes no labels"},
    {"long-sides", .type = OPTION_NUMBERS, FIELD(pictures.long_sides), .greatest = 65500,
     .help = "A picture's longer side in pixels," AT_PERCENTILES},
    {"least-side", .type = OPTION_COUNT, FIELD(pictures.least_side), .greatest = 65500,
     .help = "No side of a picture has fewer pixels"},
    {"aspects", .type = OPTION_NUMBERS, FIELD(pictures.aspects), .greatest = 65500,
     .help = "A picture's width over its height," AT_PERCENTILES},
    {"image-sizes", .type = OPTION_NUMBERS, FIELD(pictures.image_bytes), .greatest = 2e9,
     .help = "A picture's bytes, before they are scaled to --record-size," AT_PERCENTILES},
    {"qualities", .type = OPTION_NUMBERS, FIELD(pictures.qualities), .greatest = 100,
     .help = "JPEG quality" AT_PERCENTILES},
    {"chroma-shares", .type = OPTION_NUMBERS, FIELD(pictures.chroma_shares), .greatest = 1e12,
     .help = "The shares of 4:4:4, 4:2:2, 4:2:0 and grey pictures; zeros follow ImageNet"},
};

const OptionGroup shape_options = {"Dataset to generate", options, COUNT_OF(options)};
