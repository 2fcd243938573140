/* The mass of a free rigid body, from its mesh. */
#ifndef PAL_DYNAMICS_INERTIA_H
#define PAL_DYNAMICS_INERTIA_H

#include "dynamics/world.h"

/* Sets the body's mass, centre and inertia. A `mass` of 0 takes the density. */
palpa_status pal_weigh_rigid(palpa_body *body, double density, double mass);

#endif
