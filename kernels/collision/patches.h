/* What the kernels of patches share. */
#ifndef PAL_COLLISION_PATCHES_H
#define PAL_COLLISION_PATCHES_H

#include "collision/patch_layout.h"
#include "collision/pool.h"

/* The parts of a deviation along a patch's normal, and across it. */
typedef struct parts {
    real along, across;
} parts;

/* Never below 2^-48, so that no underflow can make a bound too small. */
INLINED real safe_root(real square)
{
    return root(greater(square, (real)0x1p-96f));
}

/* Lane k gets a row of patch numbers[k]. */
INLINED quad gather_row(__global const float4 *patches, const uint *numbers, uint row)
{
#define ROW_OF_PATCH(k) patches[PAL_PATCH_ROWS * (size_t)numbers[k] + row]
    return QUAD_FROM_LANES(ROW_OF_PATCH);
}

#endif
