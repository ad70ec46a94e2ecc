/* Chooses the pictures that a dataset's images are copies of. */
#pragma once

#include "image/encode/template.h"
#include "model/shape.h"

typedef struct {
    Picture *items; /* record i is a copy of picture i % count */
    size_t count;
} Pictures;

/* SHAPE's records are set. Over them, the mean size is its record_bytes. The caller frees the
 * items in any case. */
bool pictures_choose(const DatasetShape *shape, uint64_t seed, Pictures *pictures, Error *error);
