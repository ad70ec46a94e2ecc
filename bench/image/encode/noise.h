/* Random bytes, for what is no picture. */
#pragma once

#include "base/random.h"

#include <endian.h>
#include <string.h>

/* Pieces that are multiples of eight bytes continue one sequence. */
static inline void noise_fill(Random *stream, uint8_t *out, size_t size)
{
    Random random = *stream; /* a copy stays in a register, though OUT may alias anything */
    for (; size >= 8; out += 8, size -= 8) {
        uint64_t word = htole64(random_next(&random));
        memcpy(out, &word, 8);
    }
    if (size > 0) {
        uint64_t word = htole64(random_next(&random));
        memcpy(out, &word, size);
    }
    *stream = random;
}
