/* Launching contact, and taking what it reports. Nothing here waits. */
#ifndef PAL_DYNAMICS_CONTACT_H
#define PAL_DYNAMICS_CONTACT_H

#include "dynamics/world.h"

/* Brings tracks to rest at the present state, but for those of scenes that are left out. */
palpa_status pal_queue_rest(palpa_world *world, bool after_run);

/* Measures the pairs of explicit scenes, at substep i of a run or for NOTHING after it; or those of
 * implicit ones. */
palpa_status pal_queue_measure(palpa_world *world, pal_part measured, uint32_t i, bool implicit);

/* Ends explicit substep i, in that state. */
palpa_status pal_queue_solve(palpa_world *world, pal_part scenes, uint32_t i, unsigned state);

/* Takes the contacts' sums. After a wait, pal_add_impulses() adds them to the bodies' statuses. */
palpa_status pal_queue_impulses(palpa_world *world);
void pal_add_impulses(palpa_world *world);

/* The same for one couple, whose ledger has room. It is on side 0, about the origin of its frame.
 */
void pal_add_couple_impulse(const pal_couple *c, dvec impulse, dvec moment);

/* Says what a scene_state's trouble was. */
void pal_describe_trouble(const palpa_world *world, const pal_scene *scene, uint32_t trouble,
                          palpa_error *cause);

#endif
