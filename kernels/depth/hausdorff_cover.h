/* The triangle that best covers a few points: the one whose largest distance from them is least.
 * Distance from a triangle is convex, so that also bounds it for all that lies between the points.
 * For one point, it is the nearest triangle. */
#ifndef PAL_DEPTH_HAUSDORFF_COVER_H
#define PAL_DEPTH_HAUSDORFF_COVER_H

#include "collision/nearest.h"
#include "depth/hausdorff_layout.h"

/* Some leaves of a tree whose names are its slots. */
typedef struct goal {
    tree t;
    __global const pal_oriented_node *boxes;
    uint turned; /* so many levels of those, from the leaves up, have been fitted */
    uint first_leaf, last_leaf;
    uint top, levels; /* the lowest node that holds them all, and how many are below it */
    uint hint;        /* a slot among them, whose leaf is tried first */
} goal;

INLINED goal make_goal(tree t, __global const pal_oriented_node *boxes, uint turned,
                       pal_target target, uint hint)
{
    goal g = {t,
              boxes,
              turned,
              target.first_leaf,
              target.last_leaf,
              parent_of(t.shape.first_leaf + target.first_leaf),
              0,
              hint};
    for (; (g.first_leaf ^ g.last_leaf) >> 3 * (g.levels + 1); g.levels++)
        g.top = parent_of(g.top);
    if (hint / PAL_WIDTH < g.first_leaf || hint / PAL_WIDTH > g.last_leaf)
        g.hint = g.first_leaf * PAL_WIDTH;
    return g;
}

INLINED float3 first_point(vec3 a)
{
    return (float3)(first_lane(a.x), first_lane(a.y), first_lane(a.z));
}

INLINED vec3 spread_float3(float3 p)
{
    return spread3(p.x, p.y, p.z);
}

/* For the children of a node that is `depth` below the top. Infinite for those outside the goal. */
INLINED float8 bound_cover(const goal *g, uint node, uint depth, const float3 *points, uint count)
{
    float8 bounds = 0.0f;
#pragma unroll 1
    for (uint i = 0; i < count; i++) {
        const float8 own =
            bounds_in(g->t, g->levels - depth < g->turned ? g->boxes : 0, node, points[i]);
        bounds = GREATER(own, bounds);
    }
    const uint shift = 3 * (g->levels - depth);
    const uint first_of_level = g->t.shape.first_leaf >> shift;
    const uint8 places = first_child(node) - first_of_level + EIGHT_NUMBERS;
    const int8 within = (places >= g->first_leaf >> shift) & (places <= g->last_leaf >> shift);
    return within ? bounds : (float8)INFINITY;
}

INLINED best cover_by_leaf(tree t, uint leaf_slot, const float3 *points, uint count, best found)
{
    for (uint slot = leaf_slot; slot < leaf_slot + PAL_WIDTH; slot += LANES) {
        const triangle f = load_slots(t, slot);
        real worst = 0.0f;
        bool open = true;
#pragma unroll 1
        for (uint i = 0; i < count && open; i++) {
            worst = greater(squared_to_triangle(spread_float3(points[i]), f), worst);
            open = any_lane(worst <= as_float(found.score));
        }
        if (open)
            found = keep_best(found, t, slot, worst);
    }
    return found;
}

/* Scores are squared distances. Those above `limit`, which is finite, do not count. The search ends
 * at one that is at most `enough`, and which one that is depends on the hint and on the device. */
INLINED best find_cover(goal *g, const float3 *points, uint count, float limit, float enough)
{
    const tree t = g->t;
    const uint hinted = t.shape.first_leaf + g->hint / PAL_WIDTH;
    best found = none_yet(limit);
    uint8 above[PAL_MAX_LEVELS];
    search s = {(uint8)UINT_MAX, g->top, 0};
    bool started = false;
    for (uint child = hinted; child;) {
        if (child >= t.shape.first_leaf && (child != hinted || !started))
            found = cover_by_leaf(t, first_slot(t, child), points, count, found);
        const bool done = found.name != NO_TRIANGLE && as_float(found.score) <= enough;
        if (!done && (!started || child < t.shape.first_leaf)) {
            const float8 bounds =
                bound_cover(g, started ? child : g->top, s.depth + started, points, count);
            if (started)
                enter_node(&s, above, child, bounds);
            else
                s.waiting = to_waiting(bounds);
        }
        started = true;
        child = done ? 0 : next_child(&s, above, max(found.score, as_uint(LEAST_SQUARED)));
    }
    if (found.name != NO_TRIANGLE)
        g->hint = found.slot;
    return found;
}

INLINED bool is_covered(goal *g, const float3 *points, uint count, float reach)
{
    return find_cover(g, points, count, reach * reach, reach * reach).name != NO_TRIANGLE;
}

#endif
