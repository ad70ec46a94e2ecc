/* Making one result of the ranks' reports. */
#pragma once

#include "cluster/layout.h"

typedef struct {
    Json *heading; /* as result_start makes it */
    const Workload *workload;
    const Dataset *dataset;
    const RankLayout *layout;
    unsigned ranks; /* that took part */
} OutcomePlan;

/* Collective, and it works after an error: the result is then partial, or NULL when no rank has a
 * measurement. The caller frees it, and the heading. */
Json *outcome_collect(const OutcomePlan *plan, const RankReport *report, Error *error);
