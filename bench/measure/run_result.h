/* A measurement as the members of a result document. */
#pragma once

#include "measure/measurement.h"
#include "model/workload.h"

/* Adds all but the heading and findings[]. Takes ownership of HOSTS. */
void run_result_fill(Json *result, const Measurement *measurement, const Workload *workload,
                     const Dataset *dataset, Json *hosts);

/* Members for a damaged record: file, record, offset, cause, and all of them as a message. The
 * caller frees it. */
Json *damage_to_json(const Damage *damage, const Dataset *dataset);
