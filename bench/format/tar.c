#include "format/tar.h"

#include "base/array.h"

#include <inttypes.h>
#include <string.h>

enum {
    NAME_BYTES = 100,
    SIZE_AT = 124,
    SIZE_BYTES = 12,
    CHECKSUM_AT = 148,
    CHECKSUM_BYTES = 8,
    TYPE_AT = 156,
    MAGIC_AT = 257,
    PREFIX_AT = 345,
    PREFIX_BYTES = 155,
};

#define NUMBER_LIMIT (UINT64_C(1) << 55)

/* Octal text, or GNU's big-endian base 256 for 8 GiB and more. */
static bool number_read(const uint8_t *field, size_t size, uint64_t *number)
{
    *number = 0;
    size_t at = 0;
    if (field[0] == 0x80) {
        for (at = 1; at < size && *number < NUMBER_LIMIT; at++)
            *number = *number << 8 | field[at];
        return *number < NUMBER_LIMIT;
    }
    while (at < size && field[at] == ' ')
        at++;
    for (; at < size && field[at] >= '0' && field[at] <= '7'; at++)
        *number = *number << 3 | (uint64_t)(field[at] - '0');
    return at == size || field[at] == ' ' || field[at] == '\0';
}

/* Adds up the bytes after an exclusive or with FLIP. The loop has the shape that compilers turn
 * into a few vector instructions. */
static inline uint32_t bytes_sum(const uint8_t *bytes, size_t size, uint8_t flip)
{
    uint32_t sum = 0;
    for (size_t start = 0; start < size; start += 256) {
        uint16_t part = 0;
        for (size_t i = start; i < MIN(start + 256, size); i++)
            part = (uint16_t)(part + (bytes[i] ^ flip));
        sum += part;
    }
    return sum;
}

/* The checksum's own field counts as spaces. */
static inline uint32_t header_sum(const uint8_t *block, uint8_t flip)
{
    return bytes_sum(block, TAR_BLOCK_BYTES, flip) -
           bytes_sum(block + CHECKSUM_AT, CHECKSUM_BYTES, flip) +
           CHECKSUM_BYTES * (' ' ^ (unsigned)flip);
}

bool tar_header_sound(const uint8_t block[TAR_BLOCK_BYTES])
{
    uint64_t stored;
    if (!number_read(block + CHECKSUM_AT, CHECKSUM_BYTES, &stored) || stored == 0)
        return false;
    /* Old writers added signed bytes, each of which is 128 less than itself with the top bit
     * flipped. */
    return stored == header_sum(block, 0) ||
           stored == header_sum(block, 0x80) - 128 * TAR_BLOCK_BYTES;
}

bool tar_header_has_magic(const uint8_t block[TAR_BLOCK_BYTES])
{
    return memcmp(block + MAGIC_AT, "ustar", sizeof "ustar") == 0 ||
           memcmp(block + MAGIC_AT, "ustar  ", sizeof "ustar  ") == 0;
}

void tar_begin(TarReader *reader)
{
    memset(reader, 0, offsetof(TarReader, block));
}

static bool digit_add(uint64_t *number, uint8_t byte)
{
    if (byte < '0' || byte > '9' || *number >= NUMBER_LIMIT / 10)
        return false;
    *number = *number * 10 + (uint64_t)(byte - '0');
    return true;
}

static bool name_add(TarReader *reader, uint8_t byte)
{
    if (reader->name_length == TAR_NAME_BYTES - 1)
        return false;
    reader->name[reader->name_length++] = (char)byte;
    reader->name_given = true;
    return true;
}

static bool pax_key_starts(const PaxLine *line, const char *start)
{
    return line->key_length >= strlen(start) && memcmp(line->key, start, strlen(start)) == 0;
}

static bool pax_key_is(const PaxLine *line, const char *key)
{
    return line->key_length == strlen(key) && pax_key_starts(line, key);
}

static void pax_key_add(TarReader *reader, uint8_t byte)
{
    PaxLine *line = &reader->line;
    if (byte != '=') {
        if (line->key_length < sizeof line->key)
            line->key[line->key_length++] = (char)byte;
        return;
    }
    line->part = PAX_OTHER;
    if (pax_key_is(line, "path")) {
        line->part = PAX_PATH;
        reader->name_length = 0;
    } else if (pax_key_is(line, "size")) {
        line->part = PAX_SIZE;
        reader->size = 0;
        reader->size_given = false;
    } else if (pax_key_starts(line, "GNU.sparse.")) {
        reader->sparse = true;
    }
}

static bool pax_add(TarReader *reader, uint8_t byte)
{
    PaxLine *line = &reader->line;
    if (line->position == 0 && byte == '\0')
        return true; /* padding */
    line->position++;
    if (line->part == PAX_LENGTH) {
        if (byte != ' ')
            return digit_add(&line->length, byte);
        line->part = PAX_KEY;
        return line->length > line->position;
    }
    if (line->position == line->length) {
        bool whole = line->part != PAX_KEY && byte == '\n';
        *line = (PaxLine){0};
        return whole;
    }
    if (line->part == PAX_KEY)
        pax_key_add(reader, byte);
    else if (line->part == PAX_PATH)
        return name_add(reader, byte);
    else if (line->part == PAX_SIZE)
        return (reader->size_given = digit_add(&reader->size, byte));
    return true;
}

static bool extension_add(TarReader *reader, uint8_t byte, Error *error)
{
    reader->extension_bytes--;
    bool sound = reader->extension_type == 'L' ? byte == '\0' || name_add(reader, byte)
                                               : pax_add(reader, byte);
    if (sound && (reader->extension_bytes > 0 || reader->line.position == 0))
        return true;
    return error_set(error, ERROR_DATA, "the extended tar header at offset %" PRIu64 " %s",
                     reader->member_offset,
                     reader->name_length == TAR_NAME_BYTES - 1
                         ? "has a name past the limit of 4,095 bytes"
                         : "is malformed");
}

