/* The constants of the prediction: nanoseconds for one of each, on the host of the fit. Only their
 * ratios matter, since a prediction scales them by how fast its own run decoded. */
#pragma once

/* libjpeg-turbo, on a baseline JPEG. */
typedef struct {
    double image;
    double scanned_byte; /* these two down to the last row that is needed */
    double scanned_sample;
    double decoded_sample;
    double decoded_pixel;
} DecoderCosts;

typedef struct {
    const char *versions;
    double decode; /* a factor on the decoder's cost */
    double image;
    double image_pixel;
    double window_pixel;
    double float16_pixel; /* these four of the tensor */
    double float32_pixel;
    double uint8_pixel;
    double color_pixel;
} LoaderCosts;
