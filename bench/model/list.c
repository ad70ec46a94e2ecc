#include "model/list.h"

#include "model/quantity.h"
#include "model/workload.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Each value is the last times `factor`, plus `step`. */
typedef struct {
    double first;
    double last;
    double factor;
    double step;
} Range;

bool list_recognize(const Option *option, const char *text)
{
    return option->type != OPTION_TEXT && option->type != OPTION_NUMBERS &&
           (strchr(text, ',') || strstr(text, ".."));
}

static bool value_add(const Option *option, const char *text, ValueList *list, Error *error)
{
    Workload scratch; /* larger than any group's structure */
    if (!option_parse(option, text, &scratch, error))
        return false;
    if (list->count == LIST_LIMIT)
        return error_set(error, ERROR_USAGE,
                         "more than %d values; take a larger step, as in 1..64x2", LIST_LIMIT);
    Text formatted = {0};
    option_format(option, &scratch, &formatted);
    char *value = list->values[list->count];
    int length = snprintf(value, LIST_VALUE_BYTES, "%s", text_string(&formatted));
    text_free(&formatted);
    if (length >= LIST_VALUE_BYTES)
        return error_set(error, ERROR_USAGE, "'%.80s' is too long for a list", text);
    for (size_t i = 0; i < list->count; i++) {
        if (strcmp(list->values[i], value) == 0)
            return error_set(error, ERROR_USAGE, "%s comes twice; --repeat measures again", value);
    }
    list->count++;
    return true;
}

/* Cuts the step off END. */
static bool step_parse(const Option *option, char *end, Range *range, Error *error)
{
    char *mark = strpbrk(end, "x*+");
    if (!mark) {
        range->step = option->type == OPTION_COUNT;
        range->factor = option->type == OPTION_COUNT ? 1 : 2;
        return option->type == OPTION_COUNT || option->type == OPTION_SIZE ||
               option->type == OPTION_TIME ||
               error_set(error, ERROR_USAGE, "this range needs a step, as in 0.1..0.5+0.1");
    }
    bool adds = *mark == '+';
    *mark++ = '\0';
    return adds ? option_quantity_parse(option, mark, &range->step, error)
                : quantity_parse_number(mark, &range->factor, error);
}

static bool range_parse(const Option *option, char *first, char *end, Range *range, Error *error)
{
    if (option->type == OPTION_CHOICE || option->type == OPTION_SWITCH)
        return error_set(error, ERROR_USAGE, "it takes no range; list the values with commas");
    if (*end == '.')
        return error_set(error, ERROR_USAGE, "a range has two dots, as in 1..8");
    if (!step_parse(option, end, range, error) ||
        !option_quantity_parse(option, first, &range->first, error) ||
        !option_quantity_parse(option, end, &range->last, error))
        return false;
    if (range->first > range->last)
        return error_set(error, ERROR_USAGE, "a range takes its least value first");
    if (range->first * range->factor + range->step <= range->first)
        return error_set(error, ERROR_USAGE,
                         "this range never rises: it needs a step above +0, or a factor above x1 "
                         "and a start above 0");
    return true;
}

/* 0.1 + 0.2 is to be listed as 0.3. */
static double noise_drop(const Option *option, double value)
{
    char digits[32];
    bool fractional = option->type == OPTION_NUMBER || option->type == OPTION_SHARE;
    snprintf(digits, sizeof digits, fractional ? "%.12g" : "%.0f", value);
    return strtod(digits, NULL);
}

static bool range_add(const Option *option, const Range *range, ValueList *list, Error *error)
{
    bool added = true;
    double value = range->first;
    while (added && value <= range->last) {
        Text text = {0};
        option_quantity_format(option, value, &text);
        added = value_add(option, text_string(&text), list, error);
        text_free(&text);
        value = noise_drop(option, value * range->factor + range->step);
    }
    return added;
}

static bool part_add(const Option *option, char *part, ValueList *list, Error *error)
{
    char *dots = strstr(part, "..");
    if (!dots)
        return value_add(option, part, list, error);
    *dots = '\0';
    Range range = {.factor = 1};
    return range_parse(option, part, dots + 2, &range, error) &&
           range_add(option, &range, list, error);
}

static bool parts_add(const Option *option, char *parts, ValueList *list, Error *error)
{
    for (char *part; (part = strsep(&parts, ","));) {
        if (part[0] == '0' && strspn(part, "0123456789") == 3 && list->count)
            return error_set(error, ERROR_USAGE,
                             "commas separate values, so write thousands without them");
        if (!part_add(option, part, list, error))
            return false;
    }
    return true;
}

bool list_expand(const Option *option, const char *text, ValueList *list, Error *error)
{
    list->count = 0;
    char *copy = strdup(text);
    if (!copy)
        return error_no_memory(error);
    bool expanded = list_recognize(option, text) ? parts_add(option, copy, list, error)
                                                 : value_add(option, text, list, error);
    free(copy);
    return expanded || error_wrap(error, "--%s %.80s", option->name, text);
}
