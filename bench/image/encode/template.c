#include "image/encode/template.h"

#include "base/array.h"
#include "image/encode/noise.h"
#include "image/encode/scan.h"

#include <endian.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    HEADER_BYTES = 480,     /* about the most that markers and optimised tables take */
    COMMENT_HEAD_BYTES = 4, /* a marker and a length */
    COMMENT_MOST_BYTES = 60000,
    PROBE_SIDE = 144,
    FIT_TRIES = 24,
};

/* A comment of random bytes takes up what the scan leaves, as metadata does in a photograph. */
#define FIT_TOLERANCE 0.035

struct JpegTemplate {
    size_t bytes;
    size_t header_bytes;
    uint8_t *header;
    Scan scan;
};

uint64_t picture_blocks(const Picture *picture)
{
    uint64_t wide = picture->sampling == SAMPLING_422 || picture->sampling == SAMPLING_420 ? 2 : 1;
    uint64_t tall = picture->sampling == SAMPLING_420 ? 2 : 1;
    uint64_t units = divide_up(picture->width, 8 * wide) * divide_up(picture->height, 8 * tall);
    return units * (wide * tall + (picture->sampling == SAMPLING_GREY ? 0 : 2));
}

uint64_t picture_least_bytes(const Picture *picture)
{
    return HEADER_BYTES + picture_blocks(picture) * 5 / 4;
}

uint64_t picture_most_bytes(const Picture *picture)
{
    return HEADER_BYTES + picture_blocks(picture) * 44;
}

/* The search for the detail that fills a picture's bytes. */
typedef struct {
    double detail;
    double too_little; /* 0 until one is known */
    double too_much;
} Fit;

static void fit_adjust(Fit *fit, double scan_bytes, double wanted_bytes)
{
    *(scan_bytes < wanted_bytes ? &fit->too_little : &fit->too_much) = fit->detail;
    /* The size grows about as the square root of the detail. */
    fit->detail *= pow(fmax(wanted_bytes, 1) / scan_bytes, 1.8);
    if (fit->too_little > 0 && fit->too_much > 0 &&
        (fit->detail <= fit->too_little || fit->detail >= fit->too_much))
        fit->detail = sqrt(fit->too_little * fit->too_much);
    fit->detail = fmin(fmax(fit->detail, 1e-6), 1e4);
}

/* A corner of the picture gives a good first guess for little time. */
static bool detail_guess(const Picture *picture, double *detail, Error *error)
{
    Picture probe = *picture;
    probe.width = MIN(probe.width, PROBE_SIDE);
    probe.height = MIN(probe.height, PROBE_SIDE);
    double share = (double)picture_blocks(&probe) / (double)picture_blocks(picture);
    Fit fit = {.detail = 0.5};
    for (int i = 0; i < 3 && share < 0.3; i++) {
        EncodedJpeg jpeg;
        bool done = coefficients_encode(&probe, fit.detail, &jpeg, error);
        if (done)
            fit_adjust(&fit, (double)(jpeg.size - scan_header_bytes(&jpeg)),
                       share * (1 - FIT_TOLERANCE / 2) * (double)(picture->bytes - HEADER_BYTES));
        free(jpeg.data);
        if (!done)
            return false;
    }
    *detail = fit.detail;
    return true;
}

/* The largest JPEG found that leaves room for a copy to need more stuffing, and for a comment. */
static bool picture_fit(const Picture *picture, EncodedJpeg *best, Error *error)
{
    double bytes = (double)picture->bytes;
    double most = bytes - COMMENT_HEAD_BYTES - 8 - bytes / 200;
    double least = most - FIT_TOLERANCE * bytes;
    Fit fit = {0};
    if (!detail_guess(picture, &fit.detail, error))
        return false;
    for (int i = 0; i < FIT_TRIES && (double)best->size < least; i++) {
        EncodedJpeg jpeg;
        if (!coefficients_encode(picture, fit.detail, &jpeg, error)) {
            free(jpeg.data);
            return false;
        }
        double header = (double)scan_header_bytes(&jpeg);
        fit_adjust(&fit, (double)jpeg.size - header, (least + most) / 2 - header);
        bool better = (double)jpeg.size <= most && jpeg.size > best->size;
        free(better ? best->data : jpeg.data);
        if (better)
            *best = jpeg;
    }
    return best->data || error_set(error, ERROR_USAGE,
                                   "a picture of %ux%u does not fit in %.0f bytes; "
                                   "raise --record-size",
                                   picture->width, picture->height, bytes);
}

