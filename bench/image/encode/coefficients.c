#include "image/encode/coefficients.h"

#include "base/array.h"
#include "base/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdio.h>
#include <stdlib.h>

#include <jpeglib.h>

#include <jerror.h>

/* These give a photograph's decoding cost per byte; tests/benchmarks/generate.py shows it. */
#define SPECTRUM_AMPLITUDE 90.0
#define SPECTRUM_SLOPE 1.55
#define CHROMA_STRENGTH 0.2F
#define ACTIVITY_SPREAD 0.9

/* Larger coefficients would overflow a decoder's 16-bit inverse transform. */
#define AMPLITUDE_LIMIT 400.0F

enum { LEVELS = 256, PATCH_BLOCKS = 3 };

typedef struct {
    float laplace[LEVELS];  /* quantiles of a coefficient */
    float activity[LEVELS]; /* quantiles of how busy a block is */
    float scale[DCTSIZE2];
    float limit[DCTSIZE2];
    float brightness; /* the range of the DC coefficient */
    float grain;      /* and its noise */
    uint64_t seed;
} Texture;

static void texture_init(Texture *texture, const JQUANT_TBL *table, float strength, double detail)
{
    for (int level = 0; level < LEVELS; level++) {
        double share = (level + 0.5) / LEVELS;
        texture->laplace[level] = (float)(share < 0.5 ? log(2 * share) : -log(2 - 2 * share));
        texture->activity[level] = (float)exp(ACTIVITY_SPREAD * 3 * (share - 0.5));
    }
    for (int k = 1; k < DCTSIZE2; k++) {
        div_t place = div(k, DCTSIZE);
        double amplitude = SPECTRUM_AMPLITUDE / pow(hypot(place.quot, place.rem), SPECTRUM_SLOPE);
        texture->scale[k] = strength * (float)(detail * amplitude / table->quantval[k]);
        texture->limit[k] = AMPLITUDE_LIMIT / (float)table->quantval[k];
    }
    texture->scale[0] = texture->limit[0] = 0;
    texture->brightness = strength * 500 * (float)fmin(1, 20 * detail) / (float)table->quantval[0];
    texture->grain = strength * 40 * (float)fmin(1, detail) / (float)table->quantval[0];
}

static void block_draw(const Texture *texture, float activity, Random *random, JCOEF *block)
{
    float values[DCTSIZE2];
    for (int k = 0; k < DCTSIZE2; k += 8) {
        uint64_t bits = random_next(random);
        for (int i = 0; i < 8; i++)
            values[k + i] = texture->laplace[(bits >> (8 * i)) & 0xFF];
    }
    for (int k = 0; k < DCTSIZE2; k++) {
        float value = values[k] * texture->scale[k] * activity;
        float size = MIN(fabsf(value), texture->limit[k]) + 0.5F;
        block[k] = (JCOEF)copysignf(size, value);
    }
}

static void row_draw(const Texture *texture, uint32_t row, JBLOCKROW blocks, uint32_t count)
{
    Random random = {random_derive(texture->seed, row)};
    float phase = (float)(texture->seed % 628) / 100;
    float wave = sinf(phase + (float)row * 0.09F);
    for (uint32_t column = 0; column < count; column++) {
        /* Neighbouring blocks are about as busy as each other. */
        uint64_t patch = (uint64_t)(row / PATCH_BLOCKS) << 32 | column / PATCH_BLOCKS;
        uint64_t level = random_derive(~texture->seed, patch) % LEVELS;
        float activity = texture->activity[level];
        JCOEF *block = blocks[column];
        block_draw(texture, activity, &random, block);
        float shade = (wave + sinf(2 * phase + (float)column * 0.07F)) / 2;
        float noise = activity * (float)random_between(&random, -1, 1);
        block[0] = (JCOEF)(shade * texture->brightness + noise * texture->grain);
        /* Without a coefficient, a flat region would be the same bytes in every copy. */
        if (!block[1] && !block[DCTSIZE])
            block[random_next(&random) & 1 ? 1 : DCTSIZE] = 1;
    }
}

static void parameters_set(j_compress_ptr encoder, const Picture *picture)
{
    bool grey = picture->sampling == SAMPLING_GREY;
    encoder->image_width = picture->width;
    encoder->image_height = picture->height;
    encoder->input_components = grey ? 1 : 3;
    encoder->in_color_space = grey ? JCS_GRAYSCALE : JCS_YCbCr;
    jpeg_set_defaults(encoder);
#if JPEG_LIB_VERSION >= 70
    /* With this interface, as on Ubuntu, writing coefficients does not work out the size. */
    jpeg_calc_jpeg_dimensions(encoder);
#endif
    jpeg_set_quality(encoder, picture->quality, TRUE);
    encoder->optimize_coding = TRUE;
    encoder->comp_info[0].h_samp_factor = grey || picture->sampling == SAMPLING_444 ? 1 : 2;
    encoder->comp_info[0].v_samp_factor = picture->sampling == SAMPLING_420 ? 2 : 1;
}

