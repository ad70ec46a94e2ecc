/* The user's own files as the records of a plan, in a shuffled order. */
#pragma once

#include "dataset/dataset.h"
#include "format/write/writer.h"
#include "model/shape.h"

typedef struct {
    const Dataset *source; /* NULL where the records are synthetic */
    uint32_t *order;       /* the file of each record */
    bool images;
    uint64_t label_sum;
} Packing;

/* Takes as many files as SHAPE's size or count allows, or all, and makes SHAPE describe them. With
 * no shards it chooses their number. The caller frees `order` in any case. */
bool packing_make(const Dataset *source, uint64_t seed, DatasetShape *shape, Packing *packing,
                  Error *error);

void packing_describe(const Packing *packing, uint64_t record, RecordFacts *facts);

/* Fails for a file that is no longer as it was listed. */
bool packing_emit(const Packing *packing, uint64_t record, uint8_t *scratch, size_t scratch_bytes,
                  Sink sink, Error *error);
