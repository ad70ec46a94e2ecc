/* Written by `tests/peers/run fit`; only predict.c includes it. */
#pragma once

#include "measure/predict_costs.h"

static const DecoderCosts decoder_costs = {
    .image = 15680,
    .scanned_byte = 9.436,
    .scanned_sample = 0.2858,
    .decoded_sample = 0.6036,
    .decoded_pixel = 1.179,
};

static const LoaderCosts tensorflow_costs = {
    .versions = "TensorFlow 2.19.1",
    .decode = 1.053,
    .image = 137700,
    .image_pixel = 0,
    .window_pixel = 0,
    .halfway_pixel = 7.697,
    .float16_pixel = 10,
    .float32_pixel = 11.21,
    .uint8_pixel = 8.206,
    .color_pixel = 27.84,
};

static const LoaderMemory tensorflow_memory = {
    .heap_tensor_byte = 0.008643,
    .heap_image_pixel = 0.1281,
    .block_large_pixel = 0,
};

static const LoaderCosts pytorch_costs = {
    .versions = "PyTorch 2.10.0, torchvision 0.25.0, Pillow 12.3.0",
    .decode = 1.345,
    .image = 364200,
    .image_pixel = 2.126,
    .window_pixel = 2.384,
    .halfway_pixel = 10.29,
    .float16_pixel = 28.72,
    .float32_pixel = 37.71,
    .uint8_pixel = 15.31,
    .color_pixel = 85.36,
};

static const LoaderMemory pytorch_memory = {
    .heap_tensor_byte = 0.9496,
    .heap_image_pixel = 1.4,
    .block_large_pixel = 6.428,
};
