#include "model/quantity.h"

#include "base/affix.h"
#include "base/array.h"

#include <ctype.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#define DIGITS "0123456789"

typedef struct {
    const char *names[5]; /* the first is the one printed */
    double factor;
} Unit;

/* Largest first. A bare k, M or G is binary, as in fio. */
static const Unit size_units[] = {
    {{"PiB", "Pi", "P"}, 0x1p50}, {{"PB"}, 1e15}, {{"TiB", "Ti", "T"}, 0x1p40},    {{"TB"}, 1e12},
    {{"GiB", "Gi", "G"}, 0x1p30}, {{"GB"}, 1e9},  {{"MiB", "Mi", "M"}, 0x1p20},    {{"MB"}, 1e6},
    {{"KiB", "Ki", "k"}, 0x1p10}, {{"kB"}, 1e3},  {{"", "B", "byte", "bytes"}, 1}, {{NULL}, 0},
};

static const Unit time_units[] = {
    {{"d", "day", "days"}, 86400e9},
    {{"h", "hr", "hour", "hours"}, 3600e9},
    {{"m", "min", "mins", "minute", "minutes"}, 60e9},
    {{"s", "sec", "secs", "second", "seconds"}, 1e9},
    {{"ms", "msec"}, 1e6},
    {{"us", "usec", "\u00b5s", "\u03bcs"}, 1e3},
    {{"ns"}, 1},
    {{NULL}, 0},
};

/* A number and the word after it. */
typedef struct {
    double number;
    bool has_point; /* and no exponent */
    char unit[16];
} Term;

/* Word processors and spreadsheets put no-break spaces before units. */
static size_t space_length(const char *at)
{
    static const char *const spaces[] = {" ", "\t", "\r", "\n", "\u00a0", "\u202f"};
    for (size_t i = 0; i < COUNT_OF(spaces); i++) {
        if (starts_with(at, spaces[i]))
            return strlen(spaces[i]);
    }
    return 0;
}

static const char *spaces_skip(const char *at)
{
    while (space_length(at))
        at += space_length(at);
    return at;
}

/* Returns what follows the term, or NULL. Of strtod's forms only decimal ones pass. */
static const char *term_read(const char *at, Term *term)
{
    at = spaces_skip(at);
    char *end;
    *term = (Term){.number = strtod(at, &end)};
    size_t length = (size_t)(end - at);
    if (length == 0 || strspn(at, DIGITS ".eE+-") < length || *at == '-')
        return NULL;
    term->has_point = strspn(at, DIGITS "+") < length && strspn(at, DIGITS "+.") >= length;
    at = spaces_skip(end);
    for (size_t i = 0; *at && !strchr(DIGITS ".", *at) && !space_length(at); i++) {
        if (i + 1 == sizeof term->unit)
            return NULL;
        term->unit[i] = *at++;
    }
    return spaces_skip(at);
}

static bool term_read_whole(const char *text, Term *term)
{
    const char *rest = term_read(text, term);
    return rest && !*rest;
}

static const Unit *unit_find(const Unit *units, const char *name)
{
    for (const Unit *unit = units; unit->names[0]; unit++) {
        for (size_t i = 0; i < COUNT_OF(unit->names) && unit->names[i]; i++) {
            if (strcasecmp(unit->names[i], name) == 0)
                return unit;
        }
    }
    return NULL;
}

static bool refuse(const char *text, const char *expected, Error *error)
{
    if (*spaces_skip(text) == '-' && strpbrk(text, DIGITS))
        return error_set(error, ERROR_USAGE, "'%.80s' is negative", text);
    error_record(error, ERROR_USAGE, 0, "'%.80s' is not %s", text, expected);
    if (strchr(text, ','))
        error_append(error, "; write one value, with a point for decimals and no commas");
    return false;
}

/* Rounding to 0 would turn a limit into none. */
static bool whole_store(const char *text, double value, double *whole, Error *error)
{
    *whole = round(value);
    if (*whole > (double)QUANTITY_LIMIT)
        return error_set(error, ERROR_USAGE,
                         "'%.80s' is too large: values stay below 2^53, which is 8 PiB or 104 days",
                         text);
    return *whole > 0 || value == 0 || error_set(error, ERROR_USAGE, "'%.80s' is too small", text);
}

bool quantity_parse_count(const char *text, double *count, Error *error)
{
    Term term;
    bool read = term_read_whole(text, &term);
    if (read && strlen(term.unit) == 1 && strchr("kKmMgG", term.unit[0]))
        return error_set(error, ERROR_USAGE,
                         "'%.80s' could count in 1000s or in 1024s; write the number in full",
                         text);
    if (!read || term.unit[0] || term.has_point || term.number != floor(term.number))
        return refuse(text, "a whole number", error);
    return whole_store(text, term.number, count, error);
}

static bool names_bits(const char *unit)
{
    return strcasestr(unit, "bit") || (isupper((unsigned char)*unit) && strcmp(unit + 1, "b") == 0);
}

bool quantity_parse_size(const char *text, double *bytes, Error *error)
{
    Term term;
    bool read = term_read_whole(text, &term);
    if (read && names_bits(term.unit))
        return error_set(error, ERROR_USAGE,
                         "'%.80s' reads as bits; give bytes, as in 500MB or 256KiB", text);
    const Unit *unit = read ? unit_find(size_units, term.unit) : NULL;
    if (!unit)
        return refuse(text, "a size such as 256KiB, 1.5GB or 4096", error);
    if (unit->factor == 1 && (term.has_point || term.number != floor(term.number)))
        return refuse(text, "a whole number of bytes; add a unit, as in 1.5GB", error);
    return whole_store(text, term.number * unit->factor, bytes, error);
}

bool quantity_parse_time(const char *text, double *ns, Error *error)
{
    Term term;
    if (term_read_whole(text, &term) && !term.unit[0])
        return whole_store(text, term.number * 1e9, ns, error);
    double sum = 0;
    const char *at = text;
    const Unit *smaller = time_units;
    do {
        at = term_read(at, &term);
        const Unit *unit = at ? unit_find(smaller, term.unit) : NULL;
        if (!unit)
            return refuse(text, "a time such as 250ms, 30s, 5m or 1h30m", error);
        sum += term.number * unit->factor;
        smaller = unit + 1;
    } while (*at);
    return whole_store(text, sum, ns, error);
}

bool quantity_parse_number(const char *text, double *number, Error *error)
{
    Term term;
    if (!term_read_whole(text, &term) || term.unit[0] || !isfinite(term.number))
        return refuse(text, "a number", error);
    *number = term.number;
    return true;
}

bool quantity_parse_share(const char *text, double *share, Error *error)
{
    Term term;
    if (!term_read_whole(text, &term) || (term.unit[0] && strcmp(term.unit, "%") != 0))
        return refuse(text, "a share such as 0.9 or 90%", error);
    *share = term.unit[0] ? term.number / 100 : term.number;
    return *share <= 1 || refuse(text, "a share from 0 to 1, or from 0% to 100%", error);
}

/* In the unit that divides VALUE into the smallest number. */
static void unit_format(const Unit *units, uint64_t value, Text *text)
{
    while (value % (uint64_t)units->factor != 0)
        units++;
    text_format(text, "%" PRIu64 "%s", value / (uint64_t)units->factor,
                value ? units->names[0] : "");
}

void quantity_format_size(uint64_t bytes, Text *text)
{
    unit_format(size_units, bytes, text);
}

void quantity_format_time(uint64_t ns, Text *text)
{
    unit_format(time_units, ns, text);
}
