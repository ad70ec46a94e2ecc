#include "model/members/rows.h"

#define VERDICTS WORDS("faster", "slower", "same")

static const Member pair_rows[] = {
    TEXT("path", "The later file", NEVER_NULL),
    CHOICE("verdict", "Of this file against the first", VERDICTS, NEVER_NULL),
    NUMBER("ratio", "Its rate over the first file's"),
    NUMBER("low", "The lower end of the ratio's 95% interval"),
    NUMBER("high", "The upper end"),
    FLAG("conclusive", "False where the interval is too wide to call the two the same"),
    NUMBER("repeats_needed", "The repeats, or times the duration, that would then settle it"),
    TEXT("judged_by", "The name of the metric that gave the verdict"),
    FLAG("comparable", "False if the two did different work, or one is partial"),
    TEXT("warnings[]", "The reasons"),
    OBJECT("metrics[]", "The headline, then the points or measurements that the two share, then "
                        "figures of the summaries"),
    TEXT("metrics[].name", "In words"),
    TEXT("metrics[].unit",
         "`images/s`, `bytes/s`, `operations/s`, `bytes`, `ms`, `share`, `count` or empty"),
    NUMBER("metrics[].first", "In the first file"),
    NUMBER("metrics[].other", "In this one"),
    TEXT("metrics[].first_qualifier", "`at least` or `not settled`, where the figure is so"),
    TEXT("metrics[].other_qualifier", "The same. With either, there is no ratio"),
    NUMBER("metrics[].ratio", "This over the first"),
    NUMBER("metrics[].low", "The lower end of its interval"),
    NUMBER("metrics[].high", "The upper end"),
    CHOICE("metrics[].verdict", "`null` without an interval", VERDICTS),
    FLAG("metrics[].conclusive", "As above"),
    NUMBER("metrics[].repeats_needed", "As above"),
    OBJECT("differences[]", "In how the two were set up"),
    TEXT("differences[].area", "`workload`, `dataset`, `host`, `kernel`, `mount` or `software`"),
    TEXT("differences[].key", "What differs"),
    TEXT("differences[].first", "Its value in the first file"),
    TEXT("differences[].other", "In this one"),
    FLAG("differences[].changes_work", "Whether it makes the rates incomparable"),
};
static MEMBERS(pair, "A compared pair", NULL);

static const Member compare_rows[] = {
    ALL_OF(frame),
    CHOICE("verdict", "The last file against the first", VERDICTS, NEVER_NULL),
    NUMBER("ratio", "Of their rates"),
    NUMBER("low", "The lower end of its 95% interval"),
    NUMBER("high", "The upper end"),
    FLAG("conclusive", "False where the interval is too wide to call the two the same"),
    NUMBER("repeats_needed", "The repeats, or times the duration, that would then settle it"),
    TEXT("judged_by", "The name of the metric that gave the verdict"),
    TEXT("compared_kind", "The kind of the files"),
    CHOICE("counted", "What the rates count: `image` if every file's images were decoded",
           WORDS("image", "sample")),
    OBJECT("inputs[]", "One for each file", NEVER_NULL),
    TEXT("inputs[].path", "As given", NEVER_NULL),
    TEXT("inputs[].started", "When it was measured"),
    SHAPE("inputs[].rate", estimate, "Its headline rate"),
    FREE("inputs[].summary", "Its summary"),
    SHAPE("inputs[].paced", paced, "A qualification's"),
    SHAPE("comparisons[]", pair, "Each later file against the first", NEVER_NULL),
};
MEMBERS(compare, "A comparison", NULL);
