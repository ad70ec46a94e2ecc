/* A census as the "description" member of a result (docs/reference/results.md). */
#pragma once

#include "verify/census.h"

/* What a run that ended at UNTIL cannot have seen is null. The caller frees it. */
Json *census_describe(const Census *census, const Dataset *dataset, Until until);

/* The member of a distribution for each of shape_percentiles. */
extern const char *const percentile_keys[SHAPE_PERCENTILES];

/* The member of "chroma" for each kind. */
extern const char *const chroma_keys[CHROMA_COUNT];
