/* Written by `tests/peers/run fit`; only predict.c includes it. */
#pragma once

#include "measure/predict_costs.h"

static const DecoderCosts decoder_costs = {
    .image = 15000,
    .scanned_byte = 9.066,
    .scanned_sample = 0.249,
    .decoded_sample = 0.6263,
    .decoded_pixel = 1.119,
};

static const LoaderCosts tensorflow_costs = {
    .versions = "TensorFlow 2.19.1",
    .decode = 1.199,
    .image = 187300,
    .image_pixel = 0,
    .window_pixel = 1.135,
    .float16_pixel = 11.82,
    .float32_pixel = 12.28,
    .uint8_pixel = 9.746,
    .color_pixel = 28.81,
};

static const LoaderMemory tensorflow_memory = {
    .heap_tensor_byte = 0.01288,
    .heap_image_pixel = 0.1023,
    .block_large_pixel = 0.01934,
};

static const LoaderCosts pytorch_costs = {
    .versions = "PyTorch 2.10.0, torchvision 0.25.0, Pillow 12.3.0",
    .decode = 1.543,
    .image = 683800,
    .image_pixel = 0,
    .window_pixel = 8.728,
    .float16_pixel = 21.54,
    .float32_pixel = 28.91,
    .uint8_pixel = 17.47,
    .color_pixel = 84.63,
};

static const LoaderMemory pytorch_memory = {
    .heap_tensor_byte = 0.9989,
    .heap_image_pixel = 1.181,
    .block_large_pixel = 6.647,
};
