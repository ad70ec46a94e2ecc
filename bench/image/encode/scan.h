/* Takes apart a JPEG that coefficients_encode wrote. It is no parser for other people's files. */
#pragma once

#include "image/encode/coefficients.h"

/* Both arrays go on for SCAN_SLACK_BYTES zeros past the end. */
enum { SCAN_SLACK_BYTES = 16 };

typedef struct {
    size_t bytes;
    uint8_t *bits; /* without stuffing */
    uint8_t *free; /* set where a bit is the amplitude of an AC coefficient */
} Scan;

/* The markers and tables, up to the first byte of the scan. */
size_t scan_header_bytes(const EncodedJpeg *jpeg);

/* False when memory runs out. Free the scan in any case. */
bool scan_extract(const EncodedJpeg *jpeg, const Picture *picture, Scan *scan);
void scan_free(Scan *scan);
