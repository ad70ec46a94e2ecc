#include "dataset/names.h"

#include "base/affix.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

static bool name_among(const char *name, const char *words)
{
    return word_among((Span){name, strlen(name)}, words);
}

const char *name_extension(const char *name)
{
    const char *dot = strrchr(name, '.');
    return dot ? dot + 1 : "";
}

bool name_series(const char *name, SeriesPlace *place)
{
    enum { DIGIT_LIMIT = 9 };
    for (const char *of = strstr(name, "-of-"); of; of = strstr(of + 1, "-of-")) {
        const char *first = of;
        while (first > name && isdigit((unsigned char)first[-1]))
            first--;
        const char *second = of + strlen("-of-");
        size_t digits = strspn(second, "0123456789");
        if (first == of || of - first > DIGIT_LIMIT || digits == 0 || digits > DIGIT_LIMIT)
            continue;
        *place = (SeriesPlace){(size_t)(first - name), (size_t)(of - first),
                               (size_t)(second - name) + digits, strtoull(first, NULL, 10),
                               strtoull(second, NULL, 10)};
        return true;
    }
    return false;
}

static EntryKind container_suggested(const char *name)
{
    const char *extension = name_extension(name);
    size_t length = strlen(name);
    if (name_among(extension, "gz gzip z zz zlib xz bz2 zst zstd snappy "))
        length -= strlen(extension) + 1;
    const char *dot = memrchr(name, '.', length);
    const char *inner = dot ? dot + 1 : name + length;
    size_t inner_length = length - (size_t)(inner - name);
    for (FormatKind kind = 0; kind < FORMAT_COUNT; kind++)
        if (!format_get(kind)->single_record && !format_get(kind)->guessed &&
            word_among((Span){inner, inner_length}, format_get(kind)->extensions))
            return verdict_of_format(kind);
    SeriesPlace place;
    bool checkpoint = strstr(name, ".data-") != NULL; /* TensorFlow numbers those like shards */
    if (!checkpoint && name_series(name, &place) && place.end == length)
        return verdict_of_format(FORMAT_TFRECORD);
    return VERDICT_UNKNOWN;
}

bool name_is_of_image(const char *name)
{
    return name_among(name_extension(name), format_get(FORMAT_FILES)->extensions);
}

EntryKind name_suggests(const char *name)
{
    const char *extension = name_extension(name);
    if (name_is_of_image(name))
        return VERDICT_IMAGE;
    if (name_among(extension, "idx index tfindex json jsonl txt md rst csv tsv xml yaml yml toml "
                              "ini cfg log lst html pdf py sh crc md5 sha1 sha256 sha512 sum lock "
                              "cls identifier ") ||
        name_among(name, "readme license licence notice _success md5sums sha1sums sha256sums "
                         "checksums thumbs.db "))
        return VERDICT_SIDECAR;
    return container_suggested(name);
}

EntryKind name_settles(const char *name)
{
    /* These are where filesystems and NAS boxes keep snapshots, thumbnails and deleted files. */
    if (name[0] == '.' || strcmp(name, "System Volume Information") == 0 ||
        name_among(name, "lost+found __macosx @eadir #recycle #snapshot ~snapshot $recycle.bin "))
        return VERDICT_HIDDEN;
    if (strcmp(name, MANIFEST_NAME) == 0)
        return VERDICT_MANIFEST;
    if (strstr(name, ".tfevents.")) /* TensorBoard's logs are sound TFRecord files */
        return VERDICT_SIDECAR;
    /* Parquet's summaries have its magic number, and LMDB's locks lie beside its files. */
    if (name_among(name, "_metadata _common_metadata lock.mdb ") ||
        ends_with(name, strlen(name), "-lock"))
        return VERDICT_SIDECAR;
    if (name_among(name_extension(name),
                   "tmp part partial crdownload gstmp incomplete aria2 filepart ") ||
        strstr(name, ".incomplete") || starts_with(name, "incomplete.")) /* TFDS, while it builds */
        return VERDICT_UNFINISHED;
    return VERDICT_PENDING;
}

static uint64_t hash_step(uint64_t hash, int byte)
{
    return (hash ^ (uint8_t)byte) * UINT64_C(0x100000001B3) + 1;
}

uint64_t name_hash(uint64_t hash, const char *name, size_t length)
{
    for (size_t i = 0; i < length; i++)
        hash = hash_step(hash, name[i]);
    return hash;
}

uint64_t name_pattern_hash(uint64_t hash, const char *name)
{
    for (const unsigned char *next = (const unsigned char *)name; *next; next++)
        if (!isdigit(*next))
            hash = hash_step(hash, tolower(*next));
        else if (!isdigit(next[1]))
            hash = hash_step(hash, '0');
    return hash;
}
