/* An encoded image and a seed in, a tensor out (height, width, three channels). */
#pragma once

#include "base/error.h"

#include <stddef.h>
#include <stdint.h>

typedef enum {
    CROP_DISTORTED_BOX,  /* TensorFlow's sample_distorted_bounding_box; decodes only the window */
    CROP_RANDOM_RESIZED, /* torchvision's RandomResizedCrop; decodes the whole image */
    CROP_CENTER,         /* evaluation: decodes the whole image, scales it and takes the centre */
    CROP_NONE,
} CropMethod;

typedef enum {
    RESIZE_BILINEAR,  /* TensorFlow 1: no half-pixel offset, no antialiasing */
    RESIZE_ANTIALIAS, /* Pillow's bilinear */
    RESIZE_NONE,      /* the tensor has the window's own size */
} ResizeMethod;

typedef enum { NORMALIZE_SYMMETRIC, NORMALIZE_MEAN_DEVIATION, NORMALIZE_NONE } Normalization;
typedef enum { DCT_FAST, DCT_ACCURATE } DctMethod;
typedef enum { DTYPE_FLOAT16, DTYPE_FLOAT32, DTYPE_UINT8 } Dtype;
typedef enum { SIMD_AUTO, SIMD_NONE } SimdChoice;

typedef struct {
    uint64_t image_size; /* the side of the square tensor */
    CropMethod crop;
    double crop_area[2];   /* least and greatest share of the image */
    double crop_aspect[2]; /* least and greatest width over height */
    double crop_coverage;  /* CROP_DISTORTED_BOX: least share of one box inside the window */
    double center_scale;   /* CROP_CENTER: the short side is scaled to image_size times this */
    ResizeMethod resize;
    bool flip;
    bool distort_color;
    Normalization normalize; /* uint8 tensors are never normalised */
    double mean[3];          /* NORMALIZE_MEAN_DEVIATION, on a scale of 0..1 */
    double deviation[3];
    DctMethod dct;
    Dtype dtype;
    SimdChoice simd;
    uint64_t max_pixels; /* a larger image is refused from its header */
    bool check_boxes;    /* no option: refuse the boxes that CROP_DISTORTED_BOX would, whatever the
                            crop */
} TransformSettings;

typedef enum {
    CHROMA_444,
    CHROMA_422,
    CHROMA_420,
    CHROMA_OTHER,
    CHROMA_GREY,
    CHROMA_CMYK,
    CHROMA_PNG,
    CHROMA_WEBP,
    CHROMA_COUNT,
} Chroma;

/* What the header says. */
typedef struct {
    uint32_t width;
    uint32_t height;
    Chroma chroma;
    bool progressive;
    int quality; /* the nearest IJG quality, or 0; only from image_inspect */
} ImageFacts;

typedef struct {
    const uint8_t *bytes;
    size_t size;
    const float (*boxes)[4]; /* ymin, xmin, ymax, xmax, in 0..1 */
    size_t box_count;
    uint64_t seed; /* decides the window, the flip and the colours */
} EncodedImage;

typedef struct {
    ImageFacts image;
    uint32_t window_width;
    uint32_t window_height;
    size_t tensor_bytes;
} DecodedImage;

/* Decoder state and scratch memory for one thread. It grows to the largest image seen. */
typedef struct Transform Transform;

Transform *transform_create(const TransformSettings *settings, Error *error);
void transform_destroy(Transform *transform);

/* Picks the window and decodes it into the transform's own memory. The content tells the format. An
 * error gives the cause alone, and leaves the transform fit for the next image. */
bool transform_decode(Transform *transform, const EncodedImage *encoded, DecodedImage *decoded,
                      Error *error);

/* Writes the tensor_bytes of the image last decoded. TENSOR is aligned to its element only. */
void transform_render(Transform *transform, void *tensor);

/* The size of every tensor, or 0 with RESIZE_NONE. */
size_t transform_tensor_bytes(const TransformSettings *settings);

/* Reads only the header. */
bool image_inspect(const uint8_t *bytes, size_t size, ImageFacts *facts, Error *error);

/* Whether the bytes begin as a JPEG, a PNG or a WebP does. */
bool image_recognize(const uint8_t *bytes, size_t size);

const char *image_simd_name(SimdChoice choice); /* "avx2", "neon" or "c" */
const char *image_jpeg_version(void);
const char *image_png_version(void);
