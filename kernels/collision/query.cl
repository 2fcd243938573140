/* Batches of queries on the caller's arrays. One element is one query. */
#include "collision/packet.h"
#include "collision/ray.h"
#include "runtime/spacing.h"

/* PoCL's own prefetch() does nothing. */
#if defined(__x86_64__) || defined(__aarch64__)
#define CAN_FETCH_EARLY true
#define fetch_early __builtin_prefetch
#else
#define CAN_FETCH_EARLY false
#define fetch_early(place) prefetch(place, 1)
#endif

/* A work-item's last step. A constant count of turns would be unrolled, and show nothing. */
static inline void note_if_cut_short(range all, __global uint *cut_short)
{
    if (!has_turns_left(all.work + 2))
        atomic_or(cut_short, 1);
}

/* On the triangle that was found, if there is one. */
static inline float3 closest_place(tree t, float3 p, best found)
{
    vec3 place = spread3(p.x, p.y, p.z);
    if (found.name != NO_TRIANGLE) {
        const triangle f = spread_slot(t, found.slot);
        const closest c = point_to_triangle(place, f.a, f.b, f.c);
        place = add3(f.a, along3(scale3(sub3(f.b, f.a), c.s), sub3(f.c, f.a), c.t));
    }
    place = flush3(place, 0x1p-100f);
    return (float3)(first_lane(place.x), first_lane(place.y), first_lane(place.z));
}

/* If `ordered`, takes the points in that order. They then lie far apart in memory, so a turn reads
 * all of its points together, writes all of its answers together, and asks for the next turn's. */
__kernel IN_LANES void find_closest(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                    __global const uint *corners, __global const uint *names,
                                    __global const float *vertices, __global const float *points,
                                    pal_spacing point_at, __global float *distances,
                                    pal_spacing distance_at, __global uint *triangles,
                                    pal_spacing triangle_at, __global float *places,
                                    pal_spacing place_at, uint ordered, __global const uint *order,
                                    __global uint *cut_short, uint oriented,
                                    __global const pal_oriented_node *boxes)
{
    const tree t = {shape, nodes, corners, names, vertices};
    best nearby = none_yet(FLT_MAX);
    FOR_EACH (first, all) {
        const uint count = min((uint)LANES, all.count - first);
        uint items[LANES];
        float3 p[LANES];
        best found[LANES];
        for (uint k = 0; k < count; k++) {
            items[k] = ordered ? order[first + k] : first + k;
            p[k] = vload3(0, points + place_of(point_at, items[k]));
        }
        const uint next = first + LANES * (uint)get_local_size(0);
        for (uint k = next; CAN_FETCH_EARLY && ordered && k < min(next + LANES, all.count); k++) {
            fetch_early(points + place_of(point_at, order[k]));
            fetch_early(distances + place_of(distance_at, order[k]));
            fetch_early(triangles + place_of(triangle_at, order[k]));
        }
#define POINT_OF_TURN(k) (float4)(p[min((uint)(k), count - 1)], 0.0f)
        find_nearest_in_lanes(t, oriented ? boxes : 0, FROM_LANES(POINT_OF_TURN), count, nearby,
                              found);
        nearby = found[count - 1];
        for (uint k = 0; k < count; k++) {
            const float squared =
                found[k].name == NO_TRIANGLE ? INFINITY : as_float(found[k].score);
            if (distance_at.stride)
                distances[place_of(distance_at, items[k])] = first_lane(root((real)squared));
            if (triangle_at.stride)
                triangles[place_of(triangle_at, items[k])] = found[k].name;
            if (place_at.stride)
                vstore3(closest_place(t, p[k], found[k]), 0, places + place_of(place_at, items[k]));
        }
    }
    note_if_cut_short(all, cut_short);
}

__kernel IN_LANES void cast_rays(range all, pal_tree_shape shape, __global const pal_node *nodes,
                                 __global const uint *corners, __global const uint *names,
                                 __global const float *vertices, __global const float *origins,
                                 pal_spacing origin_at, __global const float *directions,
                                 pal_spacing direction_at, __global float *distances,
                                 pal_spacing distance_at, __global uint *triangles,
                                 pal_spacing triangle_at, __global float *barycentrics,
                                 pal_spacing barycentric_at, __global uint *cut_short)
{
    const tree t = {shape, nodes, corners, names, vertices};
    FOR_EACH_QUERY (i, all) {
        const hit h = cast_ray(t, vload3(0, origins + place_of(origin_at, i)),
                               vload3(0, directions + place_of(direction_at, i)), INFINITY, false);
        if (distance_at.stride)
            distances[place_of(distance_at, i)] = h.distance;
        if (triangle_at.stride)
            triangles[place_of(triangle_at, i)] = h.triangle;
        if (barycentric_at.stride)
            vstore2((float2)(h.s, h.t), 0, barycentrics + place_of(barycentric_at, i));
    }
    note_if_cut_short(all, cut_short);
}
