/* The JSON Schema of a workload, from the table of options. */
#include "cli/manual.h"

#define DECIMAL "[0-9]+(\\.[0-9]+)? ?"

/* A value's type in JSON, and the pattern of the string with a unit that may stand for it. */
static const struct {
    const char *type;
    const char *pattern;
} forms[] = {
    [OPTION_SWITCH] = {"boolean", NULL},
    [OPTION_COUNT] = {"integer", NULL},
    [OPTION_SIZE] = {"integer", "^" DECIMAL "([kKMGTP]i?)?B?$"},
    [OPTION_TIME] = {"number", "^(" DECIMAL "(ns|us|ms|s|m|h|d) ?)+$"},
    [OPTION_NUMBER] = {"number", NULL},
    [OPTION_SHARE] = {"number", "^" DECIMAL "%$"},
    [OPTION_NUMBERS] = {"array", NULL},
    [OPTION_CHOICE] = {NULL, NULL},
    [OPTION_TEXT] = {"string", NULL},
};

static void range_put(Json *form, const Option *option)
{
    json_put_number(form, "minimum", option->least);
    if (option->greatest > 0 || option->type == OPTION_SHARE)
        json_put_number(form, "maximum", option->greatest > 0 ? option->greatest : 1);
}

static void plain_form_put(Json *form, const Option *option)
{
    json_put_string(form, "type", forms[option->type].type);
    if (option->type == OPTION_TEXT) {
        json_put_count(form, "maxLength", option->size - 1);
    } else if (option->type == OPTION_NUMBERS) {
        json_put_count(form, "minItems", option->size / sizeof(double));
        json_put_count(form, "maxItems", option->size / sizeof(double));
        Json *items = json_put_object(form, "items");
        json_put_string(items, "type", "number");
        range_put(items, option);
    } else if (option->type != OPTION_SWITCH) {
        range_put(form, option);
    }
}

static void option_describe(const Option *option, Json *property)
{
    json_put_string(property, "description", option->help);
    Json *any = json_put_array(property, "anyOf");
    if (forms[option->type].type)
        plain_form_put(json_put_object(any, NULL), option);
    if (forms[option->type].pattern) {
        Json *form = json_put_object(any, NULL);
        json_put_string(form, "type", "string");
        json_put_string(form, "pattern", forms[option->type].pattern);
    }
    if (!option->words && option->initial)
        return;
    Json *words = json_put_array(json_put_object(any, NULL), "enum");
    for (const char *const *word = option->words; word && *word; word++)
        json_put_string(words, NULL, *word);
    if (!option->initial)
        json_put_string(words, NULL, NULL);
}

static void extends_describe(Json *property)
{
    json_put_string(property, "description", "The built-in workload that gives the other keys");
    Json *names = json_put_array(property, "enum");
    for (size_t i = 0; workload_builtin_name(i); i++)
        json_put_string(names, NULL, workload_builtin_name(i));
}

void schema_write_workload(Text *text)
{
    Json *schema = json_new_object();
    json_put_string(schema, "$schema", "https://json-schema.org/draft/2020-12/schema");
    json_put_string(schema, "$comment", "Written by `feedbench manual schema`; do not edit");
    json_put_string(schema, "title", "A feedbench workload");
    json_put_string(schema, "type", "object");
    json_put_bool(schema, "additionalProperties", false);
    Json *properties = json_put_object(schema, "properties");
    extends_describe(json_put_object(properties, "extends"));
    for (const WorkloadPart *part = workload_parts; part->group; part++) {
        for (size_t i = 0; i < part->group->count; i++) {
            char key[OPTION_KEY_BYTES];
            option_key(&part->group->options[i], key);
            option_describe(&part->group->options[i], json_put_object(properties, key));
        }
    }
    json_print(schema, true, text);
    text->failed |= !properties;
    json_free(schema);
}