static bool template_fill(JpegTemplate *template, const Picture *picture, const EncodedJpeg *jpeg)
{
    template->bytes = picture->bytes;
    template->header_bytes = scan_header_bytes(jpeg);
    template->header = malloc(template->header_bytes);
    if (!template->header)
        return false;
    memcpy(template->header, jpeg->data, template->header_bytes);
    return scan_extract(jpeg, picture, &template->scan);
}

JpegTemplate *jpeg_template_create(const Picture *picture, Error *error)
{
    EncodedJpeg jpeg = {0};
    JpegTemplate *template = calloc(1, sizeof *template);
    bool done = picture_fit(picture, &jpeg, error) &&
                ((template && template_fill(template, picture, &jpeg)) || error_no_memory(error));
    free(jpeg.data);
    if (done)
        return template;
    jpeg_template_destroy(template);
    return NULL;
}

void jpeg_template_destroy(JpegTemplate *template)
{
    if (!template)
        return;
    free(template->header);
    scan_free(&template->scan);
    free(template);
}

size_t jpeg_template_room_bytes(const Picture *picture)
{
    return 2 * picture->bytes + SCAN_SLACK_BYTES;
}

static uint8_t *bytes_stuff(const uint8_t *bytes, size_t count, uint8_t *out)
{
    for (size_t i = 0; i < count; i++) {
        out[0] = bytes[i];
        out[1] = 0;
        out += 1 + (bytes[i] == 0xFF);
    }
    return out;
}

/* Flips free bits at random from byte FROM on, and returns the end of what it wrote. */
static uint8_t *scan_vary(Scan scan, size_t from, Random random, uint8_t *out)
{
    const uint64_t ones = UINT64_C(0x0101010101010101);
    out = bytes_stuff(scan.bits, from, out);
    for (size_t at = from; at < scan.bytes; at += 8) {
        uint64_t word;
        uint64_t free_bits;
        memcpy(&word, scan.bits + at, 8);
        memcpy(&free_bits, scan.free + at, 8);
        word ^= htole64(random_next(&random)) & free_bits;
        bool has_ff = (~word - ones) & word & ones << 7;
        if (has_ff || scan.bytes - at < 8) {
            uint8_t bytes[8];
            memcpy(bytes, &word, 8);
            out = bytes_stuff(bytes, MIN(scan.bytes - at, 8), out);
        } else {
            memcpy(out, &word, 8);
            out += 8;
        }
    }
    return out;
}

static void comments_fill(Random *random, uint8_t *out, size_t size)
{
    while (size > 0) {
        size_t part = size < COMMENT_MOST_BYTES + COMMENT_HEAD_BYTES ? size : COMMENT_MOST_BYTES;
        noise_fill(random, out, part);
        out[0] = 0xFF;
        out[1] = 0xFE;
        out[2] = (uint8_t)((part - 2) >> 8);
        out[3] = (uint8_t)(part - 2);
        out += part;
        size -= part;
    }
}

void jpeg_template_copy(const JpegTemplate *template, uint64_t seed, uint8_t *jpeg)
{
    Random random = {seed};
    const Scan *scan = &template->scan;
    uint8_t *start = mempcpy(jpeg, template->header, template->header_bytes);
    uint8_t *last_marker = jpeg + template->bytes - 2;
    /* Rarely, a copy needs more stuffing than there is room for. Each new try varies less of the
     * scan, and the scan as it was encoded is known to fit. */
    uint8_t *end = last_marker;
    for (size_t from = 0; end + COMMENT_HEAD_BYTES > last_marker; from += scan->bytes / 64 + 1)
        end = scan_vary(*scan, MIN(from, scan->bytes), (Random){random_next(&random)}, start);
    comments_fill(&random, end, (size_t)(last_marker - end));
    last_marker[0] = 0xFF;
    last_marker[1] = 0xD9;
}
