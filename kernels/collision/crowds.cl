/* Where many triangles or points share a cell of the curve, as when an outlier stretches their box,
 * each run of equal keys gets a curve through its own box. One element is one slot, which has
 * `corner_count` corners: 3 or 1. */
#include "collision/curve.h"

/* Flags the last slot of each run, so that a scan numbers the runs. */
__kernel void mark_runs(range all, __global const uint *keys, __global uint *runs)
{
    FOR_EACH (slot, all)
        runs[slot] = slot + 1 == all.count || keys[slot] != keys[slot + 1];
}

/* A uint that is in the same order as the float, for atomics. */
static inline uint to_ordered(float a)
{
    return as_int(a) < 0 ? ~as_uint(a) : as_uint(a) | 0x80000000U;
}

static inline float from_ordered(uint a)
{
    return as_float(as_int(a) < 0 ? a & 0x7fffffffU : ~a);
}

static inline vec3 load_ordered(__global const uint *from)
{
    return make3(from_ordered(from[0]), from_ordered(from[1]), from_ordered(from[2]));
}

static inline vec3 middle_of_slot(__global const float *vertices, __global const uint *corners,
                                  uint corner_count, uint slot)
{
    if (corner_count == 1)
        return spread_point(vertices + 3 * (size_t)corners[slot]);
    return middle_of(gather_triangles(vertices, corners, &slot));
}

/* Each run's box is of the middles in it: its min, and then its max negated. A work-item joins its
 * own slots of a run first, since cores wait on each other's atomics. */
__kernel void bound_runs(range all, uint corner_count, __global const float *vertices,
                         __global const uint *corners, __global const uint *runs,
                         __global uint *boxes)
{
    const vec3 none = spread3(INFINITY, INFINITY, INFINITY);
    vec3 low = none, negated = none;
    FOR_EACH (slot, all) {
        const vec3 p = middle_of_slot(vertices, corners, corner_count, slot);
        low = lesser3(low, p);
        negated = lesser3(negated, scale3(p, -1.0f));
        const uint next = slot + get_local_size(0);
        if (next < end_of_group(all) && runs[next] == runs[slot])
            continue;
        const float sides[6] = {low.x, low.y, low.z, negated.x, negated.y, negated.z};
        for (int k = 0; k < 6; k++)
            atomic_min(boxes + 6 * (size_t)runs[slot] + k, to_ordered(sides[k]));
        low = negated = none;
    }
}

/* Writes each slot's cell in the box of its run. */
__kernel void key_runs(range all, uint levels, uint corner_count, __global const float *vertices,
                       __global const uint *corners, __global const uint *runs,
                       __global const uint *boxes, __global uint *cells)
{
    uint run = UINT_MAX;
    curve c = {zero3(), 0.0f, 0.0f};
    FOR_EACH (slot, all) {
        if (runs[slot] != run) {
            run = runs[slot];
            __global const uint *box = boxes + 6 * (size_t)run;
            c = curve_through(load_ordered(box), scale3(load_ordered(box + 3), -1.0f), levels);
        }
        cells[slot] = cell_at(c, middle_of_slot(vertices, corners, corner_count, slot));
    }
}
