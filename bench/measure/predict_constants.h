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
    .decode = 0.9977,
    .image = 166000,
    .image_pixel = 0,
    .window_pixel = 0,
    .halfway_pixel = 9.224,
    .float16_pixel = 9.141,
    .float32_pixel = 9.768,
    .uint8_pixel = 6.49,
    .color_pixel = 28.51,
};

static const LoaderMemory tensorflow_memory = {
    .heap_tensor_byte = 0.00739,
    .heap_image_pixel = 0.131,
    .block_large_pixel = 0,
};

static const LoaderCosts pytorch_costs = {
    .versions = "PyTorch 2.10.0, torchvision 0.25.0, Pillow 12.3.0",
    .decode = 1.22,
    .image = 955200,
    .image_pixel = 2.254,
    .window_pixel = 1.302,
    .halfway_pixel = 18.02,
    .float16_pixel = 15.94,
    .float32_pixel = 21.33,
    .uint8_pixel = 0,
    .color_pixel = 73.14,
};

static const LoaderMemory pytorch_memory = {
    .heap_tensor_byte = 0.9879,
    .heap_image_pixel = 1.247,
    .block_large_pixel = 6.444,
};
