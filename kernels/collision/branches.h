/* Bounding and scoring the children of a branch: the 8 children of a part of one tree, against a
 * part of another. Results are in the search's unit. */
#ifndef PAL_COLLISION_BRANCHES_H
#define PAL_COLLISION_BRANCHES_H

#include "collision/gaps.h"
#include "collision/pair_distance.h"
#include "collision/placement.h"
#include "collision/separation_layout.h"

typedef struct side {
    tree t;
    __global const uint *triangles; /* in the caller's order */
    __global const pal_oriented_node *boxes;
    pal_placement placement, into_other;
} side;

/* The part that is split, and the other. Bounds are found in the coordinates of the first. */
typedef struct division {
    const pal_separation_plan *plan;
    const side *own, *other;
    uint part, other_part;
    float best; /* a bound above this need not be made any tighter */
} division;

INLINED bool is_turned(division d)
{
    return d.plan->posing != PAL_SHIFTED;
}

INLINED bool is_node(const side *s, uint part)
{
    return part < s->t.shape.first_leaf;
}

INLINED bool is_slot(const side *s, uint part)
{
    return part >= first_child(s->t.shape.first_leaf);
}

INLINED triangle triangle_of(const side *s, uint part)
{
    return spread_slot(s->t, part - first_child(s->t.shape.first_leaf));
}

INLINED extent extent_of(triangle f)
{
    const extent e = {lowest_corner(f), highest_corner(f)};
    return e;
}

INLINED extent load_extents(__global const pal_node *node, uint k)
{
#define LOW_ROW(axis) LOAD_LANES(node->min[axis] + k)
#define HIGH_ROW(axis) LOAD_LANES(node->max[axis] + k)
    const extent e = {VECTOR_FROM(LOW_ROW, 0), VECTOR_FROM(HIGH_ROW, 0)};
    return e;
}

/* Of any part but the root, the same in every lane. */
INLINED extent spread_extent(const side *s, uint part)
{
    if (is_slot(s, part))
        return extent_of(triangle_of(s, part));
    __global const pal_node *node = s->t.nodes + parent_of(part);
    const uint k = (part - 1) % PAL_WIDTH;
    const extent e = {spread3(node->min[0][k], node->min[1][k], node->min[2][k]),
                      spread3(node->max[0][k], node->max[1][k], node->max[2][k])};
    return e;
}

INLINED oriented_box box_of_root(const side *s)
{
#define LOWEST(axis) (real) FOLD_8(LESSER, load_row(s->t.nodes->min[axis]))
#define HIGHEST(axis) (real) FOLD_8(GREATER, load_row(s->t.nodes->max[axis]))
    return box_from_corners(VECTOR_FROM(LOWEST, 0), VECTOR_FROM(HIGHEST, 0));
}

INLINED oriented_box place_box(frame by, oriented_box b, bool turned)
{
    if (!turned) {
        b.center = add3(b.center, by.origin);
        return b;
    }
    const oriented_box placed = {
        place(by, b.center),
        {turn_vector(by, b.axis[0]), turn_vector(by, b.axis[1]), turn_vector(by, b.axis[2])},
        b.halves};
    return placed;
}

/* One term of place(), at the end of a side that makes it the greater. */
INLINED vec3 term_at_end(vec3 column, real end, real other_end)
{
    return make3(column.x * pick(column.x > 0.0f, end, other_end),
                 column.y * pick(column.y > 0.0f, end, other_end),
                 column.z * pick(column.z > 0.0f, end, other_end));
}

INLINED vec3 place_ends(frame by, vec3 end, vec3 other_end)
{
    const vec3 two =
        add3(term_at_end(by.x, end.x, other_end.x), term_at_end(by.y, end.y, other_end.y));
    return add3(add3(two, term_at_end(by.z, end.z, other_end.z)), by.origin);
}

/* Holds all that it held, as place() puts that. */
INLINED extent place_extent(const side *s, extent e, bool turned)
{
    const frame by = frame_of(&s->placement);
    if (!turned) {
        const extent shifted = {add3(e.low, by.origin), add3(e.high, by.origin)};
        return shifted;
    }
    const extent placed = {place_ends(by, e.low, e.high), place_ends(by, e.high, e.low)};
    return placed;
}

