/* The colour distortion of TensorFlow's benchmarks. Each of its steps is affine and only the result
 * is clamped, so together they are one ColorMap. */
#pragma once

#include "base/random.h"
#include "image/kernels.h"

typedef struct {
    double brightness; /* added, on a scale of 0..255 */
    double contrast;
    double saturation;
    double hue_radians;
    bool contrast_first; /* before saturation and hue, rather than after */
} ColorChange;

ColorChange color_choose(Random *random);

/* MEANS are the channel means of the undistorted image, about which contrast changes. */
ColorMap color_map(const ColorChange *change, const double means[3]);
