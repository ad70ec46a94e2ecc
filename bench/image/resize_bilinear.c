/* TensorFlow 1's resize_bilinear, with its arithmetic in its order. RESIZE_NONE is a scale of 1. */
#include "image/resize.h"

#include "base/array.h"

typedef struct {
    uint32_t near;
    float share; /* of the pixel after it; 0 at the edge, where there is none */
} SourcePosition;

static SourcePosition locate(const Axis *axis, size_t index)
{
    float place = (float)(axis->first + index) * ((float)axis->source / (float)axis->scaled);
    uint32_t near = (uint32_t)place;
    if (near >= axis->source - 1)
        return (SourcePosition){axis->source - 1, 0};
    return (SourcePosition){near, place - (float)near};
}

/* TensorFlow flips before it resizes, which is not the same as after: the mapping is lopsided. */
bool bilinear_prepare(Resizer *resizer, bool flip)
{
    Columns *columns = &resizer->columns;
    size_t values = resizer->row_values;
    resizer->ring_rows = 2;
    size_t bytes =
        (resizer->ring_rows + 1) * values * sizeof(float) + columns->pixels * sizeof(int32_t);
    float *shares = scratch_reserve(&resizer->memory, bytes);
    if (!shares)
        return false;
    resizer->ring = shares + values;
    int32_t *offsets = (int32_t *)(shares + (resizer->ring_rows + 1) * values);

    for (size_t x = 0; x < columns->pixels; x++) {
        SourcePosition position = locate(&resizer->across, x);
        int32_t near = (int32_t)position.near;
        offsets[x] = 3 * (flip ? (int32_t)resizer->across.source - 2 - near : near);
        for (size_t c = 0; c < 3; c++)
            shares[3 * x + c] = position.share;
    }
    columns->offsets = offsets;
    columns->shares = shares;
    columns->mirrored = flip;
    return true;
}

Blend bilinear_row(Resizer *resizer, uint32_t y)
{
    SourcePosition position = locate(&resizer->down, y);
    const float *top = resizer_source_row(resizer, position.near);
    const float *bottom = position.share > 0 ? resizer_source_row(resizer, position.near + 1) : top;
    return (Blend){top, bottom, position.share};
}