static void name_read(TarReader *reader, const uint8_t *block)
{
    /* GNU's magic ends in a space, and it keeps other things where POSIX keeps the prefix. */
    size_t length = 0;
    if (memcmp(block + MAGIC_AT, "ustar", sizeof "ustar") == 0 && block[PREFIX_AT]) {
        length = strnlen((const char *)block + PREFIX_AT, PREFIX_BYTES);
        memcpy(reader->name, block + PREFIX_AT, length);
        reader->name[length++] = '/';
    }
    memcpy(reader->name + length, block, NAME_BYTES);
    reader->name_length = length + NAME_BYTES;
}

static TarEvent member_accept(TarReader *reader, const uint8_t *block, uint64_t size, Error *error)
{
    uint8_t type = block[TYPE_AT];
    if (type == 'S' || reader->sparse) {
        error_record(error, ERROR_DATA, 0,
                     CAUSE_UNSUPPORTED
                     "the tar member at offset %" PRIu64
                     " is sparse; pack the tar without --sparse, or with bsdtar's --no-read-sparse",
                     reader->member_offset);
        return TAR_DAMAGED;
    }
    if (!reader->name_given)
        name_read(reader, block);
    reader->name[reader->name_length] = '\0';
    if (type >= '1' && type <= '6') /* links, devices, folders and pipes have no content */
        reader->size = 0;
    else if (!reader->size_given)
        reader->size = size;
    reader->skip_bytes = round_up(reader->size, TAR_BLOCK_BYTES);
    reader->extended = reader->name_given = reader->size_given = false;
    return type == '0' || type == '\0' || type == '7' ? TAR_FILE : TAR_MORE;
}

static bool bytes_zero(const uint8_t *bytes, size_t size)
{
    return size == 0 || (bytes[0] == 0 && memcmp(bytes, bytes + 1, size - 1) == 0);
}

static TarEvent header_accept(TarReader *reader, const uint8_t *block, Error *error)
{
    uint64_t offset = reader->offset - TAR_BLOCK_BYTES;
    if (!reader->extended)
        reader->member_offset = offset;
    reader->ended = !reader->extended && bytes_zero(block, TAR_BLOCK_BYTES);
    if (reader->ended)
        return TAR_END;
    uint64_t size;
    reader->suspect = !tar_header_sound(block);
    if (reader->suspect || !number_read(block + SIZE_AT, SIZE_BYTES, &size)) {
        memmove(reader->block, block, TAR_BLOCK_BYTES);
        error_record(error, ERROR_DATA, 0, "the tar header at offset %" PRIu64 " %s", offset,
                     reader->suspect ? "fails its checksum" : "has an invalid size");
        return TAR_DAMAGED;
    }
    uint8_t type = block[TYPE_AT];
    if (type != 'x' && type != 'X' && type != 'L' && type != 'K')
        return member_accept(reader, block, size, error);
    reader->extended = true;
    reader->extension_type = type;
    reader->extension_bytes = type == 'K' ? 0 : size; /* a link's target does not matter */
    reader->skip_bytes = round_up(size, TAR_BLOCK_BYTES) - reader->extension_bytes;
    if (type == 'L' || !reader->name_given)
        reader->name_length = 0;
    return TAR_MORE;
}

/* Consumes a part of one kind from SIZE bytes, which are at least one. */
static TarEvent part_read(TarReader *reader, const uint8_t *data, size_t size, Error *error)
{
    if (reader->extension_bytes > 0) {
        reader->offset++;
        return extension_add(reader, *data, error) ? TAR_MORE : TAR_DAMAGED;
    }
    if (reader->skip_bytes > 0) {
        size_t skipped = MIN(reader->skip_bytes, size);
        reader->skip_bytes -= skipped;
        reader->offset += skipped;
        return TAR_MORE;
    }
    size_t part = MIN(TAR_BLOCK_BYTES - reader->block_filled, size);
    reader->offset += part;
    if (part == TAR_BLOCK_BYTES)
        return header_accept(reader, data, error);
    memcpy(reader->block + reader->block_filled, data, part);
    reader->block_filled = (reader->block_filled + part) % TAR_BLOCK_BYTES;
    return reader->block_filled ? TAR_MORE : header_accept(reader, reader->block, error);
}

TarEvent tar_next(TarReader *reader, const uint8_t *data, size_t size, size_t *consumed,
                  Error *error)
{
    uint64_t start = reader->offset;
    TarEvent event = TAR_MORE;
    for (*consumed = 0; event == TAR_MORE && *consumed < size; *consumed = reader->offset - start)
        event = part_read(reader, data + *consumed, size - *consumed, error);
    return event;
}

void tar_take(TarReader *reader)
{
    reader->skip_bytes -= reader->size;
    reader->offset += reader->size;
}

bool tar_finish(const TarReader *reader, Error *error)
{
    if (reader->offset == 0)
        return error_set(
            error, ERROR_DATA,
            "the file is empty, without even a tar's end marker; Python's tarfile, and "
            "so webdataset, stops at it");
    if (reader->ended && bytes_zero(reader->block, reader->block_filled))
        return true;
    const char *place = "before the tar's end marker";
    if (reader->block_filled > 0 || reader->extended)
        place = "inside a tar header";
    else if (reader->skip_bytes > 0)
        place = "inside a tar member";
    return error_set(error, ERROR_DATA, "the file is cut short %s", place);
}
