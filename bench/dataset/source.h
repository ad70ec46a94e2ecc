/* Does the I/O that a format asks for while it indexes one shard. */
#pragma once

#include "dataset/dataset.h"
#include "format/index.h"

/* SETTINGS may learn from the shard. Not for the main thread. Errors give the cause alone, and
 * leave in INDEX what was found before them. */
bool shard_index(const Dataset *dataset, uint32_t shard, FormatSettings *settings,
                 ShardIndex *index, Error *error);
