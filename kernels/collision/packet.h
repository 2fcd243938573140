/* The triangles nearest to a packet of points, one in each lane, that walk the tree together.
 * The answers are those of nearest.h, and come sooner if the points are close to one another.
 *
 * Boxes and triangles are measured from the packet's middle, 8 at a time. That gives a plane with
 * the whole box or triangle behind it, and ruling that out for a point takes one dot product. */
#ifndef PAL_COLLISION_PACKET_H
#define PAL_COLLISION_PACKET_H

#include "collision/nearest.h"

/* Unlike FOLD_LANES, takes in all of 16 lanes. */
#if LANES == 16
#define FOLD_ALL(join, a) FOLD_8(join, join((a).lo, (a).hi))
#else
#define FOLD_ALL FOLD_LANES
#endif

/* llvmpipe's work-items are too short to form packets, and it is slow to compile them. */
#ifdef LOOPS_ARE_LIMITED
#define USES_PACKETS false
#else
#define USES_PACKETS (LANES > 1)
#endif

/* A `best` for each lane. */
typedef struct bests {
    real squared;
    whole name, slot;
} bests;

typedef struct packet {
    vec3 points, middle;
    vec3 offsets; /* of the points from the middle */
    real radii;   /* their lengths */
    bests found;
    real reach; /* a bound above this leads to no better answer, and to no tie */
} packet;

/* The packet's middle is depth / length in front of it. The normal is at most that long. */
typedef struct plane {
    vec3 normal;
    real length, depth;
} plane;

/* Bit k is set where lane k is true. */
INLINED uint true_lanes(mask m)
{
    const whole bits = m ? (whole)1 << LANE_NUMBERS : (whole)0;
    return FOLD_ALL(EITHER, bits);
}

/* Allows for a square that was flushed to zero. */
INLINED real length_at_least(real squared)
{
    return device_sqrt(squared) + 0x1p-50f;
}

INLINED void note_reach(packet *p)
{
    const real distance = length_at_least(p->found.squared);
    p->reach = fused(distance + p->radii, (real)ROOM_FOR_ROUNDING, distance);
}

INLINED real middle_of_lanes(real a)
{
    return (real)(0.5f * (FOLD_ALL(LESSER, a) + FOLD_ALL(GREATER, a)));
}

/* Squared distances above `limit`, which is finite, do not count. */
INLINED packet make_packet_round(vec3 middle, vec3 points, float limit)
{
    const vec3 offsets = sub3(points, middle);
    const bests none = {(real)limit, (whole)NO_TRIANGLE, (whole)0};
    packet p = {points, middle, offsets, length_at_least(fused_dot(offsets, offsets)), none, 0.0f};
    note_reach(&p);
    return p;
}

INLINED packet make_packet(vec3 points, float limit)
{
    const vec3 middle =
        make3(middle_of_lanes(points.x), middle_of_lanes(points.y), middle_of_lanes(points.z));
    return make_packet_round(middle, points, limit);
}

/* Above zero where the plane rules out all that is behind it. */
INLINED real excess(plane wall, vec3 offset, real reach)
{
    return fused(wall.normal.x, offset.x,
                 fused(wall.normal.y, offset.y,
                       fused(wall.normal.z, offset.z, fused(wall.length, -reach, wall.depth))));
}

/* For a plane in each lane: whether some point may find an answer behind it. The plane of a
 * missing child gives NaNs, and so is never wanted. */
INLINED mask is_wanted(const packet *p, plane wall)
{
    real least = INFINITY;
#pragma unroll
    for (uint k = 0; k < LANES; k++)
        least = lesser(excess(wall, spread_lane(p->offsets, k), (real)lane_of(p->reach, k)), least);
    return least <= 0.0f;
}

/* For the node's children from place `first` on. The depth is the squared distance. */
INLINED plane plane_before_children(__global const pal_oriented_node *node, uint first, vec3 middle)
{
    const oriented_box box = load_boxes(node, first);
    const vec3 gap = gap_to_box(&box, middle);
    const real squared = fused_dot(gap, gap);
    const plane wall = {from_axes(box.axis, gap), length_at_least(squared), squared};
    return wall;
}

/* The squared distances from the middle to the node's children, or infinity for unwanted ones. */
INLINED float8 rank_children(const packet *p, __global const pal_oriented_node *node)
{
    child_row ranks;
#pragma unroll
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const plane wall = plane_before_children(node, k, p->middle);
        ranks.parts[k / LANES] = pick(is_wanted(p, wall), wall.depth, (real)INFINITY);
    }
    return ranks.all;
}

INLINED void keep_bests(packet *p, bests now)
{
    const bests was = p->found;
    const mask better =
        (now.squared < was.squared) | ((now.squared == was.squared) & (now.name < was.name));
    p->found = (bests){pick(better, now.squared, was.squared), better ? now.name : was.name,
                       better ? now.slot : was.slot};
}

/* One triangle for all of the points. */
INLINED void try_slot(packet *p, tree t, uint slot)
{
    const real squared = squared_to_triangle(p->points, spread_slot(t, slot));
    keep_bests(p, (bests){squared, (whole)t.names[slot], (whole)slot});
    note_reach(p);
}

