/* The CRC-32C of whole files, as a manifest holds it. */
#pragma once

#include "dataset/dataset.h"
#include "model/workload.h"

typedef struct {
    uint32_t crc32c;
    int failure; /* 0, or the errno value with which the file could not be read */
} Checksum;

/* Collective: the ranks share the reading. One for each of SHARDS; the caller frees them.
 * It fails when a call on any rank outlasts the workload's stall timeout. */
Checksum *checksums_read(const Dataset *dataset, const uint32_t *shards, size_t count,
                         const Workload *workload, Error *error);
