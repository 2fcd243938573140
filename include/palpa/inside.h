/* Which points lie inside the solid that a hierarchy's triangles enclose.
 *
 * A point's winding number is the solid angle that the triangles cover as seen from it, over
 * 4 pi: 1 inside a closed surface that faces outward, 0 outside, and a fraction near a hole. A
 * point is inside when its winding number is above 1/2 or below -1/2. So a mesh may have holes,
 * overlapping parts and cavities, and may be inside out. Repeats of a triangle are left out,
 * unless that would leave the mesh more open than it was.
 *
 * An answer can be wrong only within rounding of the surface, or of a winding number of 1/2,
 * however the tree was built or refitted. Each output has an item for each point. All calls
 * wait. */
#ifndef PALPA_INSIDE_H
#define PALPA_INSIDE_H

#include "palpa/contact.h"

/* Finds how the triangles connect, which the first of the calls below otherwise does. That is
 * kept through refits and rebuilds, unless they part vertices that were in one place. */
PALPA_API palpa_status palpa_prepare_inside(palpa_hierarchy *hierarchy);

/* `inside` is of an integer type, and gets 1 or 0. */
PALPA_API palpa_status palpa_find_inside(palpa_hierarchy *hierarchy, palpa_array points,
                                         palpa_array inside);

/* Replaces `found` with a contact for each point that is inside, in the points' order. Side 0 is
 * object 0, with the point's number as its vertex. Side 1 is object 1, and the nearest place on the
 * surface. The normal leads from the point to that place, and the gap is minus the way there. For a
 * point on the surface, the normal is its triangle's. */
PALPA_API palpa_status palpa_find_inside_contacts(palpa_hierarchy *hierarchy, palpa_array points,
                                                  palpa_contacts *found);

/* Each number is off by at most `tolerance`, which may be 0, and by rounding. A larger tolerance
 * saves time on a mesh with many open edges. */
PALPA_API palpa_status palpa_find_winding_numbers(palpa_hierarchy *hierarchy, palpa_array points,
                                                  double tolerance, palpa_array numbers);

/* As palpa_find_closest(), but the distances of points inside are negative. None is -0. */
PALPA_API palpa_status palpa_find_signed_distances(palpa_hierarchy *hierarchy, palpa_array points,
                                                   palpa_array distances, palpa_array triangles,
                                                   palpa_array places);

#endif
