#include "image/decoder.h"

#include <png.h>
#include <string.h>

typedef struct {
    png_structp png;
    png_infop info;
    const uint8_t *next;
    size_t left_bytes;
    Error *error;
} PngDecoder;

static void on_error(png_structp png, png_const_charp cause)
{
    error_record(png_get_error_ptr(png), ERROR_DATA, 0, "the PNG cannot be decoded (%s)", cause);
    png_longjmp(png, 1);
}

static void ignore_warning(png_structp png, png_const_charp warning)
{
    (void)png;
    (void)warning;
}

static void supply_bytes(png_structp png, png_bytep bytes, size_t size)
{
    PngDecoder *decoder = png_get_io_ptr(png);
    if (size > decoder->left_bytes) {
        error_record(decoder->error, ERROR_DATA, 0, "the PNG is cut short");
        png_longjmp(png, 1);
    }
    memcpy(bytes, decoder->next, size);
    decoder->next += size;
    decoder->left_bytes -= size;
}

/* As TensorFlow does, it drops alpha and the low byte of a 16-bit sample, and applies no gamma. */
static bool read_pixels(PngDecoder *decoder, const DecodeRequest *request, const ImageFacts *facts,
                        Window window, Pixels *pixels)
{
    png_structp png = decoder->png;
    png_set_expand(png);
    png_set_strip_16(png);
    png_set_strip_alpha(png);
    png_set_gray_to_rgb(png);
    int passes = png_set_interlace_handling(png);
    png_read_update_info(png, decoder->info);

    size_t stride = png_get_rowbytes(png, decoder->info);
    Window whole = {0, 0, facts->width, facts->height};
    uint8_t *rows = decoder_reserve(request->memory, whole, stride, window, pixels);
    if (!rows)
        return error_no_memory(decoder->error);
    png_set_benign_errors(png, 1); /* spare bytes after the last row harm no pixel */
    for (int pass = 0; pass < passes; pass++)
        for (size_t y = 0; y < whole.height; y++)
            png_read_row(png, rows + y * stride, NULL);
    png_read_end(png, NULL);
    return true;
}

static bool read_image(PngDecoder *decoder, const DecodeRequest *request, ImageFacts *facts,
                       Pixels *pixels)
{
    png_structp png = decoder->png;
    png_set_read_fn(png, decoder, supply_bytes);
    png_set_user_limits(png, PNG_UINT_31_MAX, PNG_UINT_31_MAX); /* ours give a clearer message */
    /* Text and colour profiles are skipped, not inflated. */
    png_set_keep_unknown_chunks(png, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(png, decoder->info);
    *facts = (ImageFacts){
        .width = png_get_image_width(png, decoder->info),
        .height = png_get_image_height(png, decoder->info),
        .chroma = CHROMA_PNG,
        .progressive = png_get_interlace_type(png, decoder->info) != PNG_INTERLACE_NONE,
    };
    if (!request->memory)
        return true;
    Window window;
    return request->choose(request->context, facts, &window, decoder->error) &&
           read_pixels(decoder, request, facts, window, pixels);
}

static bool read_or_escape(PngDecoder *decoder, const DecodeRequest *request, ImageFacts *facts,
                           Pixels *pixels)
{
    if (setjmp(png_jmpbuf(decoder->png)))
        return false;
    return read_image(decoder, request, facts, pixels);
}

bool decode_png(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    PngDecoder decoder = {.next = request->bytes, .left_bytes = request->size, .error = error};
    decoder.png = png_create_read_struct(PNG_LIBPNG_VER_STRING, error, on_error, ignore_warning);
    decoder.info = png_create_info_struct(decoder.png);
    bool done =
        decoder.info ? read_or_escape(&decoder, request, facts, pixels) : error_no_memory(error);
    png_destroy_read_struct(&decoder.png, &decoder.info, NULL);
    return done;
}

const char *image_png_version(void)
{
    return png_get_libpng_ver(NULL);
}
