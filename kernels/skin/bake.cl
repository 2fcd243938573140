/* Writing values at a skin's nodes into a texture. */
#include "common/launch.h"
#include "runtime/spacing.h"
#include "skin/texel.h"

/* One element is a texel. Writes its own channels only. */
__kernel void bake_texels(range all, __global const pal_texel *table, uint channels,
                          __global const float *values, pal_spacing value_at,
                          __global float *texels, pal_spacing texel_at)
{
    FOR_EACH (i, all) {
        __global const pal_texel *texel = table + i;
        __global float *to = texels + place_of(texel_at, i);
        if (texel->nodes[0] == NO_TEXEL_NODE) {
            for (uint k = 0; k < channels; k++)
                to[k] = 0.0f;
            continue;
        }
        __global const float *a = values + place_of(value_at, texel->nodes[0]);
        __global const float *b = values + place_of(value_at, texel->nodes[1]);
        __global const float *c = values + place_of(value_at, texel->nodes[2]);
        const float s = texel->weights[0] * 0x1p-15f, t = texel->weights[1] * 0x1p-15f;
        for (uint k = 0; k < channels; k++) {
            const float first = flush(a[k], 0x1p-80f);
            to[k] =
                first + s * (flush(b[k], 0x1p-80f) - first) + t * (flush(c[k], 0x1p-80f) - first);
        }
    }
}
