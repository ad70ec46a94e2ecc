#include "report/page/parts.h"

static const Headline figures[] = {
    {{"Sound records", "summary.images", AS_COUNT}, {"read", "summary.bytes", AS_BYTES}},
    {{"Records not taken", "summary.skipped", AS_COUNT}, {"may be sound", "unsupported", AS_COUNT}},
    {{"Files not read to the end", "summary.lost_shards", AS_COUNT},
     {"lost", "summary.lost_bytes", AS_BYTES}},
    {.main = {"Differences from the manifest", "manifest.difference_count", AS_COUNT}},
    {{0}, {0}},
};

static const Field difference_fields[] = {
    {"File", "file", AS_TEXT},
    {"Difference", "message", AS_TEXT},
    {0},
};

static const Field record_fields[] = {
    {"Mean size", "record_bytes.mean", AS_BYTES},
    {"Median size", "record_bytes.p50", AS_BYTES},
    {"Largest", "record_bytes.max", AS_BYTES},
    {"Classes", "classes.count", AS_COUNT},
    {"Largest file against the mean", "shards.imbalance", AS_TIMES},
    {0},
};

static const Field picture_fields[] = {
    {"Count", "count", AS_COUNT},
    {"Median width", "width.p50", AS_COUNT},
    {"Median height", "height.p50", AS_COUNT},
    {"Median quality", "quality.p50", AS_COUNT},
    {"Progressive", "progressive", AS_COUNT},
    {0},
};

void part_add_verification(Json *outline, const Json *verification)
{
    part_add_opening(outline, verification);
    outline_figures(outline, figures, verification);
    part_add_damage(outline, verification);
    outline_table(outline, "Differences from the manifest", difference_fields,
                  json_get(verification, "manifest.differences"));
    outline_text(outline, BLOCK_HEADING, "What it holds");
    outline_facts(outline, "Records", record_fields, json_get(verification, "description"));
    outline_facts(outline, "Pictures", picture_fields,
                  json_get(verification, "description.pictures"));
    part_add_setup(outline, verification);
}
