/* The checksum as TFRecord stores it. */
#pragma once

#include "format/format.h"

static inline uint32_t crc32c_mask(uint32_t crc)
{
    return ((crc >> 15) | (crc << 17)) + UINT32_C(0xA282EAD8);
}

static inline uint32_t crc32c_masked(const void *data, size_t size)
{
    return crc32c_mask(crc32c_update(0, data, size));
}
