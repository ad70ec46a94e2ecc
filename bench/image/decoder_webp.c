#include "image/decoder.h"

#if HAVE_WEBP
#include <webp/decode.h>

static bool status_check(VP8StatusCode status, Error *error)
{
    if (status == VP8_STATUS_OUT_OF_MEMORY)
        return error_no_memory(error);
    if (status == VP8_STATUS_NOT_ENOUGH_DATA || status == VP8_STATUS_SUSPENDED)
        return error_set(error, ERROR_DATA, "the WebP is cut short");
    return status == VP8_STATUS_OK || error_set(error, ERROR_DATA, "the WebP cannot be decoded");
}

/* As Pillow does, it decodes the whole image and drops alpha. */
bool decode_webp(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    WebPDecoderConfig config;
    if (!WebPInitDecoderConfig(&config))
        return error_set(error, ERROR_DATA, "libwebp is not the version that this was built with");
    if (!status_check(WebPGetFeatures(request->bytes, request->size, &config.input), error))
        return false;
    Window whole = {0, 0, (uint32_t)config.input.width, (uint32_t)config.input.height};
    *facts = (ImageFacts){.width = whole.width, .height = whole.height, .chroma = CHROMA_WEBP};
    if (!request->memory)
        return true;
    if (config.input.has_animation)
        return decoder_refuse("an animated WebP", error);
    Window window;
    if (!request->choose(request->context, facts, &window, error))
        return false;
    size_t stride = (size_t)whole.width * 3;
    uint8_t *rows = decoder_reserve(request->memory, whole, stride, window, pixels);
    if (!rows)
        return error_no_memory(error);
    config.output.colorspace = MODE_RGB;
    config.output.is_external_memory = 1;
    config.output.u.RGBA = (WebPRGBABuffer){rows, (int)stride, stride * whole.height};
    return status_check(WebPDecode(request->bytes, request->size, &config), error);
}

#else

bool decode_webp(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    (void)request, (void)facts, (void)pixels;
    return error_set(error, ERROR_DATA,
                     CAUSE_UNSUPPORTED
                     "it is a WebP, and this feedbench was built without libwebp; "
                     "build it again with -Dwebp=enabled, or use --until parse");
}

#endif
