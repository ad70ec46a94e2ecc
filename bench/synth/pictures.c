#include "synth/pictures.h"

#include "base/array.h"
#include "base/random.h"
#include "base/units.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Figures drawn from 1,000 of ImageNet's training images (Deng et al.), one of each class. Two
 * thirds were scaled to 500 pixels and coded alike; the rest vary in every way. */
#define IMAGENET_MEAN_BYTES 113044.0
#define IMAGENET_SCALED_SHARE 0.651

static const PictureShape imagenet_scaled = {
    .long_sides = {500, 500, 500, 500, 500, 500, 500, 500, 500},
    .image_bytes = {23211, 50594, 66196, 99953, 127444, 157956, 210061, 245019, 331792},
    .qualities = {96, 96, 96, 96, 96, 96, 96, 96, 96},
    .chroma_shares = {635, 0, 0, 16},
};
static const PictureShape imagenet_rest = {
    .long_sides = {75, 114, 170, 329, 500, 600, 916, 1600, 2400},
    .image_bytes = {2135, 2587, 6058, 23245, 36482, 72016, 231645, 533190, 723977},
    .qualities = {35, 60, 69, 75, 85, 92, 97, 100, 100},
    .chroma_shares = {126, 13, 203, 7},
};
static const PictureShape imagenet_whole = {
    .long_sides = {75, 150, 250, 500, 500, 500, 750, 1095, 2400},
    .qualities = {35, 65, 75, 91, 96, 96, 96, 99, 100},
    .chroma_shares = {761, 13, 203, 23},
};

/* Cameras make a few aspects so common that percentiles cannot describe them. */
static const struct {
    double share, low, high;
} imagenet_aspects[] = {
    {0.025, 0.5, 0.66}, {0.06, 0.666, 0.666},   {0.035, 0.67, 0.75}, {0.08, 0.75, 0.75},
    {0.055, 0.76, 1},   {0.025, 1, 1},          {0.12, 1, 1.33},     {0.29, 4.0 / 3, 4.0 / 3},
    {0.1, 1.34, 1.5},   {0.15, 1.5015, 1.5015}, {0.06, 1.5, 1.9},
};

#define HEADER_BYTES 400.0 /* of a JPEG, which do not shrink with the picture */
#define SIDE_LIMIT 65500.0
#define PIXEL_LIMIT 0x1p27

/* Encoding a picture costs about this many nanoseconds. */
enum { COST_PER_PICTURE = 800000, COST_PER_BYTE = 40, COST_PER_BLOCK = 500 };
enum { PICTURES_LEAST = 6, PICTURES_MOST = 4096, SURVEY_PICTURES = 256 };

typedef struct {
    Picture picture;
    double side;
    double aspect;
    double bytes;
} PictureDraft;

static bool values_given(const double *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        if (values[i] != 0)
            return true;
    return false;
}

#define GIVEN(values) values_given(values, COUNT_OF(values))

static bool percentiles_check(const double *values, const char *flag, Error *error)
{
    for (size_t i = 0; i < SHAPE_PERCENTILES && values_given(values, SHAPE_PERCENTILES); i++)
        if (!(values[i] > 0) || (i > 0 && values[i] < values[i - 1]))
            return error_set(error, ERROR_USAGE,
                             "--%s: percentiles must be above 0 and must not fall", flag);
    return true;
}

static double percentile_at(const double *values, double share)
{
    size_t i = 1;
    while (i < SHAPE_PERCENTILES - 1 && shape_percentiles[i] < 100 * share)
        i++;
    double part = (100 * share - shape_percentiles[i - 1]) /
                  (shape_percentiles[i] - shape_percentiles[i - 1]);
    return values[i - 1] * pow(values[i] / values[i - 1], part);
}

static double aspect_at(const PictureShape *shape, double share)
{
    if (GIVEN(shape->aspects))
        return percentile_at(shape->aspects, share);
    size_t i = 0;
    for (; i < COUNT_OF(imagenet_aspects) - 1 && share > imagenet_aspects[i].share; i++)
        share -= imagenet_aspects[i].share;
    double part = share / imagenet_aspects[i].share;
    return imagenet_aspects[i].low + part * (imagenet_aspects[i].high - imagenet_aspects[i].low);
}

static Sampling sampling_at(const double *shares, double share)
{
    static const Sampling samplings[] = {[SHAPE_CHROMA_444] = SAMPLING_444,
                                         [SHAPE_CHROMA_422] = SAMPLING_422,
                                         [SHAPE_CHROMA_420] = SAMPLING_420,
                                         [SHAPE_CHROMA_GREY] = SAMPLING_GREY};
    share *= shares[0] + shares[1] + shares[2] + shares[3];
    size_t i = 0;
    for (; i < SHAPE_CHROMAS - 1 && share > shares[i]; i++)
        share -= shares[i];
    return samplings[i];
}

