#include "image/decoder.h"

#include "base/array.h"
#include "image/coefficients.h"

#include <jerror.h>
#include <limits.h>
#include <setjmp.h>
#include <stdlib.h>
#include <string.h>

#define QUOTE(text) #text
#define QUOTE_VALUE(macro) QUOTE(macro)

enum { PADDING_ANY_BYTES = 16 };

/* Made anew for each image: a decompressor that is reused would lend one image's tables to the
 * next one that lacks its own. */
typedef struct {
    struct jpeg_decompress_struct jpeg; /* first, so that callbacks can find the rest */
    struct jpeg_error_mgr errors;
    struct jpeg_progress_mgr progress;
    Coefficients coefficients;
    size_t file_bytes;
    bool strict;
    jmp_buf escape;
    Error *error;
} JpegDecoder;

static void on_error(j_common_ptr jpeg)
{
    JpegDecoder *decoder = (JpegDecoder *)jpeg;
    char cause[JMSG_LENGTH_MAX];
    jpeg->err->format_message(jpeg, cause);
    if (jpeg->err->msg_code == JWRN_JPEG_EOF)
        error_record(decoder->error, ERROR_DATA, 0, "the JPEG is cut short");
    else if (jpeg->err->msg_code == JERR_BAD_PRECISION && jpeg->err->msg_parm.i[0] == 12)
        decoder_refuse("a 12-bit JPEG", decoder->error);
    else if (jpeg->err->msg_code == JERR_SOF_UNSUPPORTED)
        decoder_refuse("a lossless or hierarchical JPEG", decoder->error);
    else
        error_record(decoder->error, ERROR_DATA, 0, "the JPEG cannot be decoded (%s)", cause);
    longjmp(decoder->escape, 1);
}

/* Cameras and encoders fill up to the end marker with a few bytes, or with many of one value. Any
 * other remainder is scan data that damage made the decoder finish without. */
static bool is_padding(const JpegDecoder *decoder)
{
    const int *parameters = decoder->errors.msg_parm.i;
    if (decoder->errors.msg_code != JWRN_EXTRANEOUS_DATA || parameters[1] != JPEG_EOI)
        return false;
    size_t size = (unsigned)parameters[0];
    if (size <= PADDING_ANY_BYTES)
        return true;
    /* The source stands at the marker. The count may include bytes from before a restart marker. */
    const struct jpeg_source_mgr *source = decoder->jpeg.src;
    return size <= decoder->file_bytes - source->bytes_in_buffer &&
           memcmp(source->next_input_byte - size, source->next_input_byte - size + 1, size - 1) ==
               0;
}

/* TensorFlow and Pillow fail when the bytes run out, and ignore every other warning. Some cameras
 * write odd scan parameters (JWRN_NOT_SEQUENTIAL) over sound data. */
static void on_message(j_common_ptr jpeg, int level)
{
    const JpegDecoder *decoder = (const JpegDecoder *)jpeg;
    int code = jpeg->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF ||
                      (decoder->strict && code != JWRN_NOT_SEQUENTIAL && !is_padding(decoder))))
        on_error(jpeg);
}

/* A scan of a few bytes can cost a pass over the whole image. */
static void limit_scans(j_common_ptr jpeg)
{
    JpegDecoder *decoder = (JpegDecoder *)jpeg;
    if (decoder->jpeg.input_scan_number <= JPEG_SCAN_LIMIT)
        return;
    error_record(decoder->error, ERROR_DATA, 0,
                 CAUSE_OVER_LIMIT "the JPEG has more than the limit of %d scans", JPEG_SCAN_LIMIT);
    longjmp(decoder->escape, 1);
}

static Chroma chroma_of(const struct jpeg_decompress_struct *jpeg)
{
    if (jpeg->num_components == 1)
        return CHROMA_GREY;
    if (jpeg->num_components == 4)
        return CHROMA_CMYK;
    const jpeg_component_info *parts = jpeg->comp_info;
    if (jpeg->num_components != 3 || parts[1].h_samp_factor != parts[2].h_samp_factor ||
        parts[1].v_samp_factor != parts[2].v_samp_factor)
        return CHROMA_OTHER;
    bool full_height = parts[0].v_samp_factor == parts[1].v_samp_factor;
    if (parts[0].h_samp_factor == parts[1].h_samp_factor)
        return full_height ? CHROMA_444 : CHROMA_OTHER;
    if (parts[0].h_samp_factor != 2 * parts[1].h_samp_factor)
        return CHROMA_OTHER;
    if (full_height)
        return CHROMA_422;
    return parts[0].v_samp_factor == 2 * parts[1].v_samp_factor ? CHROMA_420 : CHROMA_OTHER;
}

