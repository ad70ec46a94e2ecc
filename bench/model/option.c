#include "model/option.h"

#include "base/array.h"
#include "base/clock.h"
#include "base/numbers.h"
#include "model/quantity.h"
#include "model/suggest.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NUMBERS_LIMIT = 128 };

static const char *const switch_words[] = {"false", "true", "off", "on", "no",
                                           "yes",   "0",    "1",   NULL};

static bool is_whole(const Option *option)
{
    return option->type == OPTION_COUNT || option->type == OPTION_SIZE ||
           option->type == OPTION_TIME;
}

/* Units of the field in one unit of JSON and of the range. */
static double field_scale(const Option *option)
{
    return option->type == OPTION_TIME ? (double)NS_PER_SECOND : 1;
}

static size_t number_count(const Option *option)
{
    return option->size / sizeof(double);
}

static void field_write(const Option *option, void *values, const void *value)
{
    memcpy((char *)values + option->offset, value, option->size);
}

static const void *field_of(const Option *option, const void *values)
{
    return (const char *)values + option->offset;
}

static int word_find(const char *const *words, const char *text)
{
    text += strspn(text, " ");
    size_t length = strlen(text);
    while (length && text[length - 1] == ' ')
        length--;
    for (int i = 0; words && words[i]; i++) {
        if (strlen(words[i]) == length && strncasecmp(words[i], text, length) == 0)
            return i;
    }
    return -1;
}

/* The word that the field holds, or NULL. */
static const char *word_of(const Option *option, const void *values)
{
    if (option->type == OPTION_CHOICE)
        return option->words[*(const unsigned *)field_of(option, values)];
    for (size_t i = 0; is_whole(option) && option->words && option->words[i]; i++) {
        if (*(const uint64_t *)field_of(option, values) == OPTION_WORD(i))
            return option->words[i];
    }
    return NULL;
}

void option_words_join(const Option *option, const char *separator, Text *text)
{
    for (size_t i = 0; option->words && option->words[i]; i++)
        text_format(text, "%s%s", i ? separator : "", option->words[i]);
}

/* Ends an error with the words, and the one that TEXT is near. */
static bool words_hint(const Option *option, const char *lead, const char *text, Error *error)
{
    Suggestion near = {.typed = text};
    for (size_t i = 0; option->words[i]; i++)
        suggestion_offer(&near, option->words[i]);
    Text words = {0};
    option_words_join(option, ", ", &words);
    error_append(error, "%s%s", lead, text_string(&words));
    text_free(&words);
    if (near.best)
        error_append(error, "; did you mean %s?", near.best);
    return false;
}

bool option_quantity_parse(const Option *option, const char *text, double *value, Error *error)
{
    switch (option->type) {
    case OPTION_COUNT:
        return quantity_parse_count(text, value, error);
    case OPTION_SIZE:
        return quantity_parse_size(text, value, error);
    case OPTION_TIME:
        return quantity_parse_time(text, value, error);
    case OPTION_SHARE:
        return quantity_parse_share(text, value, error);
    default:
        return quantity_parse_number(text, value, error);
    }
}

void option_quantity_format(const Option *option, double value, Text *text)
{
    if (option->type == OPTION_SIZE)
        quantity_format_size((uint64_t)round(value), text);
    else if (option->type == OPTION_TIME)
        quantity_format_time((uint64_t)round(value), text);
    else if (option->type == OPTION_COUNT)
        text_format(text, "%.0f", value);
    else
        number_append_exact(text, value);
}

static bool range_check(const Option *option, const char *text, double value, Error *error)
{
    double least = option->least * field_scale(option);
    double greatest = option->greatest * field_scale(option);
    if (value >= least && (greatest == 0 || value <= greatest))
        return true;
    Text range = {0};
    text_append(&range, greatest == 0 ? "at least " : "from ");
    option_quantity_format(option, least, &range);
    if (greatest != 0) {
        text_append(&range, " to ");
        option_quantity_format(option, greatest, &range);
    }
    error_record(error, ERROR_USAGE, 0, "'%.80s' is out of range: it must be %s", text,
                 text_string(&range));
    text_free(&range);
    return false;
}

