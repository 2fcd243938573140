/* Fixing points to bodies. */
#ifndef PAL_DYNAMICS_TIES_ANCHORS_H
#define PAL_DYNAMICS_TIES_ANCHORS_H

#include "dynamics/ties/shape.h"

/* Gives each anchor of the pile its key, and its side 1: `carrier` at its point, which is `local`
 * of that side until then. Where side 0 has three vertices, side 1 gets no more. */
palpa_status pal_fix_anchors(pal_shape *carrier, pal_pile *anchors);

/* Replaces the pile with the anchors that hold two posed bodies together. */
palpa_status pal_weld(const pal_shape *body, const pal_shape *other, pal_pile *anchors);

/* Refuses two bodies that are not of one scene, or are one. */
palpa_status pal_check_couple(const palpa_body *body, const palpa_body *other);

#endif
