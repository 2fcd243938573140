/* Pins that move. */
#ifndef PAL_DYNAMICS_PINS_H
#define PAL_DYNAMICS_PINS_H

#include "dynamics/world.h"

/* At the start of a step: gives aimed pins their velocities, and stops those that have arrived. */
palpa_status pal_launch_pins(palpa_world *world, double dt);

/* After a step that succeeded. */
void pal_land_pins(const pal_scene *scene);

/* Tells the device of the pins and the forces that the bodies have in place of those of `old`,
 * which has a copy of each as it was. Their velocities are left alone. */
palpa_status pal_update_pins(palpa_world *world, pal_bodies all, const palpa_body *old);

#endif
