#include "format/tar.h"
#include "splits.h"

#include <stdio.h>

/* No mutation finds a checksum, so each block that looks like a header is given its own. */
static void header_sign(uint8_t *block)
{
    enum { CHECKSUM_AT = 148, CHECKSUM_BYTES = 8 };
    memset(block + CHECKSUM_AT, ' ', CHECKSUM_BYTES);
    unsigned sum = 0;
    for (size_t i = 0; i < TAR_BLOCK_BYTES; i++)
        sum += block[i];
    snprintf((char *)block + CHECKSUM_AT, CHECKSUM_BYTES, "%06o", sum);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    uint8_t *copy = fuzz_copy(data, size);
    for (size_t at = 0; at + TAR_BLOCK_BYTES <= size; at += TAR_BLOCK_BYTES)
        if (tar_header_has_magic(copy + at))
            header_sign(copy + at);
    splits_compare((Container){FORMAT_WEBDATASET, COMPRESSION_NONE}, copy, size);
    free(copy);
    return 0;
}
