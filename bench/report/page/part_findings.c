#include "report/page/parts.h"

#include "base/array.h"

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

static void finding_add(Json *outline, const Json *finding)
{
    Json *block = outline_text(outline, BLOCK_FINDING, "%s", json_string(finding, "title", ""));
    json_put_string(block, "level", finding_level(finding));
    json_put_string(block, "id", json_string(finding, "id", NULL));
    json_put_string(block, "message", json_string(finding, "message", NULL));
    json_put_bool(block, "folded", !finding_is_alarm(finding));
    Json *items = json_put_array(block, "items");
    for (const Field *field = finding_fields; field < finding_fields + COUNT_OF(finding_fields);
         field++) {
        Json *item = field_is_known(field, finding) ? item_add(items, field->title) : NULL;
        field_put(item, "value", field, finding);
        json_put_bool(item, "code", strcmp(field->path, "try") == 0);
    }
    Text gain = {0};
    finding_describe_gain(finding, &gain);
    if (gain.length > 0)
        json_put_string(item_add(items, "Estimated gain"), "value", text_string(&gain));
    text_free(&gain);
}

void part_add_findings(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "Findings");
    for (size_t i = 0; i < FINDING_RANK_COUNT; i++) {
        JSON_FOR_EACH (finding, json_get(document, "findings")) {
            if (finding_rank(finding) == i)
                finding_add(outline, finding);
        }
    }
}

void part_add_blind_spots(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "What the test could not see");
    outline_sentences(outline, BLOCK_CAUTION, json_get(document, "blind_spots"), "");
}

void part_add_damage(Json *outline, const Json *document)
{
    outline_text(outline, BLOCK_HEADING, "Damage");
    outline_table(outline, "Damaged records", damage_fields, json_get(document, "damage"));
}
