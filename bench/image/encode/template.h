/* Unique, valid JPEGs at memory speed. In a baseline scan the amplitude bits after an AC Huffman
 * code may take any value, so a picture is encoded once, and each copy draws those bits anew. */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum { SAMPLING_444, SAMPLING_422, SAMPLING_420, SAMPLING_GREY } Sampling;

typedef struct {
    uint32_t width;
    uint32_t height;
    Sampling sampling;
    int quality;
    uint64_t bytes; /* of every copy, exactly */
    uint64_t seed;
} Picture;

/* The 8x8 blocks of all components, which set the time and memory that encoding takes. */
uint64_t picture_blocks(const Picture *picture);

/* The range in which a picture's bytes must lie. */
uint64_t picture_least_bytes(const Picture *picture);
uint64_t picture_most_bytes(const Picture *picture);

typedef struct JpegTemplate JpegTemplate;

JpegTemplate *jpeg_template_create(const Picture *picture, Error *error);
void jpeg_template_destroy(JpegTemplate *template);

/* The room that jpeg_template_copy needs, which is more than it keeps. */
size_t jpeg_template_room_bytes(const Picture *picture);

/* Writes a JPEG of the picture's bytes, the same for the same seed. Any thread may call it. */
void jpeg_template_copy(const JpegTemplate *template, uint64_t seed, uint8_t *jpeg);
