/* Rigid bodies that make contact through a distance field: see dynamics/solid.h. */
#ifndef PAL_DYNAMICS_SOLID_BODY_H
#define PAL_DYNAMICS_SOLID_BODY_H

#include "dynamics/world.h"

/* Appends the body's field to the rigid points, and its one face. Refuses one that would lose the
 * body.
 */
palpa_status pal_append_solid(palpa_body *body, size_t resolution);

#endif
