/* A generated dataset, held against what its manifests say was written. */
#pragma once

#include "verify/census.h"

enum { AUDIT_DIFFERENCE_LIMIT = 10000 };

/* Collective. The "manifest" member of a result, which the caller frees. CENSUS is finished and
 * covers all of DATASET. Shards of the right size and count are read again, for their CRC; if
 * that hangs, it fails. */
Json *audit_manifests(const Dataset *dataset, const Census *census, const Workload *workload,
                      Error *error);
