/* The distance by which pairs of triangles that do not touch are ranked. It has the same bits
 * whichever is first, and in any order of their corners. Compiles as C too. */
#ifndef PAL_COLLISION_PAIR_DISTANCE_H
#define PAL_COLLISION_PAIR_DISTANCE_H

#include "collision/triangles.h"

/* The least distance, once coordinates are scaled to about 2^29. Only touching gives 0. */
#define LEAST_APART 0x1p-40f

static inline mask point_precedes(vec3 p, vec3 q, mask if_equal)
{
    const mask by_z = (p.z < q.z) | ((p.z == q.z) & if_equal);
    const mask by_y = (p.y < q.y) | ((p.y == q.y) & by_z);
    return (p.x < q.x) | ((p.x == q.x) & by_y);
}

static inline triangle order_first_two(triangle f)
{
    const mask in_order = point_precedes(f.a, f.b, (mask)0);
    const triangle ordered = {pick3(in_order, f.a, f.b), pick3(in_order, f.b, f.a), f.c};
    return ordered;
}

static inline triangle order_corners(triangle f)
{
    f = order_first_two(next_corner(order_first_two(f)));
    return order_first_two(next_corner(next_corner(f)));
}

static inline triangle pick_triangle(mask m, triangle yes, triangle no)
{
    const triangle f = {pick3(m, yes.a, no.a), pick3(m, yes.b, no.b), pick3(m, yes.c, no.c)};
    return f;
}

static inline triangle scale_triangle(triangle f, float by)
{
    const triangle scaled = {scale3(f.a, (real)by), scale3(f.b, (real)by), scale3(f.c, (real)by)};
    return scaled;
}

/* Between two upright boxes, from how far each starts beyond the other's end. Every operation is
 * monotonic, so boxes around these give no more, whatever the rounding. */
static inline real upright_gap(vec3 first_beyond, vec3 second_beyond)
{
    return length3(greater3(greater3(first_beyond, second_beyond), zero3()));
}

static inline real gap_between_boxes_of(triangle f, triangle g)
{
    return upright_gap(sub3(lowest_corner(f), highest_corner(g)),
                       sub3(lowest_corner(g), highest_corner(f)));
}

typedef struct pair_distance {
    real distance;
    vec3 first, second; /* the nearest points */
    vec3 way;           /* from one of those to the other */
} pair_distance;

/* Never less than the gap between the triangles' boxes, so that a search can skip ties. */
static inline pair_distance measure_pair(triangle f, triangle g)
{
    const real least = gap_between_boxes_of(f, g);
    f = order_corners(f);
    g = order_corners(g);
    const mask in_order =
        point_precedes(f.a, g.a, point_precedes(f.b, g.b, point_precedes(f.c, g.c, (mask)0)));
    const nearest_points p =
        between_features(pick_triangle(in_order, f, g), pick_triangle(in_order, g, f));
    const pair_distance measured = {greater(greater(root(p.squared), least), (real)LEAST_APART),
                                    pick3(in_order, p.first, p.second),
                                    pick3(in_order, p.second, p.first), p.offset};
    return measured;
}

#endif
