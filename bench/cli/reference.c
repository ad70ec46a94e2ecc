/* The JSON Schema and the reference page of results, from the table of members. */
#include "cli/manual.h"

#include "model/members.h"
#include "model/result.h"

#include <assert.h>
#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { SHAPE_CAPACITY = 128, KEY_BYTES = 64 };

static const struct {
    const char *json_type;
    const char *words;
} types[] = {
    [MEMBER_FLAG] = {"boolean", "true or false"},
    [MEMBER_TEXT] = {"string", "text"},
    [MEMBER_CHOICE] = {"string", NULL},
    [MEMBER_COUNT] = {"integer", "count"},
    [MEMBER_INTEGER] = {"integer", "integer"},
    [MEMBER_SIZE] = {"integer", "bytes"},
    [MEMBER_BYTES] = {"number", "bytes"},
    [MEMBER_SECONDS] = {"number", "seconds"},
    [MEMBER_MILLISECONDS] = {"number", "ms"},
    [MEMBER_SHARE] = {"number", "0 to 1"},
    [MEMBER_RATE] = {"number", "samples/s"},
    [MEMBER_BANDWIDTH] = {"number", "bytes/s"},
    [MEMBER_NUMBER] = {"number", "number"},
    [MEMBER_OBJECT] = {"object", "object"},
    [MEMBER_SHAPE] = {NULL, NULL},
    [MEMBER_SETTINGS] = {"object", "[workload keys](workloads.md)"},
    [MEMBER_FREE] = {"object", "object"},
    [MEMBER_ANY] = {NULL, "any"},
    [MEMBER_INCLUDED] = {NULL, NULL},
};

typedef struct {
    const MemberShape *items[SHAPE_CAPACITY];
    size_t count;
} ShapeList;

/* Each shape once, followed by those that it is the first to use. */
static void shapes_add(ShapeList *list, const MemberShape *shape)
{
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i] == shape)
            return;
    }
    assert(list->count < SHAPE_CAPACITY);
    list->items[list->count++] = shape;
    for (const Member *row = shape->rows; row < shape->rows + shape->count; row++) {
        if (row->shape)
            shapes_add(list, row->shape);
    }
}

static ShapeList shapes_list(void)
{
    ShapeList list = {0};
    shapes_add(&list, &frame_members);
    for (const MemberShape *const *kind = result_kinds; *kind; kind++)
        shapes_add(&list, *kind);
    return list;
}

static Json *object_within(Json *parent, const char *key)
{
    Json *found = json_get(parent, key);
    return found ? found : json_put_object(parent, key);
}

static void type_put(Json *schema, const char *type, bool nullable)
{
    if (json_get(schema, "type"))
        return;
    Json *list = json_put_array(schema, "type");
    json_put_string(list, NULL, type);
    if (nullable)
        json_put_string(list, NULL, "null");
}

static void require(Json *object, const char *key)
{
    Json *list = json_get(object, "required");
    json_put_string(list ? list : json_put_array(object, "required"), NULL, key);
}

/* The schema of the value that ROW names, made along with those of all that holds it. */
static Json *place_make(Json *schema, const Member *row, bool may_require)
{
    for (const char *name = row->name; *name; name += *name == '.') {
        bool is_last = !strchr(name, '.');
        char key[KEY_BYTES];
        size_t length = strcspn(name, ".[");
        snprintf(key, sizeof key, "%.*s", (int)length, name);
        type_put(schema, "object", true);
        if (is_last && row->presence && may_require)
            require(schema, key);
        schema = object_within(object_within(schema, "properties"), key);
        if (is_last)
            json_put_string(schema, "description", row->meaning);
        for (name += length; *name == '['; name += 2) {
            type_put(schema, "array", !is_last || row->presence != MEMBER_NEVER_NULL);
            schema = object_within(schema, "items");
        }
    }
    return schema;
}

static void value_describe(Json *schema, const Member *row)
{
    bool nullable = row->presence != MEMBER_NEVER_NULL;
    if (types[row->type].json_type)
        type_put(schema, types[row->type].json_type, nullable);
    if (row->shape)
        json_put_format(schema, "$ref", "#/$defs/%s", row->shape->name);
    if (row->type == MEMBER_COUNT || row->type == MEMBER_SIZE || row->type == MEMBER_SHARE)
        json_put_count(schema, "minimum", 0);
    if (row->type == MEMBER_SHARE)
        json_put_count(schema, "maximum", 1);
    if (row->type == MEMBER_SETTINGS || row->type == MEMBER_FREE)
        json_put_bool(schema, "additionalProperties", true);
    if (row->pattern)
        json_put_string(schema, "pattern", row->pattern);
    if (!row->words)
        return;
    Json *words = json_put_array(schema, "enum");
    for (const char *const *word = row->words; *word; word++)
        json_put_string(words, NULL, *word);
    if (nullable)
        json_put_string(words, NULL, NULL);
}

