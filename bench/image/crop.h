/* Choosing the part of an image that becomes the tensor. */
#pragma once

#include "base/random.h"
#include "image/transform.h"

typedef struct {
    uint32_t x;
    uint32_t y;
    uint32_t width;
    uint32_t height;
} Window;

/* A window of at least one pixel inside the image. Of ENCODED it uses the boxes and the seed.
 * Fails, as TensorFlow does, when CROP_DISTORTED_BOX meets a box outside 0..1. A CROP_CENTER that
 * is resized gets the whole image, since its centre is taken after scaling. */
bool crop_choose(const TransformSettings *settings, const EncodedImage *encoded, uint32_t width,
                 uint32_t height, Window *window, Error *error);
