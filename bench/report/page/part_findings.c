#include "report/page/parts.h"

#include "base/array.h"
#include "base/units.h"

#include <string.h>

static const Field finding_fields[] = {
    {"What to do", "advice", AS_TEXT},  {"Test it with", "try", AS_TEXT},
    {"tf.data", "tensorflow", AS_TEXT}, {"PyTorch", "pytorch", AS_TEXT},
    {"System", "system", AS_TEXT},      {"Found in", "source", AS_TEXT},
};

static const Field damage_fields[] = {
    {"File", "file", AS_TEXT},
    {"Record", "record", AS_COUNT},
    {"Offset", "offset", AS_COUNT},
    {"Cause", "cause", AS_TEXT},
    {0},
};

static Json *item_add(Json *items, const char *title)
{
    Json *item = json_put_object(items, NULL);
    json_put_string(item, "title", title);
    return item;
}

static void finding_add(Json *outline, const Json *finding, const char *level)
{
    Json *block = outline_text(outline, BLOCK_FINDING, "%s", json_string(finding, "title", ""));
    json_put_string(block, "level", level);
    json_put_string(block, "id", json_string(finding, "id", NULL));
    json_put_string(block, "message", json_string(finding, "message", NULL));
    json_put_bool(block, "folded", !finding_is_alarm(finding));
    Json *items = json_put_array(block, "items");
    for (const Field *field = finding_fields; field < finding_fields + COUNT_OF(finding_fields);
         field++) {
        if (field_is_known(field, finding))
            field_put(item_add(items, field->title), "value", field, finding);
    }
    double gain = json_number(finding, "gain.ratio");
    if (gain > 0)
        json_put_format(item_add(items, "Estimated gain"), "value", "%s× %s",
                        units_number(gain).text, json_string(finding, "gain.basis", ""));
}

/* A level that this version does not know counts as information. */
static const char *finding_level(const Json *finding)
{
    bool known = finding_is_alarm(finding) || json_equals(finding, "level", "ok");
    return known ? json_string(finding, "level", "") : "info";
}

void part_add_findings(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "Findings");
    for (size_t i = 0; i < FINDING_LEVEL_COUNT; i++) {
        JSON_FOR_EACH (finding, json_get(document, "findings")) {
            if (strcmp(finding_level(finding), finding_levels[i]) == 0)
                finding_add(outline, finding, finding_levels[i]);
        }
    }
}

void part_add_damage(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "Damage");
    outline_table(outline, "Damaged records", damage_fields, json_get(document, "damage"));
}
