/* A value of a document, with its title and the way that people read it. */
#pragma once

#include "json/json.h"

typedef enum {
    AS_TEXT,       /* a string, a switch, a number as it is, or a list of those */
    AS_QUANTITY,   /* a string that is set out as numbers are */
    AS_STATUS,     /* a string that takes the tone of its row */
    AS_DATE,       /* a string, as `started` is */
    AS_BOTTLENECK, /* a string, as `bottleneck` is */
    AS_COUNT,
    AS_NUMBER,
    AS_PREDICTED, /* a number, shown as the range that its errors give */
    AS_IMAGE_RATE,
    AS_SAMPLE_RATE,
    AS_MILLISECONDS,
    AS_TIMES,
    AS_BYTES,
    AS_BYTES_BINARY,
    AS_BYTE_RATE,
    AS_BANDWIDTH,
    AS_SECONDS,
    AS_PERCENT,
    AS_INTERVAL, /* an object with the numbers low and high */
} FieldUnit;

/* A list of fields ends with {0}. */
typedef struct {
    const char *title;
    const char *path;
    FieldUnit unit;
} Field;

/* Whether a column of it is aligned on the right. */
bool field_is_numeric(const Field *field);

/* A value of the wrong type is unknown too. */
bool field_is_known(const Field *field, const Json *source);

/* Appends the value, or "unknown". */
void field_format(const Field *field, const Json *source, Text *text);

/* The same, as KEY of PARENT; see json_put. */
void field_put(Json *parent, const char *key, const Field *field, const Json *source);
