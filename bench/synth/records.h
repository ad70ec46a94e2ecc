/* Makes the bytes of a plan's records. */
#pragma once

#include "synth/plan.h"

typedef struct {
    const DatasetPlan *plan;
    JpegTemplate **templates; /* for each of the plan's pictures */
    size_t scratch_bytes;     /* that records_emit needs */
} Records;

/* Encodes the templates. Free the records in any case. */
bool records_init(Records *records, const DatasetPlan *plan, unsigned threads, Error *error);
void records_free(Records *records);

/* Gives SINK the whole of one file, before compression. Any thread may call it. */
bool records_emit(const Records *records, uint64_t file, uint8_t *scratch, Sink sink, Error *error);
