/* Dropping the soft faces that are far from a rigid body, by the soft body's spherical hash. That
 * holds its surface at the centres of its balls, in its own frame. For LANES of 1. */
#include "common/launch.h"

#include "collision/bin_steps.h"
#include "dynamics/anchored.h"
#include "dynamics/hashed_layout.h"

/* One element for each of a body's slots. */
__kernel void pack_anchors(range all, uint first_slot, __global const track_slice *tracks,
                           __global float *packed)
{
    FOR_EACH (i, all)
        store_point(packed + 3 * (size_t)i, load_points(QUAD(tracks, ball, first_slot + i)));
}

/* One element for each rigid face: marks the bins that it reaches within the bounding sphere. */
__kernel void mark_rigid_faces(range all, hashed_search search, __global uint *words,
                               __global const float4 *rigid_points, __global const face *faces,
                               __global const body_search *bodies,
                               __global const track_slice *tracks)
{
    const bins b = open_bins(search.bins, words);
    const rigid_reach reach = search.reach;
    FOR_EACH (i, all) {
        __global const face *f = faces + reach.first_face + i;
        const anchored a = anchor_face(f, bodies + f->body, tracks, rigid_points);
        const corners r = shifted(a.at, spread_private(reach.apart));
        const float radius = bounding_radius(&b);
        const vec3 corner = spread3(radius, radius, radius),
                   pad = local_pad(&b, reach.within + 1.01f * a.radius.x);
        const triangle u = {to_local(&b.frame, r.a), to_local(&b.frame, r.b),
                            to_local(&b.frame, r.c)};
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

/* One element for each bin: has its faces shun those rigid bodies, unless they may cover a mark. */
__kernel void drop_far_faces(range all, hashed_search search, __global uint *words,
                             __global uint *shuns)
{
    const bins b = open_bins(search.bins, words);
    FOR_EACH (i, all) {
        uint turn = 0;
        const bool reach = reaches_mark(&b, i, &turn);
        for (uint t = reach ? 0 : b.bins[i].first; t; t = b.next[t - 1])
            shuns[search.reach.first_face + t - 1] = GROUP_HASHED;
        if (reach && turn)
            atomic_add(&b.tally->widened, b.bins[i].count);
    }
}
