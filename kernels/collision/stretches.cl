/* Measuring the rim for crossings.cl. */
#include "collision/winding.h"

/* One element for each stretch: sets its box and its area. */
__kernel void fit_stretches(range all, float unit, __global const float *vertices,
                            __global const uint *loops, __global pal_stretch *stretches)
{
    FOR_EACH (i, all) {
        __global pal_stretch *s = stretches + i;
        const vec3 start = spread_point(vertices + 3 * (size_t)loops[s->first]);
        vec3 low = start, high = start, before = zero3();
        float area = 0.0f;
        for (uint place = s->first + 1; place <= s->last; place++) {
            const vec3 vertex = spread_point(vertices + 3 * (size_t)loops[place]);
            const vec3 spoke = flush3(scale3(sub3(vertex, start), unit), NUDGE);
            area += 0.5f * length3(flush3(cross3(before, spoke), 0x1p-56f));
            low = lesser3(low, vertex);
            high = greater3(high, vertex);
            before = spoke;
        }
        vstore3((float3)(low.x, low.y, low.z), 0, s->min);
        vstore3((float3)(high.x, high.y, high.z), 0, s->max);
        s->area = area;
    }
}
