/* A qualification with a target: the page that a buyer sends to the vendor. */
#include "report/page/parts.h"

#include "report/terminal/study.h"

static const Field check_fields[] = {
    {"Check", "title", AS_TEXT},
    {"Needs", "needed", AS_QUANTITY},
    {"Measured", "measured", AS_QUANTITY},
    {"Result", "outcome", AS_STATUS},
    {"Why", "reason", AS_TEXT},
    {0},
};

static const Field target_fields[] = {
    {"GPUs", "gpus", AS_COUNT},
    {"Their model", "gpu", AS_TEXT},
    {"Nodes", "nodes", AS_COUNT},
    {"Nodes that took part", "clients", AS_COUNT},
    {"Jobs", "jobs", AS_TEXT},
    {"Bandwidth tier", "tier", AS_TEXT},
    {"Checkpoint", "checkpoint_bytes", AS_BYTES},
    {"Saved every", "checkpoint_interval_seconds", AS_SECONDS},
    {"Time that saves may cost", "max_pause", AS_PERCENT},
    {0},
};

static const Field mount_fields[] = {
    {"Filesystem", "filesystem", AS_TEXT},
    {"Source", "source", AS_TEXT},
    {"Mount options", "options", AS_TEXT},
    {0},
};

static const Field decoding_fields[] = {
    {"Job", "job", AS_TEXT},
    {"In feedbench", "cores_each", AS_NUMBER},
    {"In PyTorch (predicted)", "loader_cores_each.pytorch", AS_PREDICTED},
    {"In tf.data (predicted)", "loader_cores_each.tensorflow", AS_PREDICTED},
    {0},
};

static void checks_add(Json *outline, const Json *checks)
{
    Json *rows = json_new_array();
    JSON_FOR_EACH (check, checks) {
        CheckCells cells = check_cells(check);
        Json *row = json_put_object(rows, NULL);
        chart_data_copy(row, check, CHART_PATHS("title", "reason"));
        json_put_string(row, "needed", cells.needed.text);
        json_put_string(row, "measured", cells.measured.text);
        json_put_string(row, "outcome", cells.outcome);
        json_put_string(row, "tone", tone_name(signoff_tone(check)));
    }
    outline_table(outline, "Checks", check_fields, rows);
    json_free(rows);
}

static bool is_repeated_alike(const Json *check, const Json *other)
{
    return json_equals(other, "commands.0", json_string(check, "commands.0", "")) &&
           json_equals(other, "fio", json_string(check, "fio", "")) &&
           signoff_tone(other) != TONE_GOOD;
}

static void recipe_add(Json *outline, const Json *check)
{
    Text title = {0};
    for (const Json *other = check; other; other = json_next(other)) {
        if (other == check || is_repeated_alike(check, other))
            text_format(&title, "%s%s", title.length ? "; " : "", json_string(other, "title", ""));
    }
    text_append(&title, ":");
    Json *lines = outline_commands(outline, text_string(&title));
    text_free(&title);
    JSON_FOR_EACH (command, json_get(check, "commands"))
        json_put(lines, NULL, json_copy(command));
    if (json_string(check, "fio", NULL)) {
        json_put_string(lines, NULL, "# The nearest fio job, for one client:");
        json_put_copy(lines, NULL, check, "fio");
    }
}

static void recipes_add(Json *outline, const Json *checks)
{
    outline_text(outline, BLOCK_HEADING, "To repeat what did not pass, from an empty folder");
    JSON_FOR_EACH (check, checks) {
        const Json *earlier = json_first(checks);
        while (earlier != check && !is_repeated_alike(check, earlier))
            earlier = json_next(earlier);
        if (earlier == check && signoff_tone(check) != TONE_GOOD && json_get(check, "commands.0"))
            recipe_add(outline, check);
    }
}

void part_add_signoff(Json *outline, const Json *qualification)
{
    part_add_opening(outline, qualification);
    checks_add(outline, json_get(qualification, "checks"));
    if (json_string(qualification, "cache_caveat.command", NULL))
        json_put_copy(outline_commands(outline, "To rule out a cache:"), NULL, qualification,
                      "cache_caveat.command");
    outline_facts(outline, "The cluster", target_fields, json_get(qualification, "target"));
    outline_facts(outline, "The storage", mount_fields, json_get(qualification, "mount"));
    recipes_add(outline, json_get(qualification, "checks"));

    outline_text(outline, BLOCK_HEADING, "Apart from storage");
    outline_table(outline, "Cores like these that each GPU needs for decoding", decoding_fields,
                  json_get(qualification, "decoding"));
    part_add_findings(outline, qualification);
    part_add_blind_spots(outline, qualification);
    part_add_run_details(outline, json_get(qualification, "run"), "Timeline of one of its runs");
    part_add_setup(outline, qualification);
}
