/* Free rigid bodies that springs pull to moving goals, as dynamics/drive_layout.h describes. */
#ifndef PAL_DYNAMICS_DRIVE_HOST_H
#define PAL_DYNAMICS_DRIVE_HOST_H

#include "dynamics/world.h"

/* Brings the body to rest, and lends it a mass whose inertia is isotropic and whose centre is where
 * the springs act. It borrows `d` too. Only a fault of the device makes it fail. */
palpa_status pal_attach_drive(palpa_body *body, pal_drive *d, const pal_mass *lent);

/* Leaves it at rest with its own mass. */
palpa_status pal_detach_drive(palpa_body *body);

/* Its own, whether or not it has a drive. */
pal_mass pal_own_mass(const palpa_body *body);

/* Refuses a part of a tool or a link, or a scene with a tool. `deed` is what cannot be done. */
palpa_status pal_refuse_driven(const palpa_body *body, const char *deed);
palpa_status pal_refuse_drives(const pal_scene *scene, const char *deed);

/* For the runs that start where the scenes' spans have got to. */
palpa_status pal_queue_drives(palpa_world *world);

/* After a step of `dt` that was taken. */
void pal_advance_goal(palpa_body *body, double dt);

#endif
