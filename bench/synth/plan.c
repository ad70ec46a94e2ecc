#include "synth/plan.h"

#include "base/array.h"
#include "base/random.h"
#include "base/units.h"
#include "synth/generate.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

enum { STREAM_PICTURES, STREAM_CONTENT, STREAM_LABELS, STREAM_SIZES, STREAM_BOXES, STREAM_PACKING };

/* Halfway between what the formats add to a record: nothing, up to tar's 1,792 bytes. */
#define COMMON_OVERHEAD_BYTES 896.0
#define DATASET_LIMIT_BYTES 0x1p53

static Random stream_open(const DatasetPlan *plan, uint64_t stream, uint64_t index)
{
    return (Random){random_derive(random_derive(plan->seed, stream), index)};
}

uint64_t plan_content_seed(const DatasetPlan *plan, uint64_t record)
{
    return stream_open(plan, STREAM_CONTENT, record).state;
}

/* Each run of as many records as there are classes holds every class once. */
static int64_t label_of(const DatasetPlan *plan, uint64_t record)
{
    const uint64_t prime = 2654435761;
    uint64_t classes = plan->shape.classes;
    if (classes == 0)
        return -1;
    Random random = stream_open(plan, STREAM_LABELS, record / classes);
    return (int64_t)((record % classes * prime + random_below(&random, classes)) % classes);
}

uint64_t plan_label_sum(const DatasetPlan *plan)
{
    const DatasetShape *shape = &plan->shape;
    if (plan->packing.source || shape->classes == 0)
        return plan->packing.label_sum;
    uint64_t runs = shape->records / shape->classes;
    uint64_t sum = runs * (shape->classes * (shape->classes - 1) / 2);
    for (uint64_t record = runs * shape->classes; record < shape->records; record++)
        sum += (uint64_t)label_of(plan, record);
    bool from_one =
        format_writer(shape->format)->pictures_count_from_one && shape->content == CONTENT_JPEG;
    return sum + (from_one ? shape->records : 0);
}

/* Two neighbours lie equally far above and below the mean, which is therefore exact. */
static uint64_t random_bytes_of(const DatasetPlan *plan, uint64_t record)
{
    const DatasetShape *shape = &plan->shape;
    if (shape->record_deviation_bytes == 0 || (record | 1) >= shape->records)
        return shape->record_bytes;
    Random random = stream_open(plan, STREAM_SIZES, record / 2);
    double mean = (double)shape->record_bytes;
    double step = round(random_normal(&random) * (double)shape->record_deviation_bytes);
    step = copysign(fmin(fabs(step), mean - 1), step);
    return (uint64_t)(record % 2 ? mean - step : mean + step);
}

/* In ImageNet, 42% of the images have boxes, and few have more than one. */
static void boxes_draw(const DatasetPlan *plan, uint64_t record, RecordFacts *facts)
{
    Random random = stream_open(plan, STREAM_BOXES, record);
    for (uint64_t percent = 42;
         facts->box_count < RECORD_BOX_LIMIT && random_below(&random, 100) < percent;
         percent = 11) {
        float *box = facts->boxes[facts->box_count++];
        for (int axis = 0; axis < 2; axis++) {
            double extent = random_between(&random, 0.3, 1);
            double start = random_between(&random, 0, 1 - extent);
            box[axis] = (float)start;
            box[axis + 2] = (float)(start + extent);
        }
    }
}

void plan_class_name(uint64_t label, char name[RECORD_CLASS_BYTES])
{
    snprintf(name, RECORD_CLASS_BYTES, "n%08" PRIu64, label + 1);
}

void plan_record(const DatasetPlan *plan, uint64_t record, RecordFacts *facts)
{
    if (plan->packing.source) {
        packing_describe(&plan->packing, record, facts);
        return;
    }
    *facts = (RecordFacts){.label = label_of(plan, record), .class_name = "train"};
    snprintf(facts->extension, sizeof facts->extension, "%s", plan->pictures.count ? "jpg" : "bin");
    if (facts->label >= 0)
        plan_class_name((uint64_t)facts->label, facts->class_name);
    snprintf(facts->key, sizeof facts->key, "%s_%09" PRIu64, facts->class_name, record);
    if (plan->pictures.count == 0) {
        facts->content_bytes = random_bytes_of(plan, record);
        return;
    }
    const Picture *picture = &plan->pictures.items[record % plan->pictures.count];
    facts->content_bytes = picture->bytes;
    facts->width = picture->width;
    facts->height = picture->height;
    boxes_draw(plan, record, facts);
}

uint64_t plan_first_record(const DatasetPlan *plan, uint64_t file)
{
    if (plan->shape.shard_records > 0)
        return MIN(file * plan->shape.shard_records, plan->shape.records);
    return share_start(plan->shape.records, file, plan->files);
}

uint64_t plan_bytes(const DatasetPlan *plan, uint64_t first, uint64_t end)
{
    uint64_t records = plan_first_record(plan, end) - plan_first_record(plan, first);
    return (uint64_t)((double)records * plan->stored_record_bytes) +
           (end - first) * format_writer(plan->shape.format)->file_bytes;
}

bool plan_has_shards(const DatasetPlan *plan)
{
    return !format_get(plan->shape.format)->single_record;
}

uint64_t plan_class_folders(const DatasetPlan *plan)
{
    return plan_has_shards(plan) ? 0 : plan->shape.classes;
}

