/* Quantities as people type them. Errors are ERROR_USAGE, and give the text and the cause. */
#pragma once

#include "base/text.h"

/* The greatest count, size in bytes or time in nanoseconds: JSON holds it exactly. */
#define QUANTITY_LIMIT ((UINT64_C(1) << 53) - 1)

/* None is negative. Each result but a number's is whole, and at most QUANTITY_LIMIT. */
bool quantity_parse_count(const char *text, double *count, Error *error);
bool quantity_parse_size(const char *text, double *bytes, Error *error);
bool quantity_parse_time(const char *text, double *ns, Error *error);
bool quantity_parse_number(const char *text, double *number, Error *error);
bool quantity_parse_share(const char *text, double *share, Error *error); /* 0.9 or 90% */

/* Short text that parses to exactly the same value. */
void quantity_format_size(uint64_t bytes, Text *text);
void quantity_format_time(uint64_t ns, Text *text);