static bool scalar_parse(const Option *option, const char *text, void *values, Error *error)
{
    int word = word_find(option->words, text);
    if (word >= 0) {
        field_write(option, values, &(uint64_t){OPTION_WORD((uint64_t)word)});
        return true;
    }
    double value;
    if (!option_quantity_parse(option, text, &value, error))
        return option->words && words_hint(option, "; it may also be: ", text, error);
    if (!range_check(option, text, value, error))
        return false;
    if (is_whole(option))
        field_write(option, values, &(uint64_t){(uint64_t)value});
    else
        field_write(option, values, &value);
    return true;
}

static bool numbers_parse(const Option *option, const char *text, void *values, Error *error)
{
    size_t count = 1;
    for (const char *at = text; *at; at++)
        count += *at == ',';
    if (count != number_count(option) || count > NUMBERS_LIMIT)
        return error_set(error, ERROR_USAGE, "'%.80s' is not %zu numbers with commas between them",
                         text, number_count(option));
    double numbers[NUMBERS_LIMIT];
    char *copy = strdup(text);
    char *rest = copy;
    bool parsed = copy || error_no_memory(error);
    for (size_t i = 0; parsed && i < count; i++) {
        const char *part = strsep(&rest, ",");
        parsed = quantity_parse_number(part, &numbers[i], error) &&
                 range_check(option, part, numbers[i], error);
    }
    free(copy);
    if (parsed)
        field_write(option, values, numbers);
    return parsed;
}

static bool choice_parse(const Option *option, const char *text, void *values, Error *error)
{
    int word = word_find(option->words, text);
    if (word < 0) {
        error_record(error, ERROR_USAGE, 0, "'%.80s' is not one of ", text);
        return words_hint(option, "", text, error);
    }
    field_write(option, values, &word);
    return true;
}

static bool switch_parse(const Option *option, const char *text, void *values, Error *error)
{
    int word = word_find(switch_words, text);
    if (word < 0)
        return error_set(error, ERROR_USAGE, "'%.80s' is neither true nor false", text);
    field_write(option, values, &(bool){word % 2 == 1});
    return true;
}

static bool string_parse(const Option *option, const char *text, void *values, Error *error)
{
    char *field = (char *)values + option->offset;
    size_t used = option->repeats && *text && *field ? strlen(field) + 1 : 0;
    if (used + strlen(text) >= option->size)
        return error_set(error, ERROR_USAGE, "'%.40s...' is longer than the limit of %zu bytes",
                         text, option->size - 1);
    if (used > 0)
        field[used - 1] = '\n';
    strncpy(field + used, text, option->size - used);
    return true;
}

bool option_parse(const Option *option, const char *text, void *values, Error *error)
{
    switch (option->type) {
    case OPTION_SWITCH:
        return switch_parse(option, text, values, error);
    case OPTION_NUMBERS:
        return numbers_parse(option, text, values, error);
    case OPTION_CHOICE:
        return choice_parse(option, text, values, error);
    case OPTION_TEXT:
        return string_parse(option, text, values, error);
    default:
        return scalar_parse(option, text, values, error);
    }
}

static bool option_reset(const Option *option, void *values, Error *error)
{
    memset((char *)values + option->offset, 0, option->size);
    return !option->initial || option_parse(option, option->initial, values, error);
}

void option_group_reset(const OptionGroup *group, void *values)
{
    for (size_t i = 0; i < group->count; i++)
        option_reset(&group->options[i], values, &(Error){0});
}

/* A row without a default may hold a zero that its range forbids. That is null in JSON. */
static bool is_unset(const Option *option, const void *values)
{
    const char *field = field_of(option, values);
    return !option->initial && option->least > 0 && !field[0] &&
           memcmp(field, field + 1, option->size - 1) == 0;
}

