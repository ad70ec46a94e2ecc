/* The constants of the prediction: nanoseconds for one of each, on the host of the fit. A
 * prediction scales them by how fast its own run decoded. */
#pragma once

/* libjpeg-turbo, on a baseline JPEG. */
typedef struct {
    double image;
    double scanned_byte; /* these two down to the last row that is needed */
    double scanned_sample;
    double decoded_sample;
    double decoded_pixel;
} DecoderCosts;

/* Without what new memory costs, which each run measures. */
typedef struct {
    const char *versions;
    double decode; /* a factor on the decoder's cost */
    double image;
    double image_pixel;
    double window_pixel;
    double halfway_pixel; /* of the window when it has been resized across, but not yet down */
    double float16_pixel; /* these four of the tensor */
    double float32_pixel;
    double uint8_pixel;
    double color_pixel;
} LoaderCosts;

/* The bytes that a loader takes anew from the kernel, besides its batches, for one of each. */
typedef struct {
    double heap_tensor_byte;
    double heap_image_pixel;
    double block_large_pixel;
} LoaderMemory;