/* What a photograph of these dimensions and this coding takes, as fitted to ImageNet. */
static double natural_bytes(const PictureDraft *draft)
{
    static const double weights[] = {
        [SAMPLING_444] = 1, [SAMPLING_422] = 0.87, [SAMPLING_420] = 0.78, [SAMPLING_GREY] = 0.65};
    double coarseness = fmax(100 - draft->picture.quality, 2) / 4;
    double bits_per_pixel = 5.6 * pow(coarseness, -0.58) * weights[draft->picture.sampling];
    double pixels = draft->side * draft->side / fmax(draft->aspect, 1 / draft->aspect);
    return pixels * bits_per_pixel / 8;
}

static int draft_compare(const void *left, const void *right)
{
    double difference = ((const PictureDraft *)left)->bytes - ((const PictureDraft *)right)->bytes;
    return (difference > 0) - (difference < 0);
}

/* Each property takes evenly spaced percentiles, in an order of its own, so that even a few
 * pictures have the right distribution. */
static void drafts_draw(const PictureShape *shape, Random *random, PictureDraft *drafts,
                        size_t count)
{
    enum { SIDE, ASPECT, QUALITY, SAMPLING, PROPERTIES };
    uint32_t order[PICTURES_MOST];
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    for (int property = 0; property < PROPERTIES; property++) {
        random_shuffle(random, order, count);
        for (size_t i = 0; i < count; i++) {
            double share = (order[i] + 0.5) / (double)count;
            if (property == SIDE)
                drafts[i].side = percentile_at(shape->long_sides, share);
            else if (property == ASPECT)
                drafts[i].aspect = aspect_at(shape, share);
            else if (property == QUALITY)
                drafts[i].picture.quality =
                    (int)fmax(1, round(percentile_at(shape->qualities, share)));
            else
                drafts[i].picture.sampling = sampling_at(shape->chroma_shares, share);
        }
    }
    for (size_t i = 0; i < count; i++)
        drafts[i].bytes = natural_bytes(&drafts[i]) * exp(0.35 * random_normal(random));
    if (!GIVEN(shape->image_bytes))
        return;
    qsort(drafts, count, sizeof *drafts, draft_compare);
    for (size_t i = 0; i < count; i++)
        drafts[i].bytes = percentile_at(shape->image_bytes, ((double)i + 0.5) / (double)count);
}

/* Returns the mean bytes that the drafts' sides suit, or 0 when the sides are the user's. */
static double drafts_fill(const PictureShape *given, Random *random, PictureDraft *drafts,
                          size_t count)
{
    if (!GIVEN(given->long_sides) && !GIVEN(given->image_bytes) && !GIVEN(given->qualities) &&
        !GIVEN(given->chroma_shares)) {
        size_t scaled = (size_t)lround(IMAGENET_SCALED_SHARE * (double)count);
        PictureShape shapes[] = {imagenet_scaled, imagenet_rest};
        for (size_t i = 0; i < COUNT_OF(shapes); i++)
            memcpy(shapes[i].aspects, given->aspects, sizeof given->aspects);
        drafts_draw(&shapes[0], random, drafts, scaled);
        drafts_draw(&shapes[1], random, drafts + scaled, count - scaled);
        return IMAGENET_MEAN_BYTES;
    }
    PictureShape shape = *given;
    if (!GIVEN(given->long_sides))
        memcpy(shape.long_sides, imagenet_whole.long_sides, sizeof shape.long_sides);
    if (!GIVEN(given->qualities))
        memcpy(shape.qualities, imagenet_whole.qualities, sizeof shape.qualities);
    if (!GIVEN(given->chroma_shares))
        memcpy(shape.chroma_shares, imagenet_whole.chroma_shares, sizeof shape.chroma_shares);
    drafts_draw(&shape, random, drafts, count);
    double bytes = 0;
    for (size_t i = 0; i < count && !GIVEN(given->long_sides); i++)
        bytes += (HEADER_BYTES + natural_bytes(&drafts[i])) / (double)count;
    return bytes;
}

static void drafts_make(const DatasetShape *shape, Random *random, PictureDraft *drafts,
                        size_t count)
{
    double suited_bytes = drafts_fill(&shape->pictures, random, drafts, count);
    double scan_bytes = fmax((double)shape->record_bytes - HEADER_BYTES, 1);
    double scale = suited_bytes > 0 ? sqrt(scan_bytes / (suited_bytes - HEADER_BYTES)) : 1;
    double least = fmax((double)shape->pictures.least_side, 1);
    for (PictureDraft *draft = drafts; draft < drafts + count; draft++) {
        double side = fmin(draft->side * scale, SIDE_LIMIT);
        draft->picture.width = (uint32_t)fmax(round(side * fmin(draft->aspect, 1)), least);
        draft->picture.height = (uint32_t)fmax(round(side / fmax(draft->aspect, 1)), least);
        draft->picture.seed = random_next(random);
    }
    for (size_t left = count; left > 1; left--) {
        size_t pick = random_below(random, left);
        PictureDraft draft = drafts[pick];
        drafts[pick] = drafts[left - 1];
        drafts[left - 1] = draft;
    }
}

