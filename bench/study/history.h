/* Results of many dates, sorted into the series that can be compared. */
#pragma once

#include "json/json.h"

/* RESULTS have passed compare_check and are in order of date. A series is two or more sound ones
 * that did the same work on the same storage. Gives an array, the longest series first, of
 * {whole, latest}: comparisons of all its results, and of its last two. The caller frees it. */
Json *history_compare(const Json *const *results, const char *const *names, size_t count);
