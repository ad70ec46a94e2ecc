/* A progressive JPEG needs all its coefficients in memory. libjpeg would allocate and free them for
 * each image, and pay a page fault for every 4 KiB; this keeps them in a Scratch instead. */
#pragma once

#include "image/scratch.h"

#include <stdio.h> /* jpeglib.h needs FILE */

#include <jpeglib.h>

typedef struct {
    JBLOCKARRAY rows;
    JDIMENSION blocks_per_row;
    JDIMENSION row_count;
    JDIMENSION zeroed_rows;
} CoefficientPlane;

typedef struct {
    Scratch *memory;
    int plane_count;
    CoefficientPlane planes[MAX_COMPONENTS];
} Coefficients;

/* Call after jpeg_create_decompress. It takes the decompressor's client_data. */
void coefficients_install(Coefficients *coefficients, Scratch *memory, j_decompress_ptr jpeg);
