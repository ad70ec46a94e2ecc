/* How the values of a key-value database wrap an image and its label. They are scanned for bytes
 * and integers: nothing in a pickle is ever imported, built or run. */
#pragma once

#include "format/format.h"

/* By one whole value. What is none of the others is bare. */
ValueCoding value_coding_find(const uint8_t *value, size_t size);

const char *value_coding_title(ValueCoding coding); /* as in "the values are pickles" */

/* `parse`, by the coding in SETTINGS. */
bool value_parse(const FormatSettings *settings, const uint8_t *value, size_t size, Sample *sample,
                 Error *error);
