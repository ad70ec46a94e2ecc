/* Written by `tests/peers/run fit`; only predict.c includes it. */
#pragma once

#include "measure/predict_costs.h"

static const DecoderCosts decoder_costs = {
    .image = 14010,
    .scanned_byte = 9.575,
    .scanned_sample = 0.3962,
    .decoded_sample = 0.6409,
    .decoded_pixel = 1.44,
};

static const LoaderCosts tensorflow_costs = {
    .versions = "TensorFlow 2.19.1",
    .decode = 1.167,
    .image = 64310,
    .image_pixel = 0.2969,
    .window_pixel = 1.801,
    .float16_pixel = 20.74,
    .float32_pixel = 27.59,
    .uint8_pixel = 15.47,
    .color_pixel = 35.01,
};

static const LoaderCosts pytorch_costs = {
    .versions = "PyTorch 2.10.0, torchvision 0.25.0, Pillow 12.3.0",
    .decode = 1.159,
    .image = 778400,
    .image_pixel = 1.121,
    .window_pixel = 12.83,
    .float16_pixel = 32.8,
    .float32_pixel = 60.75,
    .uint8_pixel = 23.79,
    .color_pixel = 84.34,
};
