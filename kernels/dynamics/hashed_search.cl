/* Dropping the soft faces that are far from a rigid body, by the soft body's spherical hash. That
 * holds its anchored surface, in its own frame. For LANES of 1. */
#include "common/launch.h"

#include "collision/bin_steps.h"
#include "dynamics/features.h"
#include "dynamics/hashed_layout.h"

/* One element for each of a body's slots. */
__kernel void pack_anchors(range all, uint first_slot, __global const vertex_slice *vertices,
                           __global float *packed)
{
    FOR_EACH (i, all) {
        const uint v = first_slot + i;
        store_point(packed + 3 * (size_t)i,
                    add3(LOAD3(vertices, rest, v), LOAD3(vertices, anchor, v)));
    }
}

static inline vec3 rigid_to_local(const bins *b, const rigid_reach *reach, vec3 p)
{
    const vec3 d = sub3(p, spread_private(reach->offset));
    const vec3 xy =
        along3(scale3(spread_private(reach->turn), d.x), spread_private(reach->turn + 3), d.y);
    return to_local(&b->frame, along3(xy, spread_private(reach->turn + 6), d.z));
}

/* One element for each rigid face: marks the bins that it reaches within the bounding sphere. */
__kernel void mark_rigid_faces(range all, hashed_search search, __global uint *words,
                               __global const float4 *rigid_points,
                               __global const face *rigid_faces)
{
    const bins b = open_bins(search.bins, words);
    const rigid_reach reach = search.reach;
    FOR_EACH (i, all) {
        const float radius = bounding_radius(&b);
        const vec3 corner = spread3(radius, radius, radius), pad = local_pad(&b, reach.within);
        const corners r =
            rigid_corners(rigid_points, rigid_faces + reach.first_face + i, reach.per_metre);
        const triangle u = {rigid_to_local(&b, &reach, r.a), rigid_to_local(&b, &reach, r.b),
                            rigid_to_local(&b, &reach, r.c)};
        const vec3 low = sub3(lowest_corner(u), pad), high = add3(highest_corner(u), pad);
        if (length3(gap_to(low, high)) > radius)
            continue;
        const pal_bin_span s =
            span_of_box(greater3(low, sub3(zero3(), corner)), lesser3(high, corner), b.frame.rows);
        for (uint row = s.row; row < s.row + s.rows; row++)
            for (uint column = s.column; column < s.column + s.columns; column++)
                atomic_max(&b.states[number_at(row, column, b.frame.rows)].round, b.frame.round);
    }
}

/* One element for each bin: empties the boxes of its faces, unless they may cover a mark. */
__kernel void drop_far_faces(range all, hashed_search search, __global uint *words,
                             __global float4 *boxes)
{
    const bins b = open_bins(search.bins, words);
    FOR_EACH (i, all) {
        uint turn = 0;
        const bool reach = reaches_mark(&b, i, &turn);
        for (uint t = reach ? 0 : b.bins[i].first; t; t = b.next[t - 1])
            boxes[2 * (size_t)(t - 1)] = (float4)INFINITY;
        if (reach && turn)
            atomic_add(&b.tally->widened, b.bins[i].count);
    }
}