/* Needs no slack, and so lets the search skip pairs that only tie with the best. */
INLINED real upright_bound(division d, extent own)
{
    const extent a = place_extent(d.own, own, is_turned(d));
    const extent b = place_extent(d.other, spread_extent(d.other, d.other_part), is_turned(d));
    const real unit = (real)d.plan->unit;
    return upright_gap(scale3(sub3(a.low, b.high), unit), scale3(sub3(b.low, a.high), unit));
}

/* From a leaf's triangles f to those of another, along the way between the leaves' centres. Their
 * boxes have let them through, but triangles fill little of a box. */
INLINED real gap_to_leaf(division d, triangle f)
{
    const oriented_box a = spread_box(d.own->boxes, d.part),
                       b = spread_box(d.other->boxes, d.other_part);
    const vec3 center = place(frame_of(&d.other->into_other), b.center);
    const vec3 between = sub3(a.center, center), way = direction_of(between);
    const vec3 way_there = turn_vector(frame_of(&d.own->into_other), way);
    real most = -INFINITY;
    for (uint k = 0; k < PAL_WIDTH; k += LANES) {
        const triangle g = load_slots(d.other->t, first_slot(d.other->t, d.other_part) + k);
        most = greater(most, most_of(heights_of(shift_triangle(g, b.center), way_there)));
    }
    return least_of(heights_of(shift_triangle(f, center), way)) - FOLD_LANES(GREATER, most) -
           SLACK * sum_of_sizes(add3(magnitude3(between), add3(a.halves, b.halves)));
}

INLINED real raise_bound(division d, real known, real gap)
{
    return greater(fused(gap, (real)d.plan->unit, (real)-d.plan->slack), known);
}

/* For the children from the k-th on, unless they and the other part are all triangles. */
INLINED real bound_children(division d, uint k, real known)
{
    const bool has_slots = !is_node(d.own, d.part), other_is_slot = is_slot(d.other, d.other_part);
    const bool upright = d.plan->posing != PAL_TURNED && d.other_part > 0;
    triangle f;
    oriented_box box;
    if (has_slots)
        f = load_slots(d.own->t, first_slot(d.own->t, d.part) + k);
    if (upright)
        known = greater(
            upright_bound(d, has_slots ? extent_of(f) : load_extents(d.own->t.nodes + d.part, k)),
            known);
    if (has_slots && !is_node(d.other, d.other_part))
        known = raise_bound(d, known, gap_to_leaf(d, f));
    if (!lane_bits(known <= d.best))
        return known;

    if (other_is_slot) {
        f = place_triangle(frame_of(&d.other->into_other), triangle_of(d.other, d.other_part));
        box = load_boxes(d.own->boxes + d.part, k);
    } else {
        box = place_box(frame_of(&d.other->into_other),
                        d.other_part ? spread_box(d.other->boxes, d.other_part)
                                     : box_of_root(d.other),
                        is_turned(d));
    }
    if (has_slots || other_is_slot)
        return raise_bound(d, known, gap_from_triangle(f, &box));
    const oriented_box children = load_boxes(d.own->boxes + d.part, k);
    return raise_bound(d, known, gap_between_boxes(&box, &children));
}

/* Scores the other part's triangle f against each g, or only bounds them if that rules them all
 * out. The score is 0 if no plane is found to part the two. */
INLINED real score_pairs(division d, triangle f, triangle g, real known)
{
    f = scale_triangle(place_triangle(frame_of(&d.other->placement), f), d.plan->unit);
    g = scale_triangle(place_triangle(frame_of(&d.own->placement), g), d.plan->unit);
    const triangle near_f = shift_triangle(f, f.a), near_g = shift_triangle(g, f.a);
    const real slack = SLACK * (reach_of(near_f) + reach_of(near_g));
    const vec3 between = sub3(add3(add3(near_g.a, near_g.b), near_g.c), add3(near_f.b, near_f.c));
    const real gap = greater(gap_along(near_f, near_g, direction_of(between)),
                             gap_along(near_f, near_g, normal_of(near_f)));
    known = greater(gap - slack, greater(gap_between_boxes_of(f, g), known));
    if (!lane_bits(known <= d.best))
        return known;
    const pair_distance measured = measure_pair(f, g);
    const mask apart =
        (known > 0.0f) | (gap_along(near_f, near_g, direction_of(measured.way)) > slack);
    return pick(apart, measured.distance, (real)0.0f);
}

#endif
