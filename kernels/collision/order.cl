/* Keys that put a query's points in order, so that neighbours follow one another. */
#include "collision/curve.h"
#include "runtime/spacing.h"

#define SAMPLES 32

typedef struct cube {
    float3 middle;
    float side;
} cube;

static inline cube cube_around(float3 low, float3 high)
{
    const float3 size = high - low;
    const cube c = {0.5f * (low + high), GREATER(GREATER(size.x, size.y), size.z)};
    return c;
}

#define FOLD_ROWS(join, rows)                                                                      \
    (float3)(FOLD_8(join, load_row(rows[0])), FOLD_8(join, load_row(rows[1])),                     \
             FOLD_8(join, load_row(rows[2])))

/* Where the order must be finest: around the mesh, or around most of the points if that is less. */
static inline cube find_focus(__global const pal_node *top, __global const float *points,
                              pal_spacing point_at, uint count)
{
    float3 low = INFINITY, high = -INFINITY;
    for (uint k = 0; k < SAMPLES; k++) {
        const float3 p = vload3(0, points + place_of(point_at, mul_hi(k * 0x9e3779b1U, count)));
        low = LESSER(low, p);
        high = GREATER(high, p);
    }
    const cube sampled = cube_around(low, high);
    const cube mesh = cube_around(FOLD_ROWS(LESSER, top->min), FOLD_ROWS(GREATER, top->max));
    return sampled.side > 0.0f && sampled.side < mesh.side ? sampled : mesh;
}

/* Leaves the cube from -1 to 1 as it is, and draws the rest of space into that from -1.5 to 1.5. */
static inline vec3 draw_in(vec3 p)
{
    const real farthest = greater(greater(magnitude(p.x), magnitude(p.y)), magnitude(p.z));
    const real shrink = divide((real)1.0f, greater(farthest, (real)1.0f));
    return scale3(p, shrink * (1.5f - 0.5f * shrink));
}

/* One element for each point: writes its number, and its place on a curve through all of space. */
__kernel IN_LANES void key_points(range all, __global const pal_node *top,
                                  __global const float *points, pal_spacing point_at,
                                  __global uint *keys, __global uint *order)
{
    if (all.count == 0)
        return;
    const cube focus = find_focus(top, points, point_at, all.count);
    const vec3 middle = spread3(focus.middle.x, focus.middle.y, focus.middle.z);
    const real scale = divide((real)2.0f, (real)GREATER(focus.side, 0x1p-60f));
    const curve c =
        curve_through(spread3(-1.5f, -1.5f, -1.5f), spread3(1.5f, 1.5f, 1.5f), PAL_POINT_LEVELS);
    FOR_EACH (i, all) {
#define QUERY_POINT(k)                                                                             \
    (float4)(vload3(0, points + place_of(point_at, min(i + (k), all.count - 1))), 0.0f)
        const vec3 p = draw_in(scale3(sub3(FROM_LANES(QUERY_POINT), middle), scale));
        *(__global whole *)(keys + i) = place_on_curve(cell_at(c, p), PAL_POINT_LEVELS);
        *(__global whole *)(order + i) = i + LANE_NUMBERS;
    }
}
