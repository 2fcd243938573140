/* Keeping the tracks of vertices, LANES at a time. scene_layout.h describes them. */
#ifndef PAL_DYNAMICS_TRACKS_H
#define PAL_DYNAMICS_TRACKS_H

#include "dynamics/scene_layout.h"
#include "dynamics/vertex.h"

/* The float4 of a slot in one of the fields of a track_slice or a state_slice. */
#define QUAD(slices, field, v) ((__global float4 *)ROW(slices, field, v))

static inline quad load_quads(__global const float4 *quads)
{
#define NEXT_QUAD(k) quads[k]
    return QUAD_FROM_LANES(NEXT_QUAD);
}

static inline void store_with(__global float4 *quads, vec3 a, real fourth)
{
    store_quads(quads, a.x, a.y, a.z, fourth);
}

/* Never less than the true length. */
static inline real way_of(vec3 a)
{
    return flush(root(dot3(a, a) + 0x1p-100f), 0x1p-45f) * (1.0f + 0x1p-20f);
}

/* Rounds up, so that no slow motion is lost. */
static inline real wind_odometer(real odometer, real way)
{
    return pick(way > 0.0f, (odometer + way) * (1.0f + 0x1p-22f), odometer);
}

static inline vec3 drifted_after(__global const scene_state *scene, uint substeps)
{
    return along3(spread_point(scene->drifted), spread_point(scene->drift), (real)(float)substeps);
}

/* A ball has room for what contact may add, which is the body's thickness. */
static inline mask leaves_ball(quad ball, vec3 point, vec3 drifted, real extra)
{
    return way_of(sub3(sub3(point, drifted), first_three(ball))) + extra > ball.d;
}

static inline void note_trouble(__global scene_state *scene, uint trouble, uint couple)
{
    atomic_max(&scene->trouble, trouble << TROUBLE_SHIFT | (couple & ((1U << TROUBLE_SHIFT) - 1)));
}

/* `miss` is how far a point has ended from where its pairs were measured. */
static inline void check_miss(__global scene_state *scene, real miss, float thickness)
{
    if (!any_lane(miss > thickness))
        return;
    const lane_array misses = {divide(miss, (real)thickness)};
    for (uint k = 0; k < LANES; k++)
        if (misses.lane[k] > 1.0f)
            atomic_max(&scene->excess, as_uint(misses.lane[k]));
    note_trouble(scene, TROUBLE_TOO_FAST, NOTHING);
}

static inline void note_way(__global scene_state *scene, real way)
{
    if (!any_lane(way > scene->pace))
        return;
    const lane_array ways = {way};
    float most = 0.0f;
    for (uint k = 0; k < LANES; k++)
        most = ways.lane[k] > most ? ways.lane[k] : most;
    atomic_max(&scene->surge, as_uint(most));
}

/* With the substep under way. */
static inline float clock_of(__global const scene_state *scene)
{
    return (scene->clock + (scene->surge ? as_float(scene->surge) : scene->pace)) *
           (1.0f + 0x1p-22f);
}

/* Moves the vertices' tracks on to explicit substep i, which starts at `now`. */
static inline void advance_tracks(__global track_slice *tracks, uint v, vec3 now, vec3 move,
                                  __global scene_state *scene, uint i, float thickness)
{
    const quad from = load_quads(QUAD(tracks, from, v)), to = load_quads(QUAD(tracks, to, v));
    const vec3 ahead = add3(now, move);
    const real miss = way_of(sub3(now, first_three(to)));
    const real way = miss + way_of(sub3(sub3(ahead, now), spread_point(scene->drift)));
    store_points(QUAD(tracks, past, v), first_three(from));
    store_with(QUAD(tracks, from, v), now, from.d);
    store_with(QUAD(tracks, to, v), ahead, wind_odometer(to.d, way));
    store_points(QUAD(tracks, move, v), move);
    note_way(scene, way);
    check_miss(scene, miss * from.d, thickness);
    if (any_lane(leaves_ball(load_quads(QUAD(tracks, ball, v)), ahead, drifted_after(scene, i + 1),
                             (real)thickness)))
        atomic_or(&scene->strayed, 1U);
}

#endif
