/* A facet as it is seen along a line. There the line is a point, so that their distance is one in a
 * plane, at a fraction of the cost of a segment's. */
#ifndef PAL_PLANNING_CATHETER_SIGHT_H
#define PAL_PLANNING_CATHETER_SIGHT_H

#include "planning/crawl_walls.h"

typedef struct pal_sight {
    vec3 start, axis, sides[2]; /* the last three are of unit length, and at right angles */
} pal_sight;

typedef struct pal_sighting {
    double squared;  /* the distance, squared; 0 if the line pierces the facet */
    double x, y, at; /* the facet's nearest point, along the two sides and the axis */
    double from, to; /* the facet's extent along the axis */
} pal_sighting;

static inline pal_sight pal_make_sight(vec3 start, vec3 end)
{
    const dvec axis = dvec_direction(dvec_of(sub3(end, start)));
    dvec sides[2];
    dvec_tangents(axis, sides);
    return (pal_sight){start, vec3_of(axis), {vec3_of(sides[0]), vec3_of(sides[1])}};
}

static inline vec3 pal_sight_point(const pal_sight *sight, vec3 point)
{
    const vec3 own = sub3(point, sight->start);
    return make3(dot3(own, sight->sides[0]), dot3(own, sight->sides[1]), dot3(own, sight->axis));
}

static inline pal_sighting pal_sight_facet(const pal_sight *sight, const pal_facet *facet)
{
    const vec3 corners[3] = {pal_sight_point(sight, facet->a), pal_sight_point(sight, facet->b),
                             pal_sight_point(sight, facet->c)};
    pal_sighting seen = {.squared = INFINITY, .from = INFINITY, .to = -INFINITY};
    int turns = 0;
    for (int k = 0; k < 3; k++) {
        const vec3 a = corners[k], edge = sub3(corners[(k + 1) % 3], a);
        const vec3 near = along3(
            a, edge, unit_ratio(-a.x * edge.x - a.y * edge.y, edge.x * edge.x + edge.y * edge.y));
        const double squared = near.x * near.x + near.y * near.y;
        const double area = a.x * edge.y - a.y * edge.x;
        if (squared < seen.squared)
            seen.squared = squared, seen.x = near.x, seen.y = near.y, seen.at = near.z;
        turns += (area > 0) - (area < 0);
        seen.from = lesser(seen.from, a.z);
        seen.to = greater(seen.to, a.z);
    }
    if (turns == 3 || turns == -3)
        seen.squared = seen.x = seen.y = 0;
    return seen;
}

/* From the facet's nearest point to the line. */
static inline vec3 pal_sighted_offset(const pal_sight *sight, const pal_sighting *seen)
{
    return along3(scale3(sight->sides[0], -seen->x), sight->sides[1], -seen->y);
}

#endif
