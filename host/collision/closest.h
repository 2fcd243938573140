/* Closest points, beyond palpa/hierarchy.h. */
#ifndef PAL_COLLISION_CLOSEST_H
#define PAL_COLLISION_CLOSEST_H

#include "collision/hierarchy.h"

/* As palpa_find_closest(), which uses turned boxes only where they pay. */
palpa_status pal_find_closest(palpa_hierarchy *tree, bool oriented, palpa_array points,
                              palpa_array distances, palpa_array triangles, palpa_array places);

#endif
