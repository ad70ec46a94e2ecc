#include "format/crc.h"

#include "base/array.h"
#include "base/units.h"

#include <isa-l.h>

#define QUOTE(token) #token
#define DOTTED(major, minor, patch) QUOTE(major) "." QUOTE(minor) "." QUOTE(patch)

uint32_t crc32c_update(uint32_t crc, const void *data, size_t size)
{
    /* ISA-L takes an int for the length, and leaves both inversions to its caller. */
    uint32_t value = ~crc;
    for (const uint8_t *next = data; size > 0;) {
        size_t part = MIN(size, GIB);
        value = crc32_iscsi((unsigned char *)next, (int)part, value);
        next += part;
        size -= part;
    }
    return ~value;
}

const char *format_crc_version(void)
{
    return DOTTED(ISAL_MAJOR_VERSION, ISAL_MINOR_VERSION, ISAL_PATCH_VERSION);
}