static bool type_refuse(const Option *option, const Json *json, Error *error)
{
    static const char *const expected[] = {
        [OPTION_SWITCH] = "true or false",
        [OPTION_COUNT] = "a whole number",
        [OPTION_SIZE] = "bytes, or a size such as \"256KiB\"",
        [OPTION_TIME] = "seconds, or a time such as \"30s\"",
        [OPTION_NUMBER] = "a number",
        [OPTION_SHARE] = "a number from 0 to 1",
        [OPTION_NUMBERS] = "an array of numbers",
        [OPTION_CHOICE] = "one of ",
        [OPTION_TEXT] = "a string",
    };
    Text found = {0};
    json_print(json, false, &found);
    error_record(error, ERROR_USAGE, 0, "found %.80s, but expected %s", text_string(&found),
                 expected[option->type]);
    text_free(&found);
    return option->type == OPTION_CHOICE && words_hint(option, "", "", error);
}

/* Whether JSON, which is no string, is of the option's type. */
static bool type_fits(const Option *option, const Json *json)
{
    if (option->type == OPTION_SWITCH)
        return json_type(json) == JSON_BOOL;
    if (option->type != OPTION_NUMBERS)
        return option->type != OPTION_CHOICE && option->type != OPTION_TEXT &&
               json_type(json) == JSON_NUMBER;
    JSON_FOR_EACH (element, json) {
        if (json_type(element) != JSON_NUMBER && json_type(element) != JSON_STRING)
            return false;
    }
    return json_type(json) == JSON_ARRAY;
}

bool option_from_json(const Option *option, const Json *json, void *values, Error *error)
{
    if (json_type(json) == JSON_STRING)
        return option_parse(option, json_string(json, "", ""), values, error);
    if (json_type(json) == JSON_NULL && !option->initial)
        return option_reset(option, values, error);
    if (!type_fits(option, json))
        return type_refuse(option, json, error);
    if (json_type(json) == JSON_NUMBER && isnan(json_number(json, "")))
        return error_set(error, ERROR_USAGE, "the number is too large");
    Text typed = {0};
    if (json_type(json) != JSON_ARRAY)
        json_print(json, false, &typed);
    JSON_FOR_EACH (element, json) {
        if (json_type(element) == JSON_STRING)
            text_append(&typed, json_string(element, "", ""));
        else
            json_print(element, false, &typed);
        text_append(&typed, json_next(element) ? "," : "");
    }
    bool parsed = option_parse(option, text_string(&typed), values, error);
    text_free(&typed);
    return parsed;
}

static double number_of(const Option *option, const void *values, size_t index)
{
    const void *field = field_of(option, values);
    return is_whole(option) ? (double)*(const uint64_t *)field : ((const double *)field)[index];
}

static const char *string_of(const Option *option, const void *values)
{
    return option->type == OPTION_TEXT ? field_of(option, values) : word_of(option, values);
}

void option_to_json(const Option *option, const void *values, Json *object)
{
    char key[OPTION_KEY_BYTES];
    option_key(option, key);
    const char *string = string_of(option, values);
    if (string || is_unset(option, values)) {
        json_put_string(object, key, string);
    } else if (option->type == OPTION_SWITCH) {
        json_put_bool(object, key, *(const bool *)field_of(option, values));
    } else if (option->type == OPTION_NUMBERS) {
        Json *array = json_put_array(object, key);
        for (size_t i = 0; i < number_count(option); i++)
            json_put_number(array, NULL, number_of(option, values, i));
    } else {
        json_put_number(object, key, number_of(option, values, 0) / field_scale(option));
    }
}

void option_format(const Option *option, const void *values, Text *text)
{
    const char *string = option->type == OPTION_SWITCH
                             ? switch_words[*(const bool *)field_of(option, values)]
                             : string_of(option, values);
    if (string) {
        text_append(text, string);
        return;
    }
    for (size_t i = 0; i < number_count(option); i++) {
        text_append(text, i ? "," : "");
        option_quantity_format(option, number_of(option, values, i), text);
    }
}

bool option_is_named(const Option *option, const char *name)
{
    const char *known = option->name;
    while (*known && (*known == *name || (*known == '-' && *name == '_'))) {
        known++;
        name++;
    }
    return !*known && !*name;
}

void option_key(const Option *option, char key[OPTION_KEY_BYTES])
{
    snprintf(key, OPTION_KEY_BYTES, "%s", option->name);
    for (char *dash = key; (dash = strchr(dash, '-'));)
        *dash = '_';
}
