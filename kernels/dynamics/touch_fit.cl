/* Brings the pool and its proxies up to date. A vertex is eight floats: its place at the start, a
 * spare, its place at the end, and a spare. */
#include "common/launch.h"
#include "dynamics/touch_layout.h"

#define FARTHEST_PLACE 0x1p30f

static inline float4 carry(__global const float (*columns)[4], float4 rest)
{
    return vload4(0, columns[0]) * rest.x + vload4(0, columns[1]) * rest.y +
           vload4(0, columns[2]) * rest.z + vload4(0, columns[3]);
}

/* One element is one vertex, of a skin or of an obstacle with a pose. */
__kernel void place_touch_vertices(range all, uint first, uint skin_vertices, __global uint *counts,
                                   __global const pal_touch_bone *bones,
                                   __global const float4 *rests, __global const float4 *starts,
                                   __global const float4 *ends, __global float8 *places,
                                   __global float8 *strays)
{
    int4 tame = -1;
    FOR_EACH (i, all) {
        const uint v = first + i;
        const float4 rest = rests[v];
        __global const pal_touch_bone *bone = bones + (uint)rest.w;
        const float8 carried = (float8)(carry(bone->frames[0], rest), carry(bone->frames[1], rest));
        float8 place = carried;
        if (v < skin_vertices) {
            const uint node = v - bone->first_vertex + bone->first_node;
            place = (float8)(starts[node].xyz, 0.0f, ends[node].xyz, 0.0f);
            strays[v] = place - carried;
        }
        places[v] = place;
        const int8 within = (place < FARTHEST_PLACE) & (place > -FARTHEST_PLACE);
        tame &= within.lo & within.hi;
    }
    if (!(tame.x & tame.y & tame.z))
        atomic_or(counts + PAL_TOUCH_NOT_FINITE, 1U);
}

typedef struct bounds {
    float8 low, high;
} bounds;

static inline bounds join(bounds a, bounds b)
{
    const bounds both = {a.low < b.low ? a.low : b.low, a.high > b.high ? a.high : b.high};
    return both;
}

static inline bounds bounds_at(__global const float8 *vertices, uint v)
{
    const bounds point = {vertices[v], vertices[v]};
    return point;
}

INLINED bounds bounds_of_slot(__global const float8 *vertices, uint4 slot)
{
    return join(join(bounds_at(vertices, slot.x), bounds_at(vertices, slot.y)),
                bounds_at(vertices, slot.z));
}

INLINED bounds bounds_of_patch(__global const float8 *vertices, __global const uint4 *slots)
{
    bounds b = bounds_of_slot(vertices, slots[0]);
    for (uint k = 1; k < PAL_TOUCH_WIDTH; k++)
        b = join(b, bounds_of_slot(vertices, slots[k]));
    return b;
}

INLINED void put_bounds(__global float (*rows)[PAL_TOUCH_WIDTH], uint k, bounds b)
{
    rows[0][k] = b.low.s0, rows[1][k] = b.low.s1, rows[2][k] = b.low.s2;
    rows[3][k] = b.high.s0, rows[4][k] = b.high.s1, rows[5][k] = b.high.s2;
    rows[6][k] = b.low.s4, rows[7][k] = b.low.s5, rows[8][k] = b.low.s6;
    rows[9][k] = b.high.s4, rows[10][k] = b.high.s5, rows[11][k] = b.high.s6;
}

/* One element is one group. */
__kernel void fit_touch_proxies(range all, uint first, __global const pal_touch_bone *bones,
                                __global const uint4 *slots, __global const float8 *places,
                                __global const float8 *strays, __global pal_touch_proxies *patches,
                                __global pal_touch_proxies *groups)
{
    FOR_EACH (i, all) {
        const uint g = first + i, place = g % PAL_TOUCH_WIDTH;
        __global pal_touch_proxies *own = patches + g, *above = groups + g / PAL_TOUCH_WIDTH;
        bounds box = {(float8)INFINITY, (float8)-INFINITY}, stray = box;
        for (uint k = 0; k < PAL_TOUCH_WIDTH && own->surface[k] >= 0.0f; k++) {
            __global const uint4 *its = slots + PAL_TOUCH_WIDTH * (PAL_TOUCH_WIDTH * g + k);
            const bounds b = bounds_of_patch(places, its);
            put_bounds(own->boxes, k, b);
            box = join(box, b);
            if (own->bone[k] < 0.0f)
                continue;
            const bounds s = bounds_of_patch(strays, its);
            put_bounds(own->strays, k, s);
            stray = join(stray, s);
            own->shrink[k] = bones[(uint)own->bone[k]].shrink;
        }
        put_bounds(above->boxes, place, box);
        if (above->bone[place] >= 0.0f) {
            put_bounds(above->strays, place, stray);
            above->shrink[place] = own->shrink[0];
        }
    }
}
