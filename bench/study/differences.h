/* What differed between the setups of two results. All are pure. */
#pragma once

#include "json/json.h"

/* differences[], as docs/reference/results.md has them. The caller frees it. */
Json *differences_list(const Json *first, const Json *other);

/* Appends to LIST if the members at KEY differ. */
void differences_add(Json *list, const char *area, const char *key, const Json *first,
                     const Json *other);
