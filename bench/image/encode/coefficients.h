/* Draws a picture directly as DCT coefficients, with the statistics of a photograph. */
#pragma once

#include "image/encode/template.h"

typedef struct {
    uint8_t *data; /* malloc'd */
    size_t size;
} EncodedJpeg;

/* A baseline JPEG with optimised Huffman tables. Its size grows with DETAIL, about 1 in a
 * photograph; the picture's bytes are not looked at. The caller frees the data in any case. */
bool coefficients_encode(const Picture *picture, double detail, EncodedJpeg *jpeg, Error *error);
