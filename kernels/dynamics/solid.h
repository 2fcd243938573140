/* Contact with a rigid body that is the solid within a distance field. For LANES of 1.
 *
 * A field has no corners or edges to meet a soft face with, so each face is cut into patches a few
 * cells wide, and each patch makes contact at its deepest point. That point is followed from one
 * substep to the next, while it is active. */
#ifndef PAL_DYNAMICS_SOLID_H
#define PAL_DYNAMICS_SOLID_H

#include "dynamics/features.h"
#include "field/cell.h"

enum {
    PATCH_CELLS = 4,
    SIDE_BITS = 7,
    MOST_CUTS = 64,  /* of a face's edge */
    IN_PATCH = 3,    /* the feature of a patch; 0 to 2 are the face's corners, in patch 0 */
    FRESH_LOOKS = 3, /* for a deepest point that has not been followed */
    STRIDES = 4
};

/* No interpolated value changes faster than this, along any line. */
#define STEEPEST 1.75f

typedef struct solid {
    __global const pal_grid *grid; /* in metres; the values come after it */
    float per_metre;
} solid;

static inline solid make_solid(__global const float4 *rigid_points, uint field, float per_metre)
{
    const solid s = {(__global const pal_grid *)(rigid_points + field - FIELD_HEAD), per_metre};
    return s;
}

/* Past the grid, the body lies behind the plane through the grid's nearest point. */
static inline sample sample_solid(solid s, vec3 point)
{
    const pal_grid grid = *s.grid;
    const vec3 p = scale3(point, divide(1.0f, s.per_metre));
    const vec3 edge =
        nearest_in_box(p, grid_point(grid, 0, 0, 0),
                       grid_point(grid, grid.shape[0] - 1, grid.shape[1] - 1, grid.shape[2] - 1));
    __global const float *values = (__global const float *)s.grid + 4 * FIELD_HEAD;
    sample there = interpolate(cell_at(grid, 0, values, edge), grid.spacing);
    const vec3 past = flush3(scale3(sub3(p, edge), s.per_metre), 0x1p-40f);
    there.value = flush(there.value * s.per_metre, 0x1p-40f);
    there.gradient = flush3(there.gradient, 0x1p-30f);
    if (largest3(past) > 0.0f) {
        there.gradient = along3(past, there.gradient, there.value);
        there.value = root(there.value * there.value + dot3(past, past));
    }
    there.gradient = largest3(there.gradient) > 0.0f ? direction3(there.gradient) : unit_weight(2);
    return there;
}

static inline float longest_edge(corners t)
{
    const vec3 a = sub3(t.b, t.a), b = sub3(t.c, t.b), c = sub3(t.a, t.c);
    return root(greatest_of(make3(dot3(a, a), dot3(b, b), dot3(c, c))));
}

/* A face whose edges are cut in n has n rows of patches. Row i has 2 (n - i) - 1, of which the odd
 * ones point the other way. No patch is number 0. */
static inline uint patch_number(uint n, uint i, uint j)
{
    return (n << SIDE_BITS | i) << SIDE_BITS | j;
}

/* The weights of the face's corners at each corner of the patch. */
static inline corners patch_weights(uint patch)
{
    const uint side = (1U << SIDE_BITS) - 1, turned = patch & 1U;
    const uint n = patch >> 2 * SIDE_BITS, i = patch >> SIDE_BITS & side, j = (patch & side) / 2;
    const float share = divide(1.0f, (float)n);
    return make_corners(scale3(make3(n - i - j - 1, i + 1, j), share),
                        scale3(make3(n - i - j - 1, i, j + 1), share),
                        scale3(make3(n - i - j - 2 * turned, i + turned, j + turned), share));
}

static inline corners patch_corners(corners soft, corners weights)
{
    return make_corners(blend(soft, weights.a), blend(soft, weights.b), blend(soft, weights.c));
}

static inline vec3 middle_of(corners t)
{
    return scale3(add3(add3(t.a, t.b), t.c), 0x1.555556p-2f);
}

typedef struct deepest {
    sample there;
    vec3 weight; /* of the face's corners */
} deepest;

/* Goes downhill from `weight` within the patch, in ever shorter strides. Gains that are within
 * rounding are not taken, so that the point stays put where the patch lies flat. */
static inline deepest descend_patch(solid s, corners soft, uint patch, vec3 start, float rounding)
{
    vec3 weight = start;
    sample best = sample_solid(s, blend(soft, weight));
    if (patch) {
        const corners weights = patch_weights(patch), t = patch_corners(soft, weights);
        const vec3 normal = direction3(cross3(sub3(t.b, t.a), sub3(t.c, t.a)));
        float stride = 0.5f * longest_edge(t);
        for (uint k = 0; k < STRIDES; k++, stride *= 0.25f) {
            const vec3 uphill = direction3(
                flush3(along3(best.gradient, normal, -dot3(best.gradient, normal)), 0x1p-20f));
            const closest c =
                point_to_triangle(along3(blend(soft, weight), uphill, -stride), t.a, t.b, t.c);
            const vec3 tried =
                flush3(blend(weights, make3(greater(1.0f - c.s - c.t, 0.0f), c.s, c.t)), 0x1p-30f);
            const sample there = sample_solid(s, blend(soft, tried));
            weight = pick3(there.value < best.value - rounding, tried, weight);
            best.gradient =
                pick3(there.value < best.value - rounding, there.gradient, best.gradient);
            best.value = pick(there.value < best.value - rounding, there.value, best.value);
        }
    }
    const deepest found = {best, weight};
    return found;
}

/* Looks for a feature's point from the start. */
static inline deepest find_deepest(solid s, corners soft, uint patch, uint feature, float rounding)
{
    deepest found = {{0.0f, zero3()},
                     patch ? middle_of(patch_weights(patch)) : unit_weight(feature)};
    for (uint look = 0; look < (patch ? FRESH_LOOKS : 1); look++)
        found = descend_patch(s, soft, patch, found.weight, rounding);
    return found;
}

/* From the frame of a posed body to its own axes, about its centre. */
static inline corners corners_within(placement p, corners t)
{
    return make_corners(blend(p.rotation, sub3(t.a, p.centre)),
                        blend(p.rotation, sub3(t.b, p.centre)),
                        blend(p.rotation, sub3(t.c, p.centre)));
}

#endif
