/* Reads all of a dataset once, to find its damage and to describe it. */
#pragma once

#include "job/job.h"

/* Collective. A result of kind "verify", which the caller frees. Of WORKLOAD, only how to find and
 * read the data counts. Damage, a difference from the manifest, or an early end gives both the
 * result and an error. */
Json *verify_dataset(Job *job, const Dataset *dataset, const Workload *workload, Error *error);

/* Whether its manifests say that it holds no images. */
bool verify_finds_no_images(const Dataset *dataset);
