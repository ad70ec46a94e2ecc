#include "model/members/rows.h"

static const Member spread_rows[] = {
    NUMBER("mean", "The mean"),
    NUMBER("deviation", "The standard deviation, for `content_bytes`"),
    NUMBER("min", "The least"),
    NUMBER("p1", "The 1st percentile"),
    NUMBER("p5", "The 5th"),
    NUMBER("p25", "The 25th"),
    NUMBER("p50", "The median"),
    NUMBER("p75", "The 75th"),
    NUMBER("p95", "The 95th"),
    NUMBER("p99", "The 99th"),
    NUMBER("max", "The greatest"),
};
static MEMBERS(spread, "A distribution",
               "`null` when it has no values. Those of pictures are exact; other percentiles are "
               "within 1.6%.");

static const Member description_rows[] = {
    COUNT("records", "Sound records"),
    SHAPE("record_bytes", spread, "A record's payload: the Example, the tar member or the file"),
    SHAPE("content_bytes", spread, "Its image, or the payload where there is none"),
    OBJECT("pictures", "`null` without images"),
    COUNT("pictures.count", "How many"),
    COUNT("pictures.progressive", "Progressive JPEGs"),
    SHAPE("pictures.width", spread, "In pixels"),
    SHAPE("pictures.height", spread, "In pixels"),
    SHAPE("pictures.long_side", spread, "In pixels"),
    SHAPE("pictures.short_side", spread, "In pixels"),
    SHAPE("pictures.aspect", spread, "Width over height"),
    SHAPE("pictures.quality", spread, "The nearest on libjpeg's scale"),
    FREE("pictures.chroma",
         "Counts by kind: `4:4:4`, `4:2:2`, `4:2:0`, `other`, `grey`, `cmyk`, `png`, `webp`"),
    OBJECT(
        "classes",
        "`null` with `--until read`. A label below -1 or above 1,048,576 leaves only `unlabelled`"),
    COUNT("classes.count", "Distinct labels"),
    INTEGER("classes.least_label", "The least"),
    INTEGER("classes.greatest_label", "The greatest"),
    SHAPE("classes.records", spread, "In a class"),
    COUNT("classes.unlabelled", "Records without a label"),
    OBJECT("shards", "`null` for a folder of files"),
    COUNT("shards.count", "How many"),
    COUNT("shards.empty", "Those without a record"),
    SHAPE("shards.records", spread, "In a shard"),
    SHAPE("shards.bytes", spread, "A shard's size"),
    NUMBER("shards.imbalance", "The largest shard's bytes over the mean"),
};
static MEMBERS(description, "The description of a dataset", NULL);

static const Member verify_rows[] = {
    ALL_OF(frame),
    ALL_OF(measured),
    FLAG("intact", "True when all was read and nothing is wrong", REQUIRED),
    SHAPE("summary", summary,
          "Its counts, rates, CPU time and memory. `images` are the sound records, and `skipped` "
          "the damaged",
          REQUIRED),
    SHAPE("damage[]", damage, "What is damaged", REQUIRED),
    COUNT("unlisted_damage", "How many more there are"),
    COUNT("unsupported",
          "The listed records that may be sound: of a format that is not decoded, or over a limit"),
    OBJECT("manifest", "`null` without one, or after an early end"),
    FLAG("manifest.matches", "True when no difference was found"),
    FLAG("manifest.whole", "False when only some shards were named"),
    COUNT("manifest.checksummed_shards", "Those whose checksum was compared"),
    COUNT("manifest.difference_count", "How many differences there are"),
    OBJECT("manifest.differences[]", "The first 10,000"),
    TEXT("manifest.differences[].kind", "What differs"),
    TEXT("manifest.differences[].file", "Where"),
    TEXT("manifest.differences[].message", "A sentence"),
    SHAPE("description", description, "Of the sound records"),
};
MEMBERS(verify, "A verification", NULL);
