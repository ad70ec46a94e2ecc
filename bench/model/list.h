/* Lists and ranges of an option's values, for sweeps: 1,2,4 and uring,threads and 1..8, with a
 * step as in 1..16x2 or 0..100+25, and these mixed. Without a step, counts rise by one, and sizes
 * and times double. A range includes its end if a step lands on it. */
#pragma once

#include "model/option.h"

enum { LIST_LIMIT = 256, LIST_VALUE_BYTES = 48 };

typedef struct {
    char values[LIST_LIMIT][LIST_VALUE_BYTES]; /* as option_format writes them; no two are equal */
    size_t count;
} ValueList;

/* Whether TEXT has a comma or "..", for an option whose single values have neither. */
bool list_recognize(const Option *option, const char *text);

/* OPTION is a workload's. Every value is checked against its range. Errors name the flag. */
bool list_expand(const Option *option, const char *text, ValueList *list, Error *error);
