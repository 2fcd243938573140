/* Lumped masses under which slivers do not set the substep. */
#ifndef PAL_DYNAMICS_MASSES_H
#define PAL_DYNAMICS_MASSES_H

#include "dynamics/elements/ordered_mesh.h"

/* Lumps the masses of a body whose elements and vertices are on the device, moves a little mass to
 * its stiffest vertices, uploads the result, and sets its stable substep. */
palpa_status pal_settle_masses(const pal_ordered_mesh *mesh);

#endif
