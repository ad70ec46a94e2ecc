/* Quantities as people read them. MB is 10^6 and MiB is 2^20. NAN prints as "unknown". */
#pragma once

#include <stdint.h>

#define KIB UINT64_C(1024)
#define MIB (1024 * KIB)
#define GIB (1024 * MIB)

/* Returned by value, so `units_bytes(n).text` can be an argument of printf. */
typedef struct {
    char text[40];
} Quantity;

Quantity units_count(double count);                /* 12,811,670 */
Quantity units_number(double number);              /* three digits or more: 0.0123, 4.49, 2,941 */
Quantity units_bytes(double bytes);                /* 113 kB, 1.45 TB */
Quantity units_bytes_binary(double bytes);         /* 256 KiB, 1.5 GiB */
Quantity units_byte_rate(double bytes_per_second); /* 335 MB/s, always in MB/s */
Quantity units_bandwidth(double bytes_per_second); /* 335 MB/s, 2.10 GB/s */
Quantity units_seconds(double seconds);            /* 250 us, 10.2 ms, 4.31 s, 5m 03s, 2h 10m */
Quantity units_percent(double share);              /* 0.952 is 95% */

typedef struct {
    Quantity value;
    Quantity limit;
} Contrast;

/* As units_number and units_percent, with more decimals where two that differ would look alike. */
Contrast units_contrast_numbers(double value, double limit);
Contrast units_contrast_percents(double value, double limit);

/* The ending of a noun that COUNT goes with. */
static inline const char *units_plural(double count)
{
    return count == 1 ? "" : "s";
}
