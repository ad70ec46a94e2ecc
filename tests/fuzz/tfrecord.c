#include "format/crc.h"
#include "splits.h"

#include <endian.h>

/* No mutation finds a checksum, so each length is given its own. */
static void lengths_sign(uint8_t *data, size_t size)
{
    for (uint64_t at = 0, length; at + 12 <= size; at += MIN(le64toh(length), size) + 16) {
        memcpy(&length, data + at, sizeof length);
        uint32_t crc = htole32(crc32c_masked(&length, sizeof length));
        memcpy(data + at + sizeof length, &crc, sizeof crc);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = fuzz_copy(data, size);
    if (size % 8 != 0)
        lengths_sign(copy, size);
    splits_compare((Container){FORMAT_TFRECORD, COMPRESSION_NONE}, copy, size);
    free(copy);
    return 0;
}
