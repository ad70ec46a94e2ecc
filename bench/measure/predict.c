/* tests/peers/model.py has the same terms, and tests/e2e/test_predict.py holds the two together. */
#include "measure/predict.h"

#include "measure/predict_constants.h"

#include <math.h>
#include <stdio.h>

/* Beyond these the model would be a guess. */
enum { IMAGES_LEAST = 20, IMAGE_SIZE_LEAST = 64, IMAGE_SIZE_MOST = 512 };
#define MEAN_PIXELS_MOST 16e6
#define UNUSUAL_SHARE_MOST 0.15

typedef struct {
    double bytes;
    double pixels;
    double samples;
    double window_pixels;
    double large_pixels;
    double decode_ns;
} MeanImage;

static MeanImage mean_image(const Snapshot *span)
{
    return (MeanImage){
        .bytes = snapshot_ratio(span, COUNTER_ENCODED_BYTES, COUNTER_IMAGES),
        .pixels = snapshot_ratio(span, COUNTER_IMAGE_PIXELS, COUNTER_IMAGES),
        .samples = snapshot_ratio(span, COUNTER_IMAGE_SAMPLES, COUNTER_IMAGES),
        .window_pixels = snapshot_ratio(span, COUNTER_WINDOW_PIXELS, COUNTER_IMAGES),
        .large_pixels = snapshot_ratio(span, COUNTER_LARGE_PIXELS, COUNTER_IMAGES),
        .decode_ns = 1e9 * snapshot_ratio(span, COUNTER_CPU_DECODE, COUNTER_IMAGES),
    };
}

/* Why the model does not apply, or NULL. */
static const char *obstacle(const Snapshot *span, const MeanImage *image, const Workload *workload)
{
    const TransformSettings *recipe = &workload->transform;
    if (workload->run.until != UNTIL_DECODE)
        return "the run did not decode";
    if ((recipe->crop != CROP_DISTORTED_BOX && recipe->crop != CROP_RANDOM_RESIZED) ||
        recipe->resize == RESIZE_NONE)
        return "the model covers only a random crop that is resized";
    if (recipe->image_size < IMAGE_SIZE_LEAST || recipe->image_size > IMAGE_SIZE_MOST)
        return "the image size is far from those fitted";
    if (!(span->of[COUNTER_IMAGES] >= IMAGES_LEAST && image->pixels > 0 && image->decode_ns > 0))
        return "too few images were decoded";
    if (image->pixels > MEAN_PIXELS_MOST)
        return "the images are far larger than those fitted";
    if (snapshot_ratio(span, COUNTER_UNUSUAL_BYTES, COUNTER_ENCODED_BYTES) > UNUSUAL_SHARE_MOST)
        return "too much of the data is PNG or progressive JPEG";
    return NULL;
}

static double decoder_ns(const MeanImage *image, bool whole)
{
    double decoded = whole ? 1 : image->window_pixels / image->pixels;
    /* A window lies in the middle on average, and nothing below it is scanned. */
    double scanned = (1 + sqrt(decoded)) / 2;
    const DecoderCosts *costs = &decoder_costs;
    return costs->image +
           scanned * (costs->scanned_byte * image->bytes + costs->scanned_sample * image->samples) +
           decoded *
               (costs->decoded_sample * image->samples + costs->decoded_pixel * image->pixels);
}

static double tensor_ns(const LoaderCosts *costs, const TransformSettings *recipe)
{
    const double by_dtype[] = {
        [DTYPE_FLOAT16] = costs->float16_pixel,
        [DTYPE_FLOAT32] = costs->float32_pixel,
        [DTYPE_UINT8] = costs->uint8_pixel,
    };
    return (double)(recipe->image_size * recipe->image_size) *
           (by_dtype[recipe->dtype] + (recipe->distort_color ? costs->color_pixel : 0));
}

/* Every batch is new memory: one block for tf.data, and shared with its worker for PyTorch. */
static double new_memory_ns(bool pytorch, const MeanImage *image, const TransformSettings *recipe,
                            NewMemoryCosts costs)
{
    const LoaderMemory *taken = pytorch ? &pytorch_memory : &tensorflow_memory;
    double tensor_bytes = (double)transform_tensor_bytes(recipe);
    return (pytorch ? costs.shared : costs.block) * tensor_bytes +
           costs.heap *
               (taken->heap_tensor_byte * tensor_bytes + taken->heap_image_pixel * image->pixels) +
           costs.block * taken->block_large_pixel * image->large_pixels;
}

Prediction predict_stock_loader(StockLoader loader, const Snapshot *span, const Workload *workload,
                                NewMemoryCosts new_memory)
{
    bool pytorch = loader == STOCK_PYTORCH;
    double given_ms = pytorch ? workload->stock.pytorch_cpu_ms : workload->stock.tensorflow_cpu_ms;
    if (given_ms > 0)
        return (Prediction){given_ms, PREDICTION_USER,
                            pytorch ? "--pytorch-cpu-ms" : "--tensorflow-cpu-ms"};
    MeanImage image = mean_image(span);
    const char *reason = obstacle(span, &image, workload);
    if (reason)
        return (Prediction){NAN, PREDICTION_NONE, reason};
    double memory_ns = new_memory_ns(pytorch, &image, &workload->transform, new_memory);
    if (!(memory_ns > 0))
        return (Prediction){NAN, PREDICTION_NONE, "the cost of new memory could not be measured"};

    /* tf.data decodes a window and Pillow the whole image, whichever of them this run did. */
    const LoaderCosts *costs = pytorch ? &pytorch_costs : &tensorflow_costs;
    double halfway_pixels = sqrt(image.window_pixels) * (double)workload->transform.image_size;
    double fitted_ns =
        costs->decode * decoder_ns(&image, pytorch) + costs->image +
        costs->image_pixel * image.pixels + costs->window_pixel * image.window_pixels +
        costs->halfway_pixel * halfway_pixels + tensor_ns(costs, &workload->transform);
    double slowness =
        image.decode_ns / decoder_ns(&image, workload->transform.crop == CROP_RANDOM_RESIZED);
    return (Prediction){(slowness * fitted_ns + memory_ns) / 1e6, PREDICTION_MODEL,
                        costs->versions};
}

Quantity prediction_range(double figure)
{
    Quantity range;
    snprintf(range.text, sizeof range.text, "%.16s to %.16s",
             units_number(PREDICTION_LOW * figure).text,
             units_number(PREDICTION_HIGH * figure).text);
    return range;
}
