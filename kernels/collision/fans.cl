/* Nine in ten of the pairs within a smooth mesh are neighbours, and one look at each vertex clears
 * them. If the triangles round it, seen along some direction, all face the same way and go round
 * once, then they meet only where they are joined; and their other features are no nearer than the
 * least height of a triangle. That is a clear fan. One element is one vertex of one instance. */
#include "collision/pool.h"

typedef struct spoke {
    vec3 from, to;
} spoke;

typedef struct fan {
    pal_pass pass;
    __global const pal_instance *instance;
    __global const float *vertices, *ends; /* of its mesh */
    __global const uint *rings;            /* of the vertex in lane 0 */
} fan;

/* In a pass that moves, the instance has no pose. */
INLINED spoke load_spoke(fan f, const uint *vertices, spoke hub)
{
    vec3 from = gather_vertices(f.vertices, vertices);
    if (f.pass.flags & PAL_PLACED)
        from = place(instance_frame(f.instance, 0), from);
    spoke s = {sub3(from, hub.from), sub3(from, hub.from)};
    if (f.pass.flags & PAL_MOVING)
        s.to = sub3(gather_vertices(f.ends, vertices), hub.to);
    return s;
}

/* The neighbour at a place in each lane's ring. */
INLINED spoke spoke_at(fan f, whole place, spoke hub)
{
    const whole_array places = {place};
    uint vertices[LANES];
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        vertices[k] = f.rings[PAL_RING * k + places.lane[k]];
    const spoke s = load_spoke(f, vertices, hub);
    return f.pass.until < 1.0f ? (spoke){s.from, blend3(s.from, s.to, f.pass.until)} : s;
}

INLINED vec3 middle_of_spoke(spoke s)
{
    return add3(s.from, s.to);
}

INLINED real longest_squared(spoke a, spoke b)
{
    const vec3 from = sub3(b.from, a.from), to = sub3(b.to, a.to);
    return greater(greater(dot3(b.from, b.from), dot3(b.to, b.to)),
                   greater(dot3(from, from), dot3(to, to)));
}

/* Twice the area seen along n is a parabola in time, and above the least of its control values. */
INLINED real least_area(spoke a, spoke b, vec3 n)
{
    const vec3 from = cross3(n, a.from), to = cross3(n, a.to);
    return lesser(lesser(dot3(from, b.from), dot3(to, b.to)),
                  0.5f * (dot3(from, b.to) + dot3(to, b.from)));
}

INLINED mask is_clear(fan f, spoke hub, whole length, bool moving)
{
    spoke a = spoke_at(f, (whole)0U, hub);
    const vec3 first = middle_of_spoke(a);
    const vec3 n =
        direction3(cross3(sub3(middle_of_spoke(spoke_at(f, length * 11U >> 5, hub)), first),
                          sub3(middle_of_spoke(spoke_at(f, length * 22U >> 5, hub)), first)));
    const real zero = 0.0f;
    const vec3 aside =
        pick3(magnitude(n.x) > magnitude(n.z), make3(-n.y, n.x, zero), make3(zero, -n.z, n.y));
    real area = INFINITY, longest = 0.0f;
    whole laps = 0U;
    for (uint k = 1; any_lane(k <= length); k++) {
        spoke b = spoke_at(f, (whole)k, hub);
        if (!moving)
            a.to = a.from, b.to = b.from;
        area = pick(k <= length, lesser(area, least_area(a, b, n)), area);
        longest = greater(longest, longest_squared(a, b));
        laps += bits_if((dot3(aside, a.from) <= 0.0f) & (dot3(aside, b.from) > 0.0f), 1);
        a = b;
    }
    const real reach = f.pass.distance + 0x1p-16f * root(longest) +
                       2.0f * f.pass.rounding * greater(largest3(hub.from), largest3(hub.to));
    return (laps == 1U) & (area > reach * root(longest) + 0x1p-100f) & (longest > 0x1p-100f);
}

/* `rings` has PAL_RING vertices for each, and `lengths` how many of those differ; 0 stands for a
 * vertex that triangles do not surround. Writes 1 to `clear`, or 0. If it `selects`, it may pass
 * over those where that holds 0. */
__kernel IN_LANES void check_fans(range all, pal_pass pass, uint which, uint first_vertex,
                                  __global const pal_instance *instances,
                                  __global const float *vertices, __global const float *ends,
                                  __global const uint *rings, __global const uint *lengths,
                                  __global uint *clear, uint selects)
{
    FOR_EACH (v, all) {
        if (selects && !any_lane(*(__global whole *)(clear + v) != 0U))
            continue;
        const fan f = {pass, instances + which, vertices + 3 * (size_t)first_vertex,
                       ends + 3 * (size_t)first_vertex, rings + PAL_RING * (size_t)v};
        uint own[LANES];
        for (uint k = 0; k < LANES; k++)
            own[k] = min(v + k, all.count - 1);
        const spoke hub = load_spoke(f, own, (spoke){zero3(), zero3()});
        const whole length = *(__global const whole *)(lengths + v);
        *(__global whole *)(clear + v) =
            bits_if(pass.flags & PAL_MOVING ? is_clear(f, hub, length, true)
                                            : is_clear(f, hub, length, false),
                    1);
    }
}
