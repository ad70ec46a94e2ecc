/* The limit that the pipeline is measured against: libjpeg-turbo alone, on one thread, over JPEGs
 * that are already in memory. It shares no decoding code with the product. */
#include "base/array.h"
#include "base/clock.h"
#include "base/file.h"
#include "image/render.h"

#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <jpeglib.h>

static const char usage[] =
    "usage: bare_loop [--whole] [--accurate] [--resize] [--seconds N] FILE...\n"
    "Decodes a random window of each JPEG in the FILEs (plain TFRecord shards, or JPEGs), in "
    "whole\n"
    "passes until N seconds (default 2) are over, and prints one line of JSON.\n"
    "  --whole     decode whole images\n"
    "  --accurate  use the accurate DCT\n"
    "  --resize    also flip, resize and normalise to 224x224 float32, always into one tensor\n";

static const TransformSettings recipe = {
    .image_size = 224,
    .crop_area = {0.05, 1},
    .crop_aspect = {0.75, 1.33},
    .crop_coverage = 0.1,
    .dtype = DTYPE_FLOAT32,
};

typedef struct {
    const uint8_t *bytes;
    size_t size;
} Span;

typedef struct {
    bool whole;
    bool accurate;
    bool resize;
    double seconds;
    Span *images;
    size_t image_count;
    size_t image_capacity;
    struct jpeg_decompress_struct jpeg;
    Scratch rows;
    Renderer renderer;
    Scratch tensor;
} Loop;

static _Noreturn void fail(const char *message)
{
    (void)fprintf(stderr, "bare_loop: %s\n", message);
    exit(1);
}

static bool add_if_jpeg(Loop *loop, Span span)
{
    if (span.size < 3 || memcmp(span.bytes, "\xFF\xD8\xFF", 3) != 0)
        return false;
    if (!array_reserve(&loop->images, &loop->image_capacity, loop->image_count + 1, sizeof span))
        fail("out of memory");
    loop->images[loop->image_count++] = span;
    return true;
}

static uint64_t take_varint(Span *span)
{
    uint64_t value = 0;
    for (unsigned shift = 0; span->size > 0 && shift < 64; shift += 7) {
        uint8_t byte = *span->bytes++;
        span->size--;
        value |= (uint64_t)(byte & 0x7F) << shift;
        if (byte < 0x80)
            break;
    }
    return value;
}

/* Finds the first JPEG in a tf.train.Example, whatever its key: on the way down to a bytes value,
 * every field is length-delimited. */
static void add_example(Loop *loop, Span example)
{
    enum { DEPTH = 5, LENGTH_DELIMITED = 2 };
    Span path[DEPTH] = {example};
    for (int level = 0; level >= 0;) {
        Span *message = &path[level];
        bool delimited = (take_varint(message) & 7) == LENGTH_DELIMITED;
        uint64_t size = take_varint(message);
        if (!delimited || size > message->size) {
            level--;
            continue;
        }
        Span field = {message->bytes, size};
        *message = (Span){message->bytes + size, message->size - size};
        if (level + 1 < DEPTH)
            path[++level] = field;
        else if (add_if_jpeg(loop, field))
            return;
    }
}

static void add_file(Loop *loop, const char *path, Text *content)
{
    enum { HEADER_BYTES = 12, FRAMING_BYTES = 16 };
    Error error = {0};
    if (!file_read(path, SIZE_MAX / 2, content, &error))
        fail(error.message);
    Span rest = {(const uint8_t *)content->data, content->length};
    if (add_if_jpeg(loop, rest))
        return;
    while (rest.size >= FRAMING_BYTES) {
        uint64_t size;
        memcpy(&size, rest.bytes, sizeof size);
        if (size > rest.size - FRAMING_BYTES)
            break;
        add_example(loop, (Span){rest.bytes + HEADER_BYTES, size});
        rest = (Span){rest.bytes + size + FRAMING_BYTES, rest.size - size - FRAMING_BYTES};
    }
    if (rest.size > 0)
        (void)fprintf(stderr, "bare_loop: %s: ignored %zu bytes that are no JPEG and no record\n",
                      path, rest.size);
}

