/* Reading words and numbers from a line that ends with NUL. Each function moves *AT past what it
 * took, and leaves it alone on failure. strtod and sscanf are too slow for 100 MB/s. */
#pragma once

#include "base/affix.h"

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool is_digit(char letter)
{
    return letter >= '0' && letter <= '9';
}

static inline void scan_blanks(const char **at)
{
    while (**at == ' ' || **at == '\t')
        ++*at;
}

static inline bool scan_word(const char **at, const char *word)
{
    if (**at != *word || !starts_with(*at, word))
        return false;
    *at += strlen(word);
    return true;
}

/* After any blanks. Fails on more than 18 digits. */
static inline bool scan_integer(const char **at, int64_t *value)
{
    const char *next = *at;
    scan_blanks(&next);
    bool negative = *next == '-';
    next += negative;
    const char *first = next;
    uint64_t sum = 0;
    while (is_digit(*next))
        sum = sum * 10 + (uint64_t)(*next++ - '0');
    if (next == first || next - first > 18)
        return false;
    *value = negative ? -(int64_t)sum : (int64_t)sum;
    *at = next;
    return true;
}

static inline bool scan_decimal(const char **at, double *value)
{
    const char *next = *at;
    scan_blanks(&next);
    double sign = *next == '-' ? -1 : 1;
    int64_t whole;
    if (!scan_integer(&next, &whole))
        return false;
    double fraction = 0;
    double scale = 1;
    for (next += *next == '.'; is_digit(*next); next++) {
        if (scale < 1e12) {
            fraction = fraction * 10 + (*next - '0');
            scale *= 10;
        }
    }
    *value = (double)whole + sign * fraction / scale;
    *at = next;
    return true;
}
