/* The CRC-32C of whole files, as a manifest holds it. */
#pragma once

#include "dataset/dataset.h"
#include "model/workload.h"

/* Collective: the ranks share the reading. One checksum for each of SHARDS; the caller frees them.
 */
uint32_t *checksums_read(const Dataset *dataset, const uint32_t *shards, size_t count,
                         const ReadSettings *settings, Error *error);