/* As many as can be encoded in 0.25 to 2 seconds of one core, by the size of the dataset. It must
 * not depend on the host, since the images do not. */
static size_t pictures_count(const DatasetShape *shape, PictureDraft *drafts)
{
    Random random = {0};
    drafts_make(shape, &random, drafts, SURVEY_PICTURES);
    double cost_ns = (double)shape->record_bytes * COST_PER_BYTE + COST_PER_PICTURE;
    for (size_t i = 0; i < SURVEY_PICTURES; i++)
        cost_ns += (double)picture_blocks(&drafts[i].picture) * COST_PER_BLOCK / SURVEY_PICTURES;
    double bytes = (double)shape->records * (double)shape->record_bytes;
    double budget_ns = fmin(fmax(4 * bytes, 0.25e9), 2e9);
    size_t count = (size_t)fmin(fmax(budget_ns / cost_ns, PICTURES_LEAST), PICTURES_MOST);
    return MIN(count, shape->records);
}

/* Sets each picture's bytes to SCALE times its draft's, or the nearest that it can hold. Returns
 * the mean over the records. */
static double bytes_scale(PictureDraft *drafts, size_t count, uint64_t records, double scale)
{
    double total = 0;
    for (size_t i = 0; i < count; i++) {
        Picture *picture = &drafts[i].picture;
        double bytes = fmax(round(scale * drafts[i].bytes), (double)picture_least_bytes(picture));
        picture->bytes = (uint64_t)fmin(bytes, (double)picture_most_bytes(picture));
        uint64_t copies = records / count + (i < records % count);
        total += (double)picture->bytes * (double)copies;
    }
    return total / (double)records;
}

static bool bytes_fit(const DatasetShape *shape, PictureDraft *drafts, size_t count, Error *error)
{
    double wanted = (double)shape->record_bytes;
    double low = 1e-12;
    double high = 1e12;
    double least = bytes_scale(drafts, count, shape->records, low);
    double most = bytes_scale(drafts, count, shape->records, high);
    if (wanted < least || wanted > most)
        return error_set(error, ERROR_USAGE,
                         "--record-size %s is too %s for JPEGs of these dimensions, which take at "
                         "%s %s. Change it or --long-sides, or use --content random",
                         units_bytes(wanted).text, wanted < least ? "small" : "large",
                         wanted < least ? "least" : "most",
                         units_bytes(wanted < least ? least : most).text);
    for (int step = 0; step < 48; step++) {
        double middle = sqrt(low * high);
        *(bytes_scale(drafts, count, shape->records, middle) < wanted ? &low : &high) = middle;
    }
    return true;
}

static bool pixels_check(const PictureDraft *drafts, size_t count, Error *error)
{
    for (const PictureDraft *draft = drafts; draft < drafts + count; draft++)
        if ((double)draft->picture.width * draft->picture.height > PIXEL_LIMIT)
            return error_set(error, ERROR_USAGE,
                             "a picture of %ux%u is past the limit of %s pixels. Lower "
                             "--record-size or --long-sides, or use --content random",
                             draft->picture.width, draft->picture.height,
                             units_count(PIXEL_LIMIT).text);
    return true;
}

bool pictures_choose(const DatasetShape *shape, uint64_t seed, Pictures *pictures, Error *error)
{
    const PictureShape *given = &shape->pictures;
    if (!percentiles_check(given->long_sides, "long-sides", error) ||
        !percentiles_check(given->aspects, "aspects", error) ||
        !percentiles_check(given->image_bytes, "image-sizes", error) ||
        !percentiles_check(given->qualities, "qualities", error))
        return false;
    PictureDraft *drafts = calloc(PICTURES_MOST, sizeof *drafts);
    pictures->items = calloc(PICTURES_MOST, sizeof *pictures->items);
    bool done = (drafts && pictures->items) || error_no_memory(error);
    if (done) {
        Random random = {seed};
        pictures->count = pictures_count(shape, drafts);
        drafts_make(shape, &random, drafts, pictures->count);
        done = pixels_check(drafts, pictures->count, error) &&
               bytes_fit(shape, drafts, pictures->count, error);
        for (size_t i = 0; i < pictures->count; i++)
            pictures->items[i] = drafts[i].picture;
    }
    free(drafts);
    return done;
}
