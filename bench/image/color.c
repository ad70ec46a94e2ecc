#include "image/color.h"

#include <math.h>

/* Three rows of a matrix, each followed by its offset. */
typedef struct {
    double rows[3][4];
} Affine;

/* TensorFlow's constants. */
static const Affine yiq_from_rgb = {{
    {0.299, 0.587, 0.114, 0},
    {0.596, -0.274, -0.322, 0},
    {0.211, -0.523, 0.312, 0},
}};
static const Affine rgb_from_yiq = {{
    {1, 0.95617069, 0.62143257, 0},
    {1, -0.2726886, -0.64681324, 0},
    {1, -1.103744, 1.70062309, 0},
}};

ColorChange color_choose(Random *random)
{
    ColorChange change;
    change.brightness = random_between(random, -32, 32);
    change.contrast = random_between(random, 0.5, 1.5);
    change.saturation = random_between(random, 0.5, 1.5);
    change.hue_radians = random_between(random, -0.2 * M_PI, 0.2 * M_PI);
    change.contrast_first = random_below(random, 2);
    return change;
}

static Affine followed_by(Affine first, Affine second)
{
    Affine both = {0};
    for (int row = 0; row < 3; row++) {
        both.rows[row][3] = second.rows[row][3];
        for (int column = 0; column < 4; column++)
            for (int k = 0; k < 3; k++)
                both.rows[row][column] += second.rows[row][k] * first.rows[k][column];
    }
    return both;
}

static Affine with_contrast(Affine map, double factor, const double means[3])
{
    Affine stretch = {0};
    for (int c = 0; c < 3; c++) {
        const double *row = map.rows[c];
        double mean = row[0] * means[0] + row[1] * means[1] + row[2] * means[2] + row[3];
        stretch.rows[c][c] = factor;
        stretch.rows[c][3] = mean * (1 - factor);
    }
    return followed_by(map, stretch);
}

static Affine with_saturation_and_hue(Affine map, const ColorChange *change)
{
    double along = change->saturation * cos(change->hue_radians);
    double across = change->saturation * sin(change->hue_radians);
    Affine turn = {{{1, 0, 0, 0}, {0, along, -across, 0}, {0, across, along, 0}}};
    return followed_by(followed_by(followed_by(map, yiq_from_rgb), turn), rgb_from_yiq);
}

ColorMap color_map(const ColorChange *change, const double means[3])
{
    double added = change->brightness;
    Affine map = {{{1, 0, 0, added}, {0, 1, 0, added}, {0, 0, 1, added}}};
    if (change->contrast_first)
        map = with_saturation_and_hue(with_contrast(map, change->contrast, means), change);
    else
        map = with_contrast(with_saturation_and_hue(map, change), change->contrast, means);

    ColorMap result;
    for (int c = 0; c < 3; c++) {
        for (int k = 0; k < 3; k++)
            result.matrix[c][k] = (float)map.rows[c][k];
        result.offset[c] = (float)map.rows[c][3];
    }
    return result;
}
