/* Winding numbers from one ray and the mesh's rim.
 *
 * Hang a curtain from each open edge, down to infinity, and the mesh is closed. The winding number
 * of the whole is the signed count of its crossings with a ray that runs up, which never meets the
 * curtains. Taking their solid angles away leaves that of the mesh.
 *
 * Each of the two parts jumps where the ray passes an edge. Both ask side_of_edge(), which is
 * exact, so the jumps cancel.
 *
 * A stretch of the rim that the ray passes by may count as its chord. That is off by the solid
 * angle of the gap between the two, which has a bound.
 *
 * The file that includes this one chooses which way is up. It first defines the type upward_ray;
 * sighted(), which gives a vertex as seen_from() does, with the ray as its z axis; and
 * misses_stretch(), which tells whether the ray passes a stretch's box by, and the squared distance
 * to that box. Compiles as C too. */
#ifndef PAL_COLLISION_CURTAINS_H
#define PAL_COLLISION_CURTAINS_H

#include "collision/solid_angle.h"

/* What rounding takes from a b. */
static inline real product_error(real a, real b)
{
    const real a_high = bits_real(real_bits(a) & 0xfffff000U), a_low = a - a_high;
    const real b_high = bits_real(real_bits(b) & 0xfffff000U), b_low = b - b_high;
    return ((a_high * b_high - a * b) + a_high * b_low + a_low * b_high) + a_low * b_low;
}

/* Positive where the edge runs anticlockwise round the ray, and the opposite for its reverse. A
 * ray through the edge is moved aside. Zero only where the edge is parallel to the ray. */
static inline real side_of_edge(vec3 a, vec3 b)
{
    const real rough = a.x * b.y - a.y * b.x;
    if (!any_lane(rough == 0.0f))
        return rough;
    const real error = product_error(a.x, b.y) - product_error(a.y, b.x);
    const real aside = pick(a.y != b.y, b.y - a.y, a.x - b.x);
    return pick(rough != 0.0f, rough, pick(error != 0.0f, error, aside));
}

/* Twice the area between the edge and the ray, seen from above. It must keep its precision, or the
 * height of a hit on a steep triangle could be anywhere between those of the corners. */
static inline real area_of_edge(vec3 a, vec3 b)
{
    return magnitude((a.x * b.y - a.y * b.x) + (product_error(a.x, b.y) - product_error(a.y, b.x)));
}

typedef struct crossing {
    mask hit, leaving;
} crossing;

/* Of triangles that have been sighted. */
INLINED crossing cross_triangles(triangle f)
{
    const real u = side_of_edge(f.b, f.c), v = side_of_edge(f.c, f.a), w = side_of_edge(f.a, f.b);
    const real least = lesser(lesser(u, v), w), most = greater(greater(u, v), w);
    mask crossed = (least > 0.0f) | (most < 0.0f);
    if (!any_lane(crossed))
        return (crossing){crossed, crossed};
    const mask reaches_down = lesser(lesser(f.a.z, f.b.z), f.c.z) < 0.0f;
    if (any_lane(crossed & reaches_down)) {
        const real height = flush(area_of_edge(f.b, f.c) * f.a.z, 0x1p-100f) +
                            flush(area_of_edge(f.c, f.a) * f.b.z, 0x1p-100f) +
                            flush(area_of_edge(f.a, f.b) * f.c.z, 0x1p-100f);
        crossed &= (reaches_down == 0) | (height > 0.0f);
    }
    return (crossing){crossed, u > 0.0f};
}

/* The length less the height, without cancellation. */
static inline real rise_of(vec3 a)
{
    const real across = a.x * a.x + a.y * a.y, sum = root(across + a.z * a.z) + magnitude(a.z);
    return pick(a.z > 0.0f, divide(across, sum), sum);
}

typedef struct rim {
    GLOBAL const float *vertices;
    GLOBAL const uint *loops;
    GLOBAL const pal_stretch *stretches;
    uint count;
} rim;

static inline vec3 rim_vertex(rim r, uint place)
{
    return spread_point(r.vertices + 3 * (size_t)r.loops[place]);
}

/* The share of the winding number of the curtains from `first` to `last`, by `stride` vertices. */
INLINED real sum_curtains(rim r, uint first, uint last, uint stride, upward_ray up)
{
    vec3 a = sighted(rim_vertex(r, first), up);
    real a_rise = rise_of(a), sum = 0.0f;
    for (uint place = first + stride; place <= last; place += stride) {
        const vec3 b = sighted(rim_vertex(r, place), up);
        const real b_rise = rise_of(b), area = magnitude(a.x * b.y - a.y * b.x);
        sum += turns_of(pick(side_of_edge(a, b) < 0.0f, -area, area),
                        flush(a_rise * b_rise, 0x1p-100f) + (a.x * b.x + a.y * b.y));
        a = b;
        a_rise = b_rise;
    }
    return sum;
}

/* The curtains' share for a ray in each lane. A stretch counts as its chord where that is off by
 * less than `allowed`, and *bound gets the sum of those errors. */
static inline real sum_rim(rim r, upward_ray up, float allowed, real *bound)
{
    const float least = 0x1p-60f;
    real sum = 0.0f;
    *bound = 0.0f;
    for (GLOBAL const pal_stretch *s = r.stretches; s < r.stretches + r.count; s++) {
        real squared;
        const mask missed = misses_stretch(s, up, &squared);
        const float cover = PER_SPHERE * s->area;
        const mask far = missed & (cover < flush(allowed * squared, least));
        real share = 0.0f;
        if (r.loops[s->first] != r.loops[s->last] && any_lane(far))
            share = sum_curtains(r, s->first, s->last, s->last - s->first, up);
        if (any_lane(far == 0))
            share = pick(far, share, sum_curtains(r, s->first, s->last, 1, up));
        sum += share;
        *bound += pick(far, divide((real)cover, greater(squared, (real)least)) + least, (real)0.0f);
    }
    return sum;
}

/* Winding numbers from counts of crossings. The rim is taken ever more finely, until its error is
 * `margin` less than what the job allows, or is none. */
INLINED real take_curtains(real crossings, rim r, upward_ray up, pal_winding_job job,
                           float tolerance, float margin)
{
    real windings = crossings;
    mask unsure = crossings < INFINITY;
    for (int pass = 0; pass < 3 && any_lane(unsure); pass++) {
        const float allowed = pass == 0 ? 0x1p-4f : pass == 1 ? 0x1p-12f : 0.0f;
        real bound;
        const real sum = crossings - sum_rim(r, up, allowed * tolerance, &bound);
        windings = pick(unsure, sum, windings);
        unsure &= bound + margin > error_allowed(job, tolerance, sum);
    }
    return windings;
}

#endif
