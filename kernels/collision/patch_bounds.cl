/* How far the finest surface of a subdivided mesh strays from its coarser triangles. */
#include "collision/patches.h"
#include "runtime/spacing.h"

#define INFLATION 1.001f /* for the rounding of the bounds themselves */
#define FINER 4.0f       /* the most that a step grows, as measured on a child */

typedef struct deviation {
    real along;
    vec3 across;
} deviation;

/* The squares of the greatest so far. */
typedef struct extremes {
    parts size, slope;
} extremes;

INLINED deviation split(vec3 d, vec3 normal)
{
    const real along = dot3(d, normal);
    const deviation parted = {along, along3(d, normal, -along)};
    return parted;
}

/* a + s b */
INLINED deviation mixed(deviation a, deviation b, float s)
{
    const deviation sum = {a.along + s * b.along, along3(a.across, b.across, (real)s)};
    return sum;
}

INLINED parts take_in(parts most, deviation d)
{
    const parts both = {greater(most.along, d.along * d.along),
                        greater(most.across, dot3(d.across, d.across))};
    return both;
}

/* Of the surface through the nine vertices. Each of its triangles has a steepest step that runs
 * along one of the patch's edges. Those steps come in halves, and in quarters. */
INLINED extremes measure(const vec3 *v, vec3 normal, extremes most)
{
    const vec3 b = sub3(v[1], v[0]), c = sub3(v[2], v[0]), bc = add3(b, c);
    const deviation m = split(along3(sub3(v[3], v[0]), bc, (real)-0.5f), normal);
    const deviation p = split(along3(sub3(v[4], v[0]), b, (real)-0.5f), normal);
    const deviation q = split(along3(sub3(v[5], v[0]), c, (real)-0.5f), normal);
    const deviation r = split(along3(sub3(v[6], v[0]), bc, (real)-0.25f), normal);
    const deviation s =
        split(along3(sub3(v[7], v[0]), along3(bc, b, (real)2.0f), (real)-0.25f), normal);
    const deviation t =
        split(along3(sub3(v[8], v[0]), along3(bc, c, (real)2.0f), (real)-0.25f), normal);
    const parts none = {(real)0.0f, (real)0.0f};
    const parts sides = take_in(take_in(none, p), q), inner = take_in(take_in(none, s), t);
    const parts size = take_in(take_in(most.size, m), r);
    const parts halves = take_in(take_in(sides, mixed(m, p, -1.0f)), mixed(m, q, -1.0f));
    const deviation rp = mixed(r, p, -0.5f), rq = mixed(r, q, -0.5f);
    const deviation sp = mixed(s, p, -0.5f), tq = mixed(t, q, -0.5f);
    const deviation steps[12] = {rp,
                                 rq,
                                 sp,
                                 tq,
                                 mixed(rp, m, -0.5f),
                                 mixed(rq, m, -0.5f),
                                 mixed(sp, m, -0.5f),
                                 mixed(tq, m, -0.5f),
                                 mixed(r, p, -1.0f),
                                 mixed(r, q, -1.0f),
                                 mixed(s, m, -1.0f),
                                 mixed(t, m, -1.0f)};
    parts quarters = inner;
#pragma unroll
    for (int k = 0; k < 12; k++)
        quarters = take_in(quarters, steps[k]);
    const extremes found = {
        {greater(size.along, greater(sides.along, inner.along)),
         greater(size.across, greater(sides.across, inner.across))},
        {greater(most.slope.along, greater(4.0f * halves.along, 16.0f * quarters.along)),
         greater(most.slope.across, greater(4.0f * halves.across, 16.0f * quarters.across))}};
    return found;
}

/* The most that the children add, in the parts of this normal. */
INLINED quad from_children(__global const float4 *patches, pal_tier tier, const uint *own,
                           vec3 normal)
{
    quad most = {(real)0.0f, (real)0.0f, (real)0.0f, (real)0.0f};
    for (uint child = 0; child < PAL_WIDTH; child++) {
        uint numbers[LANES];
#pragma unroll
        for (uint k = 0; k < LANES; k++)
            numbers[k] = tier.first_below + PAL_WIDTH * own[k] + child;
        const real cosine =
            dot3(normal, first_three(gather_row(patches, numbers, PAL_PATCH_NORMAL)));
        const real sine = safe_root(1.0f + 0x1p-19f - cosine * cosine);
        const quad its = gather_row(patches, numbers, PAL_PATCH_BOUNDS);
        most = (quad){greater(most.a, its.a + sine * its.b), greater(most.b, its.b + sine * its.a),
                      greater(most.c, its.c + sine * its.d), greater(most.d, its.d + sine * its.c)};
    }
    return most;
}

INLINED void scatter_row(__global float4 *first_row, const uint *numbers, vec3 first, real last)
{
#define STORE_IN_PATCH(k, value) first_row[PAL_PATCH_ROWS * (size_t)numbers[k]] = value
    TO_LANES(STORE_IN_PATCH, first.x, first.y, first.z, last);
}

