#include "image/decoder.h"

#include <string.h>

static bool is_jpeg(const uint8_t *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\xFF\xD8\xFF", 3) == 0;
}

static bool is_png(const uint8_t *bytes, size_t size)
{
    return size >= 8 && memcmp(bytes, "\x89PNG\r\n\x1A\n", 8) == 0;
}

bool image_recognize(const uint8_t *bytes, size_t size)
{
    return is_jpeg(bytes, size) || is_png(bytes, size);
}

bool decoder_run(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    if (is_jpeg(request->bytes, request->size))
        return decode_jpeg(request, facts, pixels, error);
    if (is_png(request->bytes, request->size))
        return decode_png(request, facts, pixels, error);
    if (request->size == 0)
        return error_set(error, ERROR_DATA, "the image is empty");
    return error_set(error, ERROR_DATA, "the image is neither a JPEG nor a PNG");
}

bool image_inspect(const uint8_t *bytes, size_t size, ImageFacts *facts, Error *error)
{
    return decoder_run(&(DecodeRequest){.bytes = bytes, .size = size}, facts, NULL, error);
}

uint8_t *decoder_reserve(DecoderMemory *memory, Window decoded, size_t stride, Window window,
                         Pixels *pixels)
{
    size_t bytes = PIXELS_MARGIN_BYTES + stride * (decoded.height + 1) + PIXELS_MARGIN_BYTES;
    uint8_t *rows = scratch_reserve(&memory->pixels, bytes);
    if (!rows)
        return NULL;
    rows += PIXELS_MARGIN_BYTES;
    *pixels = (Pixels){
        .data = rows + (window.y - decoded.y) * stride + (size_t)(window.x - decoded.x) * 3,
        .stride = stride,
        .width = window.width,
        .height = window.height,
    };
    return rows;
}

void decoder_memory_free(DecoderMemory *memory)
{
    scratch_free(&memory->pixels);
    scratch_free(&memory->coefficients);
}
