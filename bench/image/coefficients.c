#include "image/coefficients.h"

#include <jerror.h>
#include <string.h>

static jvirt_barray_ptr request_plane(j_common_ptr jpeg, int pool, boolean zeroed,
                                      JDIMENSION blocks_per_row, JDIMENSION row_count,
                                      JDIMENSION rows_at_once)
{
    (void)zeroed;
    (void)rows_at_once;
    Coefficients *coefficients = jpeg->client_data;
    if (coefficients->plane_count == MAX_COMPONENTS)
        ERREXIT(jpeg, JERR_VIRTUAL_BUG);
    CoefficientPlane *plane = &coefficients->planes[coefficients->plane_count++];
    *plane = (CoefficientPlane){
        .rows = jpeg->mem->alloc_small(jpeg, pool, row_count * sizeof(JBLOCKROW)),
        .blocks_per_row = blocks_per_row,
        .row_count = row_count,
    };
    return (jvirt_barray_ptr)plane;
}

static void realize_planes(j_common_ptr jpeg)
{
    Coefficients *coefficients = jpeg->client_data;
    CoefficientPlane *end = coefficients->planes + coefficients->plane_count;
    size_t block_count = 0;
    for (const CoefficientPlane *plane = coefficients->planes; plane < end; plane++)
        block_count += (size_t)plane->blocks_per_row * plane->row_count;
    JBLOCKROW blocks = scratch_reserve(coefficients->memory, block_count * sizeof(JBLOCK));
    if (!blocks)
        ERREXIT1(jpeg, JERR_OUT_OF_MEMORY, 0);
    for (CoefficientPlane *plane = coefficients->planes; plane < end; plane++) {
        for (JDIMENSION row = 0; row < plane->row_count; row++) {
            plane->rows[row] = blocks;
            blocks += plane->blocks_per_row;
        }
    }
}

/* Rows are cleared on first use, so that a short file that claims to be huge touches little. */
static JBLOCKARRAY access_plane(j_common_ptr jpeg, jvirt_barray_ptr handle, JDIMENSION first_row,
                                JDIMENSION row_count, boolean writable)
{
    (void)writable;
    CoefficientPlane *plane = (CoefficientPlane *)handle;
    if (first_row + row_count > plane->row_count)
        ERREXIT(jpeg, JERR_BAD_VIRTUAL_ACCESS);
    for (; plane->zeroed_rows < first_row + row_count; plane->zeroed_rows++)
        memset(plane->rows[plane->zeroed_rows], 0, plane->blocks_per_row * sizeof(JBLOCK));
    return plane->rows + first_row;
}

void coefficients_install(Coefficients *coefficients, Scratch *memory, j_decompress_ptr jpeg)
{
    *coefficients = (Coefficients){.memory = memory};
    jpeg->client_data = coefficients;
    jpeg->mem->request_virt_barray = request_plane;
    jpeg->mem->realize_virt_arrays = realize_planes;
    jpeg->mem->access_virt_barray = access_plane;
}