/* libjpeg's own error handler ends the program at a damaged image. */
static void decode(Loop *loop, Span image, uint64_t seed)
{
    j_decompress_ptr jpeg = &loop->jpeg;
    jpeg_mem_src(jpeg, image.bytes, image.size);
    jpeg_read_header(jpeg, TRUE);
    jpeg->dct_method = loop->accurate ? JDCT_ISLOW : JDCT_IFAST;
    jpeg->out_color_space = jpeg->num_components == 4 ? JCS_CMYK : JCS_RGB;
    jpeg_start_decompress(jpeg);

    Window window = {0, 0, jpeg->output_width, jpeg->output_height};
    Error error = {0};
    if (!loop->whole && !crop_choose(&recipe, &(EncodedImage){.seed = seed}, window.width,
                                     window.height, &window, &error))
        fail(error.message);
    JDIMENSION left = window.x;
    JDIMENSION width = window.width;
    jpeg_crop_scanline(jpeg, &left, &width);
    jpeg_skip_scanlines(jpeg, window.y);

    size_t stride = round_up((size_t)width * (size_t)jpeg->output_components, 32);
    uint8_t *rows = scratch_reserve(&loop->rows, stride * (window.height + 4));
    if (!rows)
        fail("out of memory");
    /* The resize reads a little around the pixels, and libjpeg-turbo is fastest off alignment. */
    rows += stride + 8;
    for (size_t y = 0; y < window.height; y++)
        jpeg_read_scanlines(jpeg, &(JSAMPROW){rows + y * stride}, 1);
    jpeg_abort_decompress(jpeg);

    if (!loop->resize)
        return;
    Pixels pixels = {rows + (size_t)(window.x - left) * 3, stride, window.width, window.height};
    size_t tensor_bytes = renderer_prepare(&loop->renderer, pixels, seed % 2);
    if (tensor_bytes == 0 || !scratch_reserve(&loop->tensor, tensor_bytes))
        fail("out of memory");
    renderer_write(&loop->renderer, NULL, loop->tensor.block);
}

static void measure(Loop *loop)
{
    uint64_t images = 0;
    uint64_t bytes = 0;
    uint64_t start_ns = clock_now_ns();
    uint64_t start_cpu_ns = clock_thread_cpu_ns();
    do {
        for (size_t i = 0; i < loop->image_count; i++) {
            decode(loop, loop->images[i], random_derive(0, images++));
            bytes += loop->images[i].size;
        }
    } while (clock_seconds(clock_now_ns() - start_ns) < loop->seconds);
    printf("{\"images\": %" PRIu64 ", \"bytes\": %" PRIu64
           ", \"seconds\": %.6f, \"cpu_seconds\": %.6f}\n",
           images, bytes, clock_seconds(clock_now_ns() - start_ns),
           clock_seconds(clock_thread_cpu_ns() - start_cpu_ns));
}

static bool parse_options(Loop *loop, int argc, char **argv)
{
    static const struct option options[] = {
        {"whole", no_argument, NULL, 'w'},
        {"accurate", no_argument, NULL, 'a'},
        {"resize", no_argument, NULL, 'r'},
        {"seconds", required_argument, NULL, 's'},
        {0},
    };
    for (int option; (option = getopt_long(argc, argv, "", options, NULL)) != -1;) {
        char *end = NULL;
        loop->whole |= option == 'w';
        loop->accurate |= option == 'a';
        loop->resize |= option == 'r';
        if (option == 's')
            loop->seconds = strtod(optarg, &end);
        if (option == '?' || (end && (end == optarg || *end)))
            return false;
    }
    return optind < argc;
}

int main(int argc, char **argv)
{
    Loop loop = {.seconds = 2};
    if (!parse_options(&loop, argc, argv)) {
        (void)fputs(usage, stderr);
        return 2;
    }
    Text *files = calloc((size_t)argc, sizeof *files);
    if (!files)
        fail("out of memory");
    for (int i = optind; i < argc; i++)
        add_file(&loop, argv[i], &files[i]);
    if (loop.image_count == 0)
        fail("found no JPEG");

    struct jpeg_error_mgr errors;
    loop.jpeg.err = jpeg_std_error(&errors);
    jpeg_create_decompress(&loop.jpeg);
    renderer_init(&loop.renderer, &recipe);
    measure(&loop);

    jpeg_destroy_decompress(&loop.jpeg);
    renderer_free(&loop.renderer);
    scratch_free(&loop.rows);
    scratch_free(&loop.tensor);
    for (int i = optind; i < argc; i++)
        text_free(&files[i]);
    free(files);
    free(loop.images);
    return 0;
}
