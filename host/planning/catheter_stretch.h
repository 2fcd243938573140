/* The facets round each stretch of a catheter's way, one diameter apart. The shaft slides along
 * itself, so a link finds what the links before it found, and seldom needs the walls' tree. */
#ifndef PAL_PLANNING_CATHETER_STRETCH_H
#define PAL_PLANNING_CATHETER_STRETCH_H

#include "planning/crawl_walls.h"

typedef struct pal_stretch_facet {
    vec3 way;        /* of unit length towards the axis, or 0 */
    double top;      /* the facet's greatest height that way, from the axis's start */
    double from, to; /* its extent along the axis */
    uint32_t slot;
} pal_stretch_facet;

/* Has all facets within `radius` of a segment. Zeroed is empty. Free `facets`. */
typedef struct pal_stretch {
    vec3 start, axis;
    double length, radius;
    pal_stretch_facet *facets;
    size_t count, room;
} pal_stretch;

/* Leaves it empty if there is no memory, which only costs time. */
void pal_survey_stretch(pal_stretch *stretch, pal_wall_tree *tree, vec3 start, vec3 end,
                        double radius);

/* Whether it has all facets within `distance` of the points' convex hull. */
bool pal_stretch_covers(const pal_stretch *stretch, const vec3 *points, int count, double distance);

/* As pal_find_facets(), for at most 4 points that it covers. */
size_t pal_find_facets_of_stretch(const pal_stretch *stretch, const vec3 *points, int count,
                                  double distance, uint32_t *found);

#endif
