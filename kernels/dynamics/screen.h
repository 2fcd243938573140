/* The planes that let pairs sleep: see `screen` in contact_layout.h. For LANES of 1. */
#ifndef PAL_DYNAMICS_SCREEN_H
#define PAL_DYNAMICS_SCREEN_H

#include "dynamics/reading.h"

/* `back` is from the moment to `to`. */
INLINED float height_over(uint4 track, float4 plane, __global const track_slice *tracks, uint back)
{
    __global const float4 *points = (__global const float4 *)tracks;
    const float4 a = points[(track.x & ~SCREENS_EDGES) - back], b = points[track.y - back],
                 c = points[track.z - back], d = points[track.w - back];
    const float4 h = (float4)(a.x, b.x, c.x, d.x) * plane.x +
                     (float4)(a.y, b.y, c.y, d.y) * plane.y +
                     (float4)(a.z, b.z, c.z, d.z) * plane.z;
    const bool edges = track.x & SCREENS_EDGES;
    return lesser(h.x, edges ? h.y : h.x) - greater(greater(h.z, h.w), edges ? h.z : h.y);
}

/* How far the features may close before the screen fails; below 0 if it has. */
INLINED float room_at(__global const screen *plane, __global const track_slice *tracks,
                      bool implicit)
{
    const uint4 track = *(__global const uint4 *)plane->track;
    const float4 numbers = *(__global const float4 *)plane->normal;
    if (track.x == 0)
        return numbers.w == 0.0f ? FLT_MAX : -1.0f;
    const float height = height_over(track, numbers, tracks, 0);
    return (implicit ? lesser(height, height_over(track, numbers, tracks, TO - FROM)) : height) -
           numbers.w;
}

/* Contact may move each side by its own thickness from where it was screened. */
INLINED void set_screen(__global screen *plane, scope s, const reading *r)
{
    const float needed =
        ACTIVE_WITHIN * s.pair->kept + s.couple->thickness + 16.0f * s.couple->touching;
    if (!(s.couple->has_screens && r->height > needed)) {
        plane->floor = FLT_MAX;
        return;
    }
    uint4 track = s.slots / SLICE * (uint)(sizeof(track_slice) / 16) + s.slots % SLICE + TO;
    track.x |= s.pair->feature >= FIRST_EDGES ? SCREENS_EDGES : 0;
    float4 numbers = (float4)(r->normal.x, r->normal.y, r->normal.z, 0.0f);
    numbers.w = needed + (height_over(track, numbers, s.tracks, 0) - r->ahead);
    *(__global uint4 *)plane->track = track;
    *(__global float4 *)plane->normal = numbers;
}

#endif
