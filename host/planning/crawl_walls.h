/* Walls on the host, for queries that are too small and too many to launch. The tree is a copy of
 * the hierarchy's, and the triangles keep their doubles. */
#ifndef PAL_PLANNING_CRAWL_WALLS_H
#define PAL_PLANNING_CRAWL_WALLS_H

#include "articulation/linkage_algebra.h"
#include "collision/layout.h"
#include "common/closest.h"
#include "palpa/guide.h"

typedef struct pal_facet {
    vec3 a, b, c;
    vec3 normal; /* of unit length, or 0 */
} pal_facet;

/* Zeroed is empty. */
typedef struct pal_wall_tree {
    pal_tree_shape shape;
    pal_node *nodes;
    pal_facet *facets; /* by slot */
    uint32_t *found;   /* the slots of the last query */
} pal_wall_tree;

/* Free the tree whatever it returns. */
palpa_status pal_plant_wall_tree(palpa_context *context, palpa_walls walls, pal_wall_tree *tree);
void pal_free_wall_tree(pal_wall_tree *tree);

/* Fills `found` with every facet that is within `reach` of the points' convex hull, and some more.
 * Returns their count. */
size_t pal_find_facets(pal_wall_tree *tree, const vec3 *points, int count, double reach);

/* From the facet to the point p + s (q - p). */
closest pal_segment_to_facet(vec3 p, vec3 q, const pal_facet *facet);

/* From a segment to the nearest wall; or `reach`, if that is less. */
double pal_wall_distance(pal_wall_tree *tree, vec3 p, vec3 q, double reach);

#endif
