#include "dataset/braces.h"

#include "base/array.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { RANGE_DIGIT_LIMIT = 18 };

typedef struct {
    const char *pattern;
    BracesVisitor *visit;
    void *context;
    size_t result_count;
    Error *error;
} Expansion;

typedef struct {
    const char *pattern;
    const char *open;
    const char *close;
    unsigned depth;
} BraceGroup;

typedef struct {
    long long first;
    long long last;
    int width;
} BraceRange;

static bool pattern_expand(Expansion *expansion, const char *pattern, size_t from, unsigned depth);

/* The first of STOPS outside inner braces, or NULL. */
static const char *level_find(const char *text, const char *stops)
{
    for (size_t depth = 0; *text; text++) {
        if (depth == 0 && strchr(stops, *text))
            return text;
        if (*text == '{')
            depth++;
        else if (*text == '}')
            depth--;
    }
    return NULL;
}

static bool range_read(const BraceGroup *group, BraceRange *range)
{
    const char *first = group->open + 1;
    size_t first_digits = strspn(first, "0123456789");
    if (first_digits == 0 || strncmp(first + first_digits, "..", 2) != 0)
        return false;
    const char *last = first + first_digits + 2;
    size_t last_digits = strspn(last, "0123456789");
    size_t digits = MAX(first_digits, last_digits);
    if (last_digits == 0 || last + last_digits != group->close || digits > RANGE_DIGIT_LIMIT)
        return false;
    bool padded = (*first == '0' && first_digits > 1) || (*last == '0' && last_digits > 1);
    *range =
        (BraceRange){strtoll(first, NULL, 10), strtoll(last, NULL, 10), padded ? (int)digits : 0};
    return true;
}

static bool group_replace(Expansion *expansion, const BraceGroup *group, const char *text,
                          size_t length)
{
    /* The result is shorter than the pattern, which fits. */
    char pattern[PATH_MAX];
    size_t before = (size_t)(group->open - group->pattern);
    char *end = mempcpy(mempcpy(pattern, group->pattern, before), text, length);
    memcpy(end, group->close + 1, strlen(group->close));
    return pattern_expand(expansion, pattern, before, group->depth + 1);
}

static bool too_many(const Expansion *expansion)
{
    return error_set(expansion->error, ERROR_USAGE,
                     "%s: the braces stand for more than a million paths; name the folder instead",
                     expansion->pattern);
}

static bool range_expand(Expansion *expansion, const BraceGroup *group, BraceRange range)
{
    if (llabs(range.last - range.first) >= BRACES_RESULT_LIMIT)
        return too_many(expansion);
    for (long long number = range.first;; number += range.first < range.last ? 1 : -1) {
        char text[32];
        int length = snprintf(text, sizeof text, "%0*lld", range.width, number);
        if (!group_replace(expansion, group, text, (size_t)length))
            return false;
        if (number == range.last)
            return true;
    }
}

static bool choices_expand(Expansion *expansion, const BraceGroup *group)
{
    for (const char *mark = group->open; mark != group->close;) {
        const char *item = mark + 1;
        mark = level_find(item, ",}");
        if (!mark || !group_replace(expansion, group, item, (size_t)(mark - item)))
            return false;
    }
    return true;
}

static bool pattern_expand(Expansion *expansion, const char *pattern, size_t from, unsigned depth)
{
    if (depth > BRACES_GROUP_LIMIT)
        return error_set(expansion->error, ERROR_USAGE, "%s: more than %d pairs of braces",
                         expansion->pattern, BRACES_GROUP_LIMIT);
    for (const char *open = strchr(pattern + from, '{'); open; open = strchr(open + 1, '{')) {
        BraceGroup group = {pattern, open, level_find(open + 1, "}"), depth};
        BraceRange range;
        if (!group.close)
            continue;
        if (range_read(&group, &range))
            return range_expand(expansion, &group, range);
        if (level_find(open + 1, ",}") != group.close)
            return choices_expand(expansion, &group);
    }
    if (++expansion->result_count > BRACES_RESULT_LIMIT)
        return too_many(expansion);
    return expansion->visit(expansion->context, pattern, expansion->error);
}

bool braces_expand(const char *pattern, size_t literal_length, BracesVisitor *visit, void *context,
                   Error *error)
{
    if (strlen(pattern) >= PATH_MAX)
        return error_set(error, ERROR_USAGE, "%.200s...: a path is longer than %d bytes", pattern,
                         PATH_MAX);
    Expansion expansion = {.pattern = pattern, .visit = visit, .context = context, .error = error};
    return pattern_expand(&expansion, pattern, literal_length, 0);
}
