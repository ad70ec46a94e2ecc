#include "image/crop.h"

#include "base/array.h"

#include <math.h>

enum { DISTORTED_BOX_TRIES = 100, RANDOM_RESIZED_TRIES = 10 };

static float window_area(Window window)
{
    return (float)((uint64_t)window.width * window.height);
}

static long width_at(long height, float aspect)
{
    return lrintf((float)height * aspect);
}

/* One try of TensorFlow's sampler, which computes in float. It is the height that is uniform, not
 * the area, and a window with room to move never touches the right or the bottom edge. */
static bool propose_window(const TransformSettings *settings, Window image, Random *random,
                           Window *window)
{
    float aspect =
        (float)random_between(random, settings->crop_aspect[0], settings->crop_aspect[1]);
    float least_area = (float)settings->crop_area[0] * (float)image.width * (float)image.height;
    float greatest_area = (float)settings->crop_area[1] * (float)image.width * (float)image.height;

    long tallest = lrintf(sqrtf(greatest_area / aspect));
    if (width_at(tallest, aspect) > image.width) {
        tallest = (long)((image.width + 0.5 - 1e-7) / aspect);
        tallest -= width_at(tallest, aspect) > image.width;
    }
    tallest = MIN(tallest, (long)image.height);
    long height = MIN(lrintf(sqrtf(least_area / aspect)), tallest);
    height += (long)random_below(random, (uint64_t)(tallest - height + 1));

    height += (float)(height * width_at(height, aspect)) < least_area;
    height -= (float)(height * width_at(height, aspect)) > greatest_area;
    long width = width_at(height, aspect);
    float area = (float)(height * width);
    if (area < least_area || area > greatest_area || width < 1 || width > image.width ||
        height < 1 || height > image.height)
        return false;

    window->width = (uint32_t)width;
    window->height = (uint32_t)height;
    window->y = (uint32_t)random_below(random, image.height - window->height);
    window->x = (uint32_t)random_below(random, image.width - window->width);
    return true;
}

static bool covers_box(Window window, Window image, const float box[4], float least_share)
{
    long top = (long)(box[0] * (float)image.height);
    long left = (long)(box[1] * (float)image.width);
    long bottom = (long)(box[2] * (float)image.height);
    long right = (long)(box[3] * (float)image.width);
    long box_area = (right - left) * (bottom - top);
    if (box_area < 1)
        return false;
    long across = MIN(right, (long)window.x + window.width) - MAX(left, (long)window.x);
    long down = MIN(bottom, (long)window.y + window.height) - MAX(top, (long)window.y);
    return (float)(MAX(across, 0) * MAX(down, 0)) / (float)box_area >= least_share;
}

static bool covers_enough(Window window, Window image, const EncodedImage *encoded,
                          float least_share)
{
    if (encoded->box_count == 0)
        return window_area(window) / window_area(image) >= least_share;
    for (size_t i = 0; i < encoded->box_count; i++)
        if (covers_box(window, image, encoded->boxes[i], least_share))
            return true;
    return false;
}

static bool check_boxes(const EncodedImage *encoded, Error *error)
{
    for (size_t i = 0; i < encoded->box_count; i++) {
        for (int corner = 0; corner < 4; corner++) {
            float value = encoded->boxes[i][corner];
            if (isnan(value) || value < 0 || value > 1)
                return error_set(error, ERROR_DATA,
                                 "bounding box %zu has the coordinate %g, outside 0..1; "
                                 "--crop random-resized ignores boxes",
                                 i, value);
        }
    }
    return true;
}

static Window distorted_box(const TransformSettings *settings, const EncodedImage *encoded,
                            Window image, Random *random)
{
    for (int attempt = 0; attempt < DISTORTED_BOX_TRIES; attempt++) {
        Window window;
        if (propose_window(settings, image, random, &window) &&
            covers_enough(window, image, encoded, (float)settings->crop_coverage))
            return window;
    }
    return image;
}

static Window centered(Window image, double width, double height)
{
    Window window = {
        .width = (uint32_t)fmin(fmax(rint(width), 1), image.width),
        .height = (uint32_t)fmin(fmax(rint(height), 1), image.height),
    };
    window.x = (image.width - window.width) / 2;
    window.y = (image.height - window.height) / 2;
    return window;
}

static Window random_resized(const TransformSettings *settings, Window image, Random *random)
{
    const double *aspects = settings->crop_aspect;
    for (int attempt = 0; attempt < RANDOM_RESIZED_TRIES; attempt++) {
        double area = (double)image.width * image.height *
                      random_between(random, settings->crop_area[0], settings->crop_area[1]);
        double aspect = exp(random_between(random, log(aspects[0]), log(aspects[1])));
        double width = rint(sqrt(area * aspect));
        double height = rint(sqrt(area / aspect));
        if (width >= 1 && width <= image.width && height >= 1 && height <= image.height) {
            Window window = {.width = (uint32_t)width, .height = (uint32_t)height};
            window.y = (uint32_t)random_below(random, image.height - window.height + 1);
            window.x = (uint32_t)random_below(random, image.width - window.width + 1);
            return window;
        }
    }
    return centered(image, image.height * aspects[1], image.width / aspects[0]);
}

bool crop_choose(const TransformSettings *settings, const EncodedImage *encoded, uint32_t width,
                 uint32_t height, Window *window, Error *error)
{
    Random random = {encoded->seed};
    Window image = {0, 0, width, height};
    *window = image;
    if ((settings->crop == CROP_DISTORTED_BOX || settings->check_boxes) &&
        !check_boxes(encoded, error))
        return false;
    if (settings->crop == CROP_DISTORTED_BOX) {
        *window = distorted_box(settings, encoded, image, &random);
    } else if (settings->crop == CROP_RANDOM_RESIZED) {
        *window = random_resized(settings, image, &random);
    } else if (settings->crop == CROP_CENTER && settings->resize == RESIZE_NONE) {
        double side = MIN(width, height) / settings->center_scale;
        *window = centered(image, side, side);
    }
    return true;
}