static void rows_describe(Json *schema, const MemberShape *shape, bool may_require)
{
    for (const Member *row = shape->rows; row < shape->rows + shape->count; row++) {
        if (row->type != MEMBER_INCLUDED) {
            value_describe(place_make(schema, row, may_require), row);
        } else if (row->presence) {
            Json *all = json_get(schema, "allOf");
            json_put_format(json_put_object(all ? all : json_put_array(schema, "allOf"), NULL),
                            "$ref", "#/$defs/%s", row->shape->name);
        } else {
            rows_describe(schema, row->shape, false);
        }
    }
}

void schema_write_result(Text *text)
{
    Json *schema = json_new_object();
    json_put_string(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    json_put_string(schema, "$comment", "Written by `feedbench manual result-schema`; do not edit");
    json_put_string(schema, "title", "A feedbench result");
    json_put_string(schema, "description",
                    "Null could not be measured. Members may be added anywhere.");
    json_put_string(schema, "type", "object");
    require(schema, "schema");
    require(schema, "kind");
    Json *properties = json_put_object(schema, "properties");
    json_put_count(json_put_object(properties, "schema"), "const", RESULT_SCHEMA);
    Json *names = json_put_array(json_put_object(properties, "kind"), "enum");
    Json *cases = json_put_array(schema, "allOf");
    for (const MemberShape *const *kind = result_kinds; *kind; kind++) {
        json_put_string(names, NULL, (*kind)->name);
        Json *one = json_put_object(cases, NULL);
        Json *condition = json_put_object(json_put_object(one, "if"), "properties");
        json_put_string(json_put_object(condition, "kind"), "const", (*kind)->name);
        json_put_format(json_put_object(one, "then"), "$ref", "#/$defs/%s", (*kind)->name);
    }
    Json *definitions = json_put_object(schema, "$defs");
    ShapeList shapes = shapes_list();
    for (size_t i = 0; i < shapes.count; i++) {
        assert(!json_get(definitions, shapes.items[i]->name));
        rows_describe(json_put_object(definitions, shapes.items[i]->name), shapes.items[i], true);
    }
    json_print(schema, true, text);
    text->failed |= !definitions;
    json_free(schema);
}

static void link_write(Text *page, const MemberShape *shape)
{
    text_format(page, "[%c%s](#", tolower(*shape->title), shape->title + 1);
    for (const char *letter = shape->title; *letter; letter++) {
        if (*letter == ' ' || *letter == '-' || isalnum(*letter))
            text_format(page, "%c", *letter == ' ' ? '-' : tolower(*letter));
    }
    text_append(page, ")");
}

static void row_write(Text *page, const Member *row)
{
    text_format(page, "| `%s` | ", row->name);
    if (row->shape)
        link_write(page, row->shape);
    else if (!row->words)
        text_append(page, types[row->type].words);
    for (const char *const *word = row->words; word && *word; word++)
        text_format(page, "%s`%s`", word == row->words ? "" : ", ", *word);
    text_format(page, " | %s |\n", row->meaning);
}

static void section_write(Text *page, const MemberShape *shape)
{
    text_format(page, "\n## %s\n\n", shape->title);
    size_t start = page->length;
    for (const MemberShape *const *kind = result_kinds; *kind; kind++) {
        if (*kind == shape)
            text_format(page, "Its `kind` is `%s`.\n", shape->name);
    }
    const char *lead = "It has the members of ";
    for (const Member *row = shape->rows; row < shape->rows + shape->count; row++) {
        if (row->type == MEMBER_INCLUDED) {
            text_append(page, lead);
            link_write(page, row->shape);
            lead = ", ";
        }
    }
    text_append(page, *lead == ',' ? " and these.\n" : "");
    if (shape->about)
        text_format(page, "%s\n", shape->about);
    text_append(page, page->length > start ? "\n" : "");
    text_append(page, "| Member | Type or unit | Meaning |\n|---|---|---|\n");
    for (const Member *row = shape->rows; row < shape->rows + shape->count; row++) {
        if (row->type != MEMBER_INCLUDED)
            row_write(page, row);
    }
}

void reference_write_results(Text *page)
{
    text_append(page, "<!-- Written by `feedbench manual results`; do not edit -->\n# Results\n\n");
    for (const MemberShape *const *kind = result_kinds; *kind; kind++) {
        text_append(page, kind == result_kinds ? "A result is " : kind[1] ? ", " : " or ");
        link_write(page, *kind);
    }
    text_append(page, ".\n`[]` marks an array, and a dot a member of an object.\n");
    ShapeList shapes = shapes_list();
    for (size_t i = 0; i < shapes.count; i++)
        section_write(page, shapes.items[i]);
}
