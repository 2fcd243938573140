/* Whether two triangles touch, decided in exact arithmetic. Any finite floats will do, and a
 * triangle of zero area is the segment or the point that it is. The floating-point mode must be the
 * default one. No answer depends on which triangle is first, or on the order of their corners. */
#ifndef PAL_COLLISION_EXACT_H
#define PAL_COLLISION_EXACT_H

#include <stdbool.h>

typedef struct pal_triangle {
    float corners[3][3];
} pal_triangle;

/* The first `shared` corners (0 to 3) of f are at the same places as those of g, and are apart from
 * each other unless the mesh has collapsed there. Tells whether the two have a point in common
 * beyond the shared corner or edge. With all 3 shared, nothing lies beyond. */
bool pal_triangles_meet(const pal_triangle *f, const pal_triangle *g, int shared);

/* For two triangles that touch: the ends of all that they have in common, as palpa_segment has
 * them. Returns whether that is an area. */
bool pal_common_segment(const pal_triangle *f, const pal_triangle *g, float ends[2][3]);

#endif
