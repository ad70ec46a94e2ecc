/* Results against each other. All are pure. */
#pragma once

#include "json/json.h"

/* Refuses, with ERROR_DATA, a result that is of no kind that measures a rate, or has none. */
bool compare_check(const Json *result, Error *error);

/* Fills a result of kind "compare" from two or more checked results and their paths. */
void compare_fill(Json *comparison, const Json *const *results, const char *const *paths,
                  size_t count);
