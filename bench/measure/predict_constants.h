/* Written by `tests/peers/run fit`; only predict.c includes it. */
#pragma once

#include "measure/predict_costs.h"

static const DecoderCosts decoder_costs = {
    .image = 22670,
    .scanned_byte = 10.33,
    .scanned_sample = 0.3147,
    .decoded_sample = 0.9098,
    .decoded_pixel = 0.9868,
};

static const LoaderCosts tensorflow_costs = {
    .versions = "TensorFlow 2.19.1",
    .decode = 1.232,
    .image = 26390,
    .image_pixel = 0,
    .window_pixel = 1.784,
    .float16_pixel = 21.45,
    .float32_pixel = 25.77,
    .uint8_pixel = 18.86,
    .color_pixel = 30.45,
};

static const LoaderCosts pytorch_costs = {
    .versions = "PyTorch 2.10.0, torchvision 0.25.0, Pillow 12.3.0",
    .decode = 1.511,
    .image = 585700,
    .image_pixel = 2.677,
    .window_pixel = 4.538,
    .float16_pixel = 38.8,
    .float32_pixel = 52.57,
    .uint8_pixel = 13.39,
    .color_pixel = 116.7,
};
