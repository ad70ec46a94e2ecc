#include "image/decoder.h"

#include "image/foreign.h"

#include <string.h>

static bool is_jpeg(const uint8_t *bytes, size_t size)
{
    return size >= 3 && memcmp(bytes, "\xFF\xD8\xFF", 3) == 0;
}

static bool is_png(const uint8_t *bytes, size_t size)
{
    return size >= 8 && memcmp(bytes, "\x89PNG\r\n\x1A\n", 8) == 0;
}

static bool is_webp(const uint8_t *bytes, size_t size)
{
    return size >= 12 && memcmp(bytes, "RIFF", 4) == 0 && memcmp(bytes + 8, "WEBP", 4) == 0;
}

bool image_recognize(const uint8_t *bytes, size_t size)
{
    return is_jpeg(bytes, size) || is_png(bytes, size) || is_webp(bytes, size);
}

#define NOT_DECODED ", which feedbench does not decode; --until parse reads it without decoding"

bool decoder_refuse(const char *what, Error *error)
{
    return error_set(error, ERROR_DATA, CAUSE_UNSUPPORTED "it is %s" NOT_DECODED, what);
}

static bool other_refuse(const uint8_t *bytes, size_t size, Error *error)
{
    const Foreign *kind = foreign_identify(bytes, size);
    if (!kind)
        return error_set(error, ERROR_DATA,
                         "the image is neither JPEG, PNG nor WebP; run records that are not images "
                         "with --until parse or --until read");
    if (kind->role == FOREIGN_STAND_IN)
        return error_set(error, ERROR_DATA, "it is a %s in place of the image; fetch it again",
                         kind->name);
    if (kind->role == FOREIGN_ARCHIVE)
        return error_set(error, ERROR_DATA,
                         CAUSE_UNSUPPORTED
                         "it is an archive (%s), not an image; unpack it, or read "
                         "it whole with --until parse or --until read",
                         kind->name);
    return error_set(error, ERROR_DATA, CAUSE_UNSUPPORTED "its format is %s" NOT_DECODED,
                     kind->name);
}

bool decoder_run(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    if (is_jpeg(request->bytes, request->size))
        return decode_jpeg(request, facts, pixels, error);
    if (is_png(request->bytes, request->size))
        return decode_png(request, facts, pixels, error);
    if (is_webp(request->bytes, request->size))
        return decode_webp(request, facts, pixels, error);
    if (request->size == 0)
        return error_set(error, ERROR_DATA, "the image is empty");
    return other_refuse(request->bytes, request->size, error);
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