static void components_draw(j_compress_ptr encoder, const Picture *picture, double detail)
{
    j_common_ptr common = (j_common_ptr)encoder;
    const jpeg_component_info *luma = encoder->comp_info;
    uint32_t across = (uint32_t)divide_up(picture->width, (uint64_t)luma->h_samp_factor * DCTSIZE);
    uint32_t down = (uint32_t)divide_up(picture->height, (uint64_t)luma->v_samp_factor * DCTSIZE);
    jvirt_barray_ptr arrays[3] = {0};
    for (int c = 0; c < encoder->num_components; c++) {
        uint32_t tall = (uint32_t)luma[c].v_samp_factor;
        arrays[c] = encoder->mem->request_virt_barray(common, JPOOL_IMAGE, FALSE,
                                                      across * (uint32_t)luma[c].h_samp_factor,
                                                      down * tall, tall);
    }
    jpeg_write_coefficients(encoder, arrays);
    for (int c = 0; c < encoder->num_components; c++) {
        Texture texture = {.seed = random_derive(picture->seed, (uint64_t)c)};
        texture_init(&texture, encoder->quant_tbl_ptrs[luma[c].quant_tbl_no],
                     c ? CHROMA_STRENGTH : 1, detail);
        for (uint32_t row = 0; row < down * (uint32_t)luma[c].v_samp_factor; row++)
            row_draw(&texture, row,
                     *encoder->mem->access_virt_barray(common, arrays[c], row, 1, TRUE),
                     across * (uint32_t)luma[c].h_samp_factor);
    }
    jpeg_finish_compress(encoder);
}

typedef struct {
    struct jpeg_compress_struct encoder;
    struct jpeg_error_mgr errors;
    struct jpeg_destination_mgr destination;
    EncodedJpeg *jpeg;
    size_t capacity;
    jmp_buf escape;
} Encoding;

static void encoding_fail(j_common_ptr common)
{
    longjmp(((Encoding *)common)->escape, 1);
}

/* jpeg_mem_dest would leave it unclear who owns the buffer after a failure. */
static boolean destination_grow(j_compress_ptr encoder)
{
    Encoding *encoding = (Encoding *)encoder;
    size_t used = encoding->capacity;
    if (!array_reserve(&encoding->jpeg->data, &encoding->capacity, used + 65536, 1))
        ERREXIT1(encoder, JERR_OUT_OF_MEMORY, 0);
    encoder->dest->next_output_byte = encoding->jpeg->data + used;
    encoder->dest->free_in_buffer = encoding->capacity - used;
    return TRUE;
}

static void destination_begin(j_compress_ptr encoder)
{
    destination_grow(encoder);
}

static void destination_end(j_compress_ptr encoder)
{
    Encoding *encoding = (Encoding *)encoder;
    encoding->jpeg->size = encoding->capacity - encoder->dest->free_in_buffer;
}

static bool encoding_run(Encoding *encoding, const Picture *picture, double detail)
{
    if (setjmp(encoding->escape))
        return false;
    jpeg_create_compress(&encoding->encoder);
    encoding->encoder.dest = &encoding->destination;
    parameters_set(&encoding->encoder, picture);
    components_draw(&encoding->encoder, picture, detail);
    return true;
}

bool coefficients_encode(const Picture *picture, double detail, EncodedJpeg *jpeg, Error *error)
{
    *jpeg = (EncodedJpeg){0};
    Encoding encoding = {
        .jpeg = jpeg,
        .destination = {.init_destination = destination_begin,
                        .empty_output_buffer = destination_grow,
                        .term_destination = destination_end},
    };
    encoding.encoder.err = jpeg_std_error(&encoding.errors);
    encoding.errors.error_exit = encoding_fail;
    bool done = encoding_run(&encoding, picture, detail);
    if (!done) {
        char message[JMSG_LENGTH_MAX];
        encoding.errors.format_message((j_common_ptr)&encoding.encoder, message);
        error_record(error, ERROR_DATA, 0, "cannot encode a picture of %ux%u: %s", picture->width,
                     picture->height, message);
    }
    jpeg_destroy_compress(&encoding.encoder);
    return done;
}
