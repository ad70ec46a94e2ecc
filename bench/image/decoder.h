/* JPEG, PNG and WebP in, 8-bit RGB out. */
#pragma once

#include "image/crop.h"
#include "image/scratch.h"

enum { IMAGE_SIDE_LIMIT = 65535, JPEG_SCAN_LIMIT = 100 };

/* The margin also keeps every row of a JPEG off a 16-byte boundary. libjpeg-turbo writes aligned
 * rows past the cache, which slows both it and the resize that reads them back. */
enum { PIXELS_MARGIN_BYTES = 40, JPEG_STRIDE_MULTIPLE = 16 };

/* Kernels read past the pixels they need and give the excess no weight. So PIXELS_MARGIN_BYTES
 * before the first row are readable, and a row and as many bytes again after the last. */
typedef struct {
    const uint8_t *data;
    size_t stride;
    uint32_t width;
    uint32_t height;
} Pixels;

/* Start from {0}. */
typedef struct {
    Scratch pixels;
    Scratch coefficients;
} DecoderMemory;

/* Picks the window once the header is read, or refuses the image. */
typedef bool WindowChooser(void *context, const ImageFacts *facts, Window *window, Error *error);

typedef struct {
    const uint8_t *bytes;
    size_t size;
    DctMethod dct;
    bool window_only; /* decode no more of a JPEG than the window needs */
    bool strict;      /* fail on damage that libjpeg would paint over */
    WindowChooser *choose;
    void *context;
    DecoderMemory *memory; /* NULL to read only the header, with the quality */
} DecodeRequest;

/* PIXELS is the chosen window, valid until the request's memory is used again. */
bool decoder_run(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error);
void decoder_memory_free(DecoderMemory *memory);

/* What follows is shared by the formats. */

bool decode_jpeg(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error);
bool decode_png(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error);
bool decode_webp(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error);

/* False, for an image that may be sound and is WHAT, such as "an animated WebP". */
bool decoder_refuse(const char *what, Error *error);

/* Memory for the part DECODED of an image, in rows of STRIDE bytes, or NULL. PIXELS becomes the
 * part WINDOW of the image, which lies inside DECODED. */
uint8_t *decoder_reserve(DecoderMemory *memory, Window decoded, size_t stride, Window window,
                         Pixels *pixels);
