/* tf.train.Example and SequenceExample, parsed without copying. */
#pragma once

#include "format/format.h"

/* A missing image or label is no error. Boxes past FORMAT_BOX_LIMIT are left out. */
bool example_parse(const FormatSettings *settings, const uint8_t *data, size_t size, Sample *sample,
                   Error *error);