void plan_file_name(const DatasetPlan *plan, uint64_t file, char name[PLAN_NAME_BYTES])
{
    if (plan_has_shards(plan)) {
        format_writer(plan->shape.format)->name(file, plan->files, plan->shape.compression, name);
        return;
    }
    RecordFacts facts;
    plan_record(plan, file, &facts);
    snprintf(name, PLAN_NAME_BYTES, "%s%s%s.%s", facts.label < 0 ? "" : facts.class_name,
             facts.label < 0 ? "" : "/", facts.key, facts.extension);
}

/* What the container adds to a record, on average. It is needed before there are pictures. */
static double overhead_bytes(const DatasetShape *shape)
{
    enum { SAMPLES = 512 };
    bool pictures = shape->content == CONTENT_JPEG;
    Picture picture = {.width = 500, .height = 375};
    DatasetPlan sample = {.shape = *shape, .pictures = {&picture, pictures}};
    sample.shape.records = SAMPLES;
    double total = 0;
    for (uint64_t record = 0; record < SAMPLES; record++) {
        picture.bytes = shape->record_bytes + record;
        RecordFacts facts;
        plan_record(&sample, record, &facts);
        total += (double)format_writer(shape->format)->added_bytes(&facts);
    }
    return total / SAMPLES;
}

/* Formats share one count, and so hold the same images, while that keeps within 1% of the size. */
static uint64_t records_for_size(const DatasetShape *shape, double stored_record_bytes)
{
    double size = (double)(shape->size_bytes ? shape->size_bytes : GENERATE_DEFAULT_BYTES);
    double end_bytes = (double)format_writer(shape->format)->file_bytes;
    double own = fmax((size - (double)shape->shards * end_bytes) / stored_record_bytes,
                      size / (stored_record_bytes + end_bytes));
    double common = size / ((double)shape->record_bytes + COMMON_OVERHEAD_BYTES);
    bool share = shape->content == CONTENT_JPEG && fabs(common / own - 1) < 0.01;
    return (uint64_t)fmin(fmax(round(share ? common : own), 1), 2 * DATASET_LIMIT_BYTES);
}

static bool shape_check(const DatasetShape *shape, Error *error)
{
    if (shape->size_bytes > 0 && shape->records > 0)
        return error_set(error, ERROR_USAGE, "give --size or --records, not both");
    const Format *format = format_get(shape->format);
    unsigned compressions = format_writer(shape->format)->compressions;
    if (shape->compression != COMPRESSION_NONE && !compressions)
        return error_set(error, ERROR_USAGE,
                         "--compression is for shards that are streams; --format %s has none",
                         format->name);
    if (shape->compression != COMPRESSION_NONE && !(compressions & 1U << shape->compression))
        return error_set(error, ERROR_USAGE,
                         "the readers of --format %s do not take --compression %s; use gzip",
                         format->name, compression_name(shape->compression));
    if (shape->content == CONTENT_JPEG && shape->record_deviation_bytes > 0)
        return error_set(error, ERROR_USAGE,
                         "--record-deviation is for --content random; --image-sizes sets how the "
                         "sizes of JPEGs spread");
    return true;
}

/* A record is one sample's tokens. */
static void tokens_shape(DatasetPlan *plan)
{
    DatasetShape *shape = &plan->shape;
    plan->token_bytes = 1U << (shape->token_type == TOKEN_AUTO ? TOKEN_INT32 : shape->token_type);
    uint64_t length = shape->sequence_length ? shape->sequence_length : SEQUENCE_LENGTH_DEFAULT;
    shape->content = CONTENT_RANDOM;
    shape->record_bytes = length * plan->token_bytes;
    shape->record_deviation_bytes = 0;
    shape->classes = 0;
}

bool plan_make(const DatasetShape *shape, const Dataset *source, uint64_t seed, DatasetPlan *plan,
               Error *error)
{
    *plan = (DatasetPlan){.shape = *shape, .seed = seed};
    DatasetShape *real = &plan->shape;
    if (format_get(real->format)->imageless)
        tokens_shape(plan);
    if (format_writer(real->format)->one_file) {
        real->shards = 1;
        real->shard_records = 0;
    }
    if (!shape_check(real, error) ||
        (source &&
         !packing_make(source, random_derive(seed, STREAM_PACKING), real, &plan->packing, error)))
        return false;
    plan->stored_record_bytes = (double)real->record_bytes + overhead_bytes(real);
    if (real->records == 0)
        real->records = records_for_size(real, plan->stored_record_bytes);
    if ((double)real->records * plan->stored_record_bytes > DATASET_LIMIT_BYTES)
        return error_set(error, ERROR_USAGE,
                         "the dataset would be past the limit of 9 PB; lower --size or --records");
    real->size_bytes = 0;
    if (!plan_has_shards(plan))
        real->shard_records = 0;
    if (real->shard_records > 0)
        real->shards = divide_up(real->records, real->shard_records);
    if (real->shards > SHAPE_SHARDS_MOST)
        return error_set(error, ERROR_USAGE,
                         "the dataset would have %s shards, and the limit is %s; lower --size, or "
                         "generate several folders with different --seed and read them together",
                         units_count((double)real->shards).text,
                         units_count(SHAPE_SHARDS_MOST).text);
    real->shards = plan_has_shards(plan) ? MIN(real->shards, real->records) : 1;
    real->classes = MIN(real->classes, real->records); /* loaders refuse an empty class folder */
    plan->files = plan_has_shards(plan) ? real->shards : real->records;
    return source || real->content == CONTENT_RANDOM ||
           pictures_choose(real, random_derive(seed, STREAM_PICTURES), &plan->pictures, error);
}

void plan_free(DatasetPlan *plan)
{
    free(plan->pictures.items);
    free(plan->packing.order);
}
