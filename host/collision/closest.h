/* Closest points, and the turned boxes that speed up a search for many of them. */
#ifndef PAL_COLLISION_CLOSEST_H
#define PAL_COLLISION_CLOSEST_H

#include "collision/hierarchy.h"

/* Fills `boxes` with a pal_oriented_node for each node of a tree that has triangles. They hold
 * until its vertices change. Does not wait. */
palpa_status pal_orient_boxes(palpa_hierarchy *tree, pal_buffer *boxes);

/* As palpa_find_closest(), which uses turned boxes only where they pay. */
palpa_status pal_find_closest(palpa_hierarchy *tree, bool oriented, palpa_array points,
                              palpa_array distances, palpa_array triangles, palpa_array places);

#endif