/* The triangles f, from `slot` on, for one point after another of those in `lanes`. */
INLINED void try_by_point(packet *p, tree t, uint slot, triangle f, uint lanes)
{
    while (lanes) {
        const uint k = 31 - clz(lanes);
        lanes ^= 1U << k;
        const best b = keep_best(none_yet(FLT_MAX), t, slot,
                                 squared_to_triangle(spread_lane(p->points, k), f));
        const real squared = pick(LANE_NUMBERS == k, (real)as_float(b.score), (real)INFINITY);
        keep_bests(p, (bests){squared, (whole)b.name, (whole)b.slot});
    }
    note_reach(p);
}

/* Any normal gives a true bound, since the depth is measured from the corners. */
INLINED plane plane_before(triangle f, vec3 p, closest c)
{
    const real length = length_at_least(c.squared);
    const real size = sum_of_sizes(sub3(f.b, f.a)) + sum_of_sizes(sub3(f.c, f.a));
    const real depth =
        lesser(lesser(fused_dot(c.offset, sub3(p, f.a)), fused_dot(c.offset, sub3(p, f.b))),
               fused_dot(c.offset, sub3(p, f.c)));
    const plane wall = {c.offset, length, fused(length * size, (real)-ROOM_FOR_ROUNDING, depth)};
    return wall;
}

/* The same triangles one after another, from the nearest to the middle, while any is wanted. */
INLINED void try_by_triangle(packet *p, tree t, uint slot, triangle f)
{
    const closest c = point_to_triangle(p->middle, f.a, f.b, f.c);
    const plane wall = plane_before(f, p->middle, c);
    whole waiting = (real_bits(c.squared) & ~7U) | LANE_NUMBERS % PAL_WIDTH;
    for (;;) {
        waiting = is_wanted(p, wall) ? waiting : (whole)UINT_MAX;
        const uint next = FOLD_LANES(min, waiting);
        if (next == UINT_MAX)
            return;
        waiting = waiting == next ? (whole)UINT_MAX : waiting;
        try_slot(p, t, slot + next % PAL_WIDTH);
    }
}

/* Improves on what the packet has found so far. A good first answer saves much of the work. */
INLINED void search_together(packet *p, tree t, __global const pal_oriented_node *boxes)
{
    uint8 above[PAL_MAX_LEVELS];
    search s = start_search(rank_children(p, boxes));
    for (uint child; (child = next_child(&s, above, as_uint(FLT_MAX)));) {
        const oriented_box box = spread_box(boxes, child);
        const uint lanes = true_lanes(squared_to_box(&box, p->points) <=
                                      greater(p->found.squared, (real)LEAST_SQUARED));
        if (!lanes)
            continue;
        if (child < t.shape.first_leaf) {
            enter_node(&s, above, child, rank_children(p, boxes + child));
            continue;
        }
        for (uint k = 0; k < PAL_WIDTH; k += LANES) {
            const uint slot = first_slot(t, child) + k;
            const triangle f = load_slots(t, slot);
            if (popcount(lanes) < (uint)min(LANES, PAL_WIDTH))
                try_by_point(p, t, slot, f, lanes);
            else
                try_by_triangle(p, t, slot, f);
        }
    }
}

/* Whether the points would visit much the same leaves, judging by the answer for a point nearby.
 * They do if they are within a few leaves of one another, or nearer than they are to the mesh. */
INLINED bool keeps_together(const packet *p, tree t, __global const pal_oriented_node *boxes,
                            best nearby)
{
    if (!USES_PACKETS || !boxes || nearby.name == NO_TRIANGLE)
        return false;
    const oriented_box leaf = spread_box(boxes, t.shape.first_leaf + nearby.slot / PAL_WIDTH);
    const vec3 size = add3(leaf.halves, leaf.halves);
    return !true_lanes(p->radii * p->radii > 16.0f * dot3(size, size) + as_float(nearby.score));
}

/* Answers for the first `count` lanes, together or one by one; the rest repeat the last of those.
 * `nearby` is the answer for an earlier point, or none_yet(). `boxes` may be 0. */
INLINED void find_nearest_in_lanes(tree t, __global const pal_oriented_node *boxes, vec3 points,
                                   uint count, best nearby, best found[LANES])
{
    packet p = make_packet(points, FLT_MAX);
    if (!keeps_together(&p, t, boxes, nearby)) {
        for (uint k = 0; k < count; k++)
            found[k] = find_nearest(
                t, boxes,
                (float3)(lane_of(points.x, k), lane_of(points.y, k), lane_of(points.z, k)));
        return;
    }
    try_slot(&p, t, nearby.slot);
    search_together(&p, t, boxes);
    for (uint k = 0; k < count; k++)
        found[k] = (best){as_uint(lane_of(p.found.squared, k)),
                          as_uint(lane_of(bits_real(p.found.name), k)),
                          as_uint(lane_of(bits_real(p.found.slot), k))};
}

#endif
