/* The local axes of a spherical hash, which follow particles of the surface. Both calls need the
 * default floating-point mode. */
#ifndef PAL_COLLISION_AXES_H
#define PAL_COLLISION_AXES_H

#include "collision/bins_layout.h"
#include "geometry/vector.h"
#include "palpa/spherical.h"

enum {
    PAL_PARTICLES = 40
};

/* Where the particles were when the bins were filled, in local coordinates. */
typedef struct pal_axes {
    dvec homes[PAL_PARTICLES];
} pal_axes;

/* `places` has three floats for each particle. Each call sets the frame's centre and axes, or else
 * changes nothing and returns why. */

/* Chooses axes in which the particles spread equally in all directions. */
palpa_spherical_cause pal_choose_axes(pal_axes *axes, const float *places, pal_bin_frame *frame);

/* Finds the axes that take most particles nearest to their homes. */
palpa_spherical_cause pal_follow_axes(const pal_axes *axes, const float *places,
                                      pal_bin_frame *frame);

#endif
