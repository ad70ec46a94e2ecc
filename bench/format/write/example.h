/* Writes a tf.train.Example: a JPEG under ImageNet's classic keys, anything else under DLIO's. */
#pragma once

#include "format/write/writer.h"

enum { EXAMPLE_HEAD_BYTES = 1024 };

/* All of the message but the content, which ends it. Returns the size. */
size_t example_write_head(const RecordFacts *facts, uint8_t head[EXAMPLE_HEAD_BYTES]);
