#pragma once

#include "format/transcript.h"
#include "fuzz.h"

/* A stream gives the same records whole as in pieces. */
static inline void splits_compare(Container container, const uint8_t *data, size_t size)
{
    FormatSettings settings = {.max_record_bytes = size % 7 ? 1 << 20 : 700};
    if (size % 5 == 0)
        memcpy(settings.image_key, "json", sizeof "json");
    Transcript whole;
    Transcript pieces;
    transcript_take(&whole, container, &settings, data, size, 0);
    transcript_take(&pieces, container, &settings, data, size, 1 + size);
    require(whole.count == pieces.count && whole.digest == pieces.digest);
}
