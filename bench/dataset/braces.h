/* Brace expansion, as in shard-{000..123}.tar and {a,b}/train. */
#pragma once

#include "base/error.h"

#include <stddef.h>

enum { BRACES_RESULT_LIMIT = 1000000, BRACES_GROUP_LIMIT = 16 };

typedef bool BracesVisitor(void *context, const char *path, Error *error);

/* Visits each expansion in order. The first LITERAL_LENGTH bytes are not expanded, nor are braces
 * that hold neither a range nor a comma. */
bool braces_expand(const char *pattern, size_t literal_length, BracesVisitor *visit, void *context,
                   Error *error);
