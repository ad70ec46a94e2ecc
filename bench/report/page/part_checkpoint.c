#include "report/page/parts.h"

static const Headline figures[] = {
    {{"A save takes", "summary.save.seconds", AS_SECONDS},
     {"", "summary.save.bytes_per_second", AS_BANDWIDTH}},
    {{"A restore takes", "summary.restore.seconds", AS_SECONDS},
     {"", "summary.restore.bytes_per_second", AS_BANDWIDTH}},
    {{"Checkpoint", "summary.bytes", AS_BYTES}, {"writers", "summary.writers", AS_COUNT}},
    {{"Time in saves", "cost.pause_share", AS_PERCENT},
     {"between them", "cost.interval_seconds", AS_SECONDS}},
    {{"Best interval", "cost.best_interval_seconds", AS_SECONDS},
     {"lost even so", "cost.least_lost_share", AS_PERCENT}},
    {{0}, {0}},
};

static const Field transfer_fields[] = {
    {"Which", "name", AS_TEXT},
    {"Time", "seconds", AS_SECONDS},
    {"Speed", "bytes_per_second", AS_BANDWIDTH},
    {"Median writer", "median_writer_seconds", AS_SECONDS},
    {"Slowest writer", "slowest.seconds", AS_SECONDS},
    {"Its host", "slowest.host", AS_TEXT},
    {"From cache", "cache_hit_ratio", AS_PERCENT},
    {0},
};

static const Field checkpoint_fields[] = {
    {"Model", "model", AS_TEXT},
    {"Its ranks", "model_ranks", AS_COUNT},
    {"Its whole checkpoint", "whole_bytes", AS_BYTES},
    {"Pattern", "pattern", AS_TEXT},
    {"One write", "write_bytes", AS_BYTES_BINARY},
    {0},
};

static void rows_add(Json *rows, const Json *transfers, const char *noun)
{
    size_t number = 0;
    JSON_FOR_EACH (transfer, transfers) {
        Json *row = json_put(rows, NULL, json_copy(transfer));
        json_put_format(row, "name", "%s %zu", noun, ++number);
        json_put_string(row, "mark", json_is_true(transfer, "flattered") ? "write cache" : NULL);
    }
}

void part_add_checkpoint(Json *outline, const Json *result)
{
    part_add_opening(outline, result);
    outline_figures(outline, figures, result);
    part_add_findings(outline, result);
    part_add_blind_spots(outline, result);

    Json *rows = json_new_array();
    rows_add(rows, json_get(result, "saves"), "Save");
    rows_add(rows, json_get(result, "restores"), "Restore");
    outline_text(outline, BLOCK_HEADING, "Saves and restores");
    json_put(outline_chart(outline, "transfers", NULL, CHART_PATHS(NULL)), "rows", json_copy(rows));
    outline_table(outline, "Each one", transfer_fields, rows);
    outline_facts(outline, "The checkpoint", checkpoint_fields, json_get(result, "checkpoint"));
    json_free(rows);
    part_add_setup(outline, result);
}