/* One element is a patch of one tier, which it writes. The tier below has been written. */
__kernel IN_LANES void bound_patches(range all, pal_tier tier, __global const uint *corners,
                                     __global const float *vertices, __global const float *ends,
                                     __global float4 *patches)
{
    FOR_EACH (first, all) {
        uint own[LANES], numbers[PAL_PATCH_VERTICES][LANES];
#pragma unroll
        for (uint k = 0; k < LANES; k++) {
            own[k] = min(first + k, all.count - 1);
#pragma unroll
            for (int i = 0; i < PAL_PATCH_VERTICES; i++)
                numbers[i][k] = tier.first_vertex +
                                corners[3 * ((size_t)own[k] << tier.bisections) + tier.places[i]];
        }
        __global float4 *rows = patches + PAL_PATCH_ROWS * (size_t)tier.first;
        const parts none = {(real)0.0f, (real)0.0f};
        extremes most = {none, none};
        vec3 normal = zero3();
#pragma unroll 1
        for (uint when = 0; when <= tier.moves; when++) {
            vec3 v[PAL_PATCH_VERTICES];
#pragma unroll
            for (int i = 0; i < PAL_PATCH_VERTICES; i++)
                v[i] = gather_vertices(when ? ends : vertices, numbers[i]);
            if (!when)
                normal = flush3(direction3(cross3(sub3(v[1], v[0]), sub3(v[2], v[0]))), 0x1p-24f);
            most = measure(v, normal, most);
#pragma unroll
            for (int i = 0; i < 3; i++)
                scatter_row(rows + (when ? PAL_PATCH_TO : PAL_PATCH_FROM) + i, own, v[i],
                            (real)0.0f);
        }
#pragma unroll
        for (uint k = 0; k < LANES; k++)
            ((__global uint4 *)rows)[PAL_PATCH_ROWS * (size_t)own[k] + PAL_PATCH_CORNERS] =
                (uint4)(numbers[0][k], numbers[1][k], numbers[2][k], numbers[2][k]);
        quad below = {(real)0.0f, (real)0.0f, (real)0.0f, (real)0.0f};
        if (tier.first_below != PAL_NO_PATCH)
            below = from_children(patches, tier, own, normal);
        scatter_row(rows + PAL_PATCH_NORMAL, own, normal, (real)(float)(2U << tier.bisections / 2));
        scatter_row(rows + PAL_PATCH_BOUNDS, own,
                    scale3(make3(safe_root(most.size.along) + below.a,
                                 safe_root(most.size.across) + below.b,
                                 safe_root(most.slope.along) + FINER * below.c),
                           (real)INFLATION),
                    INFLATION * (safe_root(most.slope.across) + FINER * below.d));
    }
}

INLINED real stray_of(vec3 middle, vec3 a, vec3 b)
{
    const vec3 sum = add3(sub3(a, middle), sub3(b, middle));
    return 0.5f * safe_root(dot3(sum, sum));
}

/* How far the corners of a triangle's patches are from where its own put them, with their rounding.
 * It has been bisected twice at least. */
INLINED real stray_of_corners(__global const float *vertices, __global const uint *corners,
                              const pal_tier *tier)
{
#define VERTEX(i) spread_point(vertices + 3 * (size_t)corners[tier->places[i]])
    const vec3 a = VERTEX(0), b = VERTEX(1), c = VERTEX(2);
    const real first = stray_of(VERTEX(3), b, c);
    const real both = greater(first, greater(stray_of(VERTEX(4), a, b), stray_of(VERTEX(5), c, a)));
    const uint left = tier->bisections % 3;
    return (left == 2   ? both
            : left == 1 ? first
                        : (real)0.0f) +
           0x1p-19f * greater(largest3(sub3(b, a)), largest3(sub3(c, a)));
}

INLINED real size_of_patch(__global const float4 *patches, uint number)
{
    const float4 its = patches[PAL_PATCH_ROWS * (size_t)number + PAL_PATCH_BOUNDS];
    return safe_root((real)(its.x * its.x + its.y * its.y));
}

/* One element is a triangle of a level, which is one, two or four patches of the tier below. Writes
 * its bound, in the caller's order. */
__kernel void bound_level(range all, pal_tier tier, __global const uint *corners,
                          __global const uint *names, __global const float *vertices,
                          __global const float *ends, __global const float4 *patches,
                          __global float *bounds, uint offset, uint stride)
{
    const pal_spacing at = {offset, stride};
    const uint count = 1U << tier.bisections % 3;
    FOR_EACH (i, all) {
        const size_t slot = (size_t)i << tier.bisections;
        real own = 0.0f, below = 0.0f;
        if (tier.bisections)
            own = greater(stray_of_corners(vertices, corners + 3 * slot, &tier),
                          stray_of_corners(ends, corners + 3 * slot, &tier));
        if (tier.first_below != PAL_NO_PATCH) {
#pragma unroll
            for (uint k = 0; k < 4; k++)
                below = greater(below,
                                size_of_patch(patches, tier.first_below + count * i + k % count));
        }
        bounds[place_of(at, names[slot] >> tier.bisections)] =
            first_lane(INFLATION * (own + below));
    }
}