static int nearest_quality(const struct jpeg_decompress_struct *jpeg)
{
    /* ITU-T T.81, table K.1, which IJG's quality scales. */
    static const uint8_t luminance[DCTSIZE][DCTSIZE] = {
        {16, 11, 10, 16, 24, 40, 51, 61},     {12, 12, 14, 19, 26, 58, 60, 55},
        {14, 13, 16, 24, 40, 57, 69, 56},     {14, 17, 22, 29, 51, 87, 80, 62},
        {18, 22, 37, 56, 68, 109, 103, 77},   {24, 35, 55, 64, 81, 104, 113, 92},
        {49, 64, 78, 87, 103, 121, 120, 101}, {72, 92, 95, 98, 112, 100, 103, 99},
    };
    int index = jpeg->comp_info[0].quant_tbl_no;
    if (index < 0 || index >= NUM_QUANT_TBLS || !jpeg->quant_tbl_ptrs[index])
        return 0;
    const UINT16 *steps = jpeg->quant_tbl_ptrs[index]->quantval;
    int nearest = 0;
    int least_distance = INT_MAX;
    for (int quality = 100; quality >= 1 && least_distance > 0; quality--) {
        int percent = jpeg_quality_scaling(quality);
        int distance = 0;
        for (int i = 0; i < DCTSIZE2; i++) {
            int step = (luminance[i / DCTSIZE][i % DCTSIZE] * percent + 50) / 100;
            distance += abs(MIN(MAX(step, 1), 255) - MIN(steps[i], 255));
        }
        if (distance < least_distance) {
            least_distance = distance;
            nearest = quality;
        }
    }
    return nearest;
}

/* In place, by TensorFlow's rule. Adobe's files hold their inks inverted. */
static void convert_cmyk_row(uint8_t *row, size_t width, bool adobe)
{
    unsigned inversion = adobe ? 0 : 255;
    for (size_t x = 0; x < width; x++) {
        unsigned black = row[4 * x + 3] ^ inversion;
        for (size_t channel = 0; channel < 3; channel++)
            row[3 * x + channel] = (uint8_t)((row[4 * x + channel] ^ inversion) * black / 255);
    }
}

static void read_rows(j_decompress_ptr jpeg, uint8_t *rows, size_t stride, uint32_t count)
{
    for (uint32_t done = 0; done < count;) {
        JSAMPROW group[MAX_SAMP_FACTOR];
        uint32_t wanted = MIN(count - done, MAX_SAMP_FACTOR);
        for (uint32_t i = 0; i < wanted; i++)
            group[i] = rows + (done + i) * stride;
        uint32_t got = jpeg_read_scanlines(jpeg, group, wanted);
        if (got == 0)
            ERREXIT(jpeg, JWRN_JPEG_EOF);
        if (jpeg->out_color_space == JCS_CMYK)
            for (uint32_t i = 0; i < got; i++)
                convert_cmyk_row(rows + (done + i) * stride, jpeg->output_width,
                                 jpeg->saw_Adobe_marker);
        done += got;
    }
}

static bool read_window(JpegDecoder *decoder, const DecodeRequest *request, Window window,
                        Pixels *pixels)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    coefficients_install(&decoder->coefficients, &request->memory->coefficients, jpeg);
    decoder->strict = request->strict;
    decoder->progress.progress_monitor = limit_scans;
    jpeg->progress = &decoder->progress;
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_RGB;
    jpeg->dct_method = request->dct == DCT_FAST ? JDCT_IFAST : JDCT_ISLOW;
    jpeg_start_decompress(jpeg);

    Window decoded = {0, 0, jpeg->output_width, jpeg->output_height};
    if (request->window_only) {
        decoded = window;
        jpeg_crop_scanline(jpeg, &decoded.x, &decoded.width); /* widens it to an MCU's left edge */
        jpeg_skip_scanlines(jpeg, decoded.y);
    }
    size_t stride =
        round_up((size_t)decoded.width * (size_t)jpeg->output_components, JPEG_STRIDE_MULTIPLE);
    uint8_t *rows = decoder_reserve(request->memory, decoded, stride, window, pixels);
    if (!rows)
        return error_no_memory(decoder->error);
    read_rows(jpeg, rows, stride, decoded.height);
    /* As in TensorFlow, what lies below the window is not looked at. */
    if (jpeg->output_scanline == jpeg->output_height)
        jpeg_finish_decompress(jpeg);
    return true;
}

static bool read_image(JpegDecoder *decoder, const DecodeRequest *request, ImageFacts *facts,
                       Pixels *pixels)
{
    j_decompress_ptr jpeg = &decoder->jpeg;
    jpeg_create_decompress(jpeg);
    jpeg_mem_src(jpeg, request->bytes, request->size);
    jpeg_read_header(jpeg, TRUE);
    *facts = (ImageFacts){
        .width = jpeg->image_width,
        .height = jpeg->image_height,
        .chroma = chroma_of(jpeg),
        .progressive = jpeg->progressive_mode,
    };
    if (!request->memory) {
        facts->quality = nearest_quality(jpeg);
        return true;
    }
    Window window;
    return request->choose(request->context, facts, &window, decoder->error) &&
           read_window(decoder, request, window, pixels);
}

/* Apart from its caller, so that no variable of the function that calls setjmp changes. */
static bool read_or_escape(JpegDecoder *decoder, const DecodeRequest *request, ImageFacts *facts,
                           Pixels *pixels)
{
    if (setjmp(decoder->escape))
        return false;
    return read_image(decoder, request, facts, pixels);
}

bool decode_jpeg(const DecodeRequest *request, ImageFacts *facts, Pixels *pixels, Error *error)
{
    JpegDecoder decoder = {.file_bytes = request->size, .error = error};
    decoder.jpeg.err = jpeg_std_error(&decoder.errors);
    decoder.errors.error_exit = on_error;
    decoder.errors.emit_message = on_message;
    bool done = read_or_escape(&decoder, request, facts, pixels);
    jpeg_destroy_decompress(&decoder.jpeg);
    return done;
}

const char *image_jpeg_version(void)
{
    return QUOTE_VALUE(LIBJPEG_TURBO_VERSION);
}
