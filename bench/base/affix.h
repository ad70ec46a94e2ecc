/* How a string begins and ends. Inline, since the readers of traces ask on every line. */
#pragma once

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *string, const char *prefix)
{
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

/* LENGTH is that of STRING. */
static inline bool ends_with(const char *string, size_t length, const char *suffix)
{
    size_t size = strlen(suffix);
    return length >= size && memcmp(string + length - size, suffix, size) == 0;
}
