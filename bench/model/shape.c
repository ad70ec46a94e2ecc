#include "model/shape.h"

#include "base/array.h"

#define FIELD(field) OPTION_FIELD(DatasetShape, field)

static const Option options[] = {
    {"format", .type = OPTION_CHOICE, FIELD(format), .initial = "tfrecord",
     OPTION_WORDS("tfrecord", "webdataset", "files"), .help = "The container"},
    {"compression", .type = OPTION_CHOICE, FIELD(compression), .initial = "none",
     OPTION_WORDS("none", "gzip", "zlib"), .help = "Compress each shard as a whole"},
    {"content", .type = OPTION_CHOICE, FIELD(content), .initial = "jpeg",
     OPTION_WORDS("jpeg", "random"), .help = "What a record holds"},
    {"size", .type = OPTION_SIZE, FIELD(size_bytes), .help = "The size of the dataset"},
    {"records", .type = OPTION_COUNT, FIELD(records), .help = "The number of records"},
    {"shards", .type = OPTION_COUNT, FIELD(shards), .initial = "1024", .least = 1, .greatest = 1e7,
     .help = "The number of shards"},
    {"record-size", .type = OPTION_SIZE, FIELD(record_bytes), .initial = "113044", .least = 1,
     .greatest = 2e9, .help = "The mean size of a record"},
    {"record-deviation", .type = OPTION_SIZE, FIELD(record_deviation_bytes),
     .help = "The standard deviation of the size of a random record"},
};

const OptionGroup shape_options = {"Dataset to generate", options, COUNT_OF(options)};
