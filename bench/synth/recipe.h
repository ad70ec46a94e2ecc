/* The manifest's record of what decides a dataset's bytes. */
#pragma once

#include "synth/plan.h"

/* Goes up whenever the same shape and seed come to give other bytes. */
enum { RECIPE_GENERATOR = 1 };

/* The caller frees it. */
Json *recipe_from_plan(const DatasetPlan *plan);

/* False when FOUND is another recipe; the error says how they differ. */
bool recipe_match(const Json *wanted, const Json *found, Error *error);
