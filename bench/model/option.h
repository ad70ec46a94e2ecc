/* One row describes an option. It drives the flag, the workload key (the same name with
 * underscores), validation, help, the man page and completions. */
#pragma once

#include "json/json.h"

/* After each, the C type of the field. */
typedef enum {
    OPTION_SWITCH,  /* bool; --NAME, --no-NAME or --NAME=true|false */
    OPTION_COUNT,   /* uint64_t */
    OPTION_SIZE,    /* uint64_t bytes */
    OPTION_TIME,    /* uint64_t nanoseconds; seconds in JSON and in least and greatest */
    OPTION_NUMBER,  /* double */
    OPTION_SHARE,   /* double in 0..1; also typed as 90% */
    OPTION_NUMBERS, /* double[], as many as fill the field; typed as a,b,c; an array in JSON */
    OPTION_CHOICE,  /* an enum, whose values index `words` */
    OPTION_TEXT,    /* char[], as long as the field */
} OptionType;

/* A count, size or time row may have `words` too: word i, such as "auto", is stored as this. */
#define OPTION_WORD(i) (UINT64_MAX - (i))

typedef struct {
    const char *name; /* without the dashes */
    char letter;
    OptionType type;
    size_t offset;
    size_t size;
    const char *initial; /* the default, as it would be typed; NULL leaves the field zero */
    double least;
    double greatest;          /* with both 0, anything that the type holds */
    const char *const *words; /* ends with NULL */
    const char *value_name;   /* for help, where the type does not say enough: "FILE" */
    const char *help;
    bool repeats; /* of a text: each use adds a line */
} Option;

#define OPTION_FIELD(structure, field)                                                             \
    .offset = offsetof(structure, field), .size = sizeof(((structure *)0)->field)
#define OPTION_WORDS(...) .words = ((const char *const[]){__VA_ARGS__, NULL})

/* The rows for one structure. */
typedef struct {
    const char *title;
    const Option *options;
    size_t count;
} OptionGroup;

/* VALUES is the group's structure. Errors are ERROR_USAGE and give the value and the cause; the
 * caller adds the flag or key. */
void option_group_reset(const OptionGroup *group, void *values);
bool option_parse(const Option *option, const char *text, void *values, Error *error);
bool option_from_json(const Option *option, const Json *json, void *values, Error *error);

/* Sets the option's key in OBJECT. */
void option_to_json(const Option *option, const void *values, Json *object);

/* As it would be typed. */
void option_format(const Option *option, const void *values, Text *text);

/* Whether NAME is the option's flag, without the dashes before it, or its key. */
bool option_is_named(const Option *option, const char *name);

enum { OPTION_KEY_BYTES = 48 };
void option_key(const Option *option, char key[OPTION_KEY_BYTES]);

/* Appends the words with SEPARATOR between them. */
void option_words_join(const Option *option, const char *separator, Text *text);

/* One number of a numeric row, in the unit of its field, without regard to the row's range. */
bool option_quantity_parse(const Option *option, const char *text, double *value, Error *error);
void option_quantity_format(const Option *option, double value, Text *text);
