/* What a file's name suggests. Letter case never matters. */
#pragma once

#include "dataset/listing.h"

/* What the name says the file is, for when its content says nothing: a format,
 * _IMAGE, _SIDECAR or _UNKNOWN. */
EntryKind name_suggests(const char *name);
bool name_is_of_image(const char *name);

/* A verdict that the name settles, whatever the content; otherwise VERDICT_PENDING. */
EntryKind name_settles(const char *name);

/* What follows the last dot, or "". */
const char *name_extension(const char *name);

/* Continues a hash. The second is the same for names that differ only in numbers and case. */
uint64_t name_hash(uint64_t hash, const char *name, size_t length);
uint64_t name_pattern_hash(uint64_t hash, const char *name);

/* The NNNNN-of-NNNNN in a name. */
typedef struct {
    size_t start; /* of the first number */
    size_t digits;
    size_t end; /* of the second */
    uint64_t index;
    uint64_t total;
} SeriesPlace;

bool name_series(const char *name, SeriesPlace *place);
