/* The direction along which two convex meshes overlap least. Round ones that overlap deeply have a
 * local minimum for nearly every facet, which are too many for scouts. */
#ifndef PAL_DEPTH_CONVEX_H
#define PAL_DEPTH_CONVEX_H

#include "depth/rigid.h"

/* For convex pieces, as they are given. Returns whether some translation frees them that is shorter
 * than `length`, by more than a small share. If so, `found` is within that share of the shortest.
 */
bool pal_find_shorter_shift(const pal_rigid_pair *pair, double length, dvec *found);

#endif
