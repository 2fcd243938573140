/* How far ahead a search looks. Wider balls mean fewer searches, and more pairs. */
#ifndef PAL_DYNAMICS_BALLS_H
#define PAL_DYNAMICS_BALLS_H

#include "dynamics/world.h"

/* s: about how long it takes anything in the scene to move, against the rest, by a fraction of a
 * triangle. With `use_gaps`, a body that is far from what can move may go that much farther. It
 * depends on the state alone, and so may decide a substep. */
double pal_horizon_of(const pal_scene *scene, bool use_gaps);

/* m: about the farthest that anything in the scene goes in a substep of its span, less the drift;
 * and more than the rounding when a kinematic body is aimed. */
double pal_pace_of(const pal_scene *scene);

/* m/s: the common velocity of all that forces can move there, if that is most of its motion. */
dvec pal_drift_of(const pal_scene *scene);

/* m: the least such fraction of a triangle. */
double pal_finest_stride(const pal_scene *scene);

/* Fills in a body_search for each body, and starts each scene's drift anew. With `at_rest`, the
 * balls hold only the present. */
void pal_plan_balls(palpa_world *world, bool at_rest, body_search *searches);

/* m: no ball of a body that has nodes is wider, by that plan. */
double pal_widest_ball(const palpa_body *body, const body_search *search);

#endif
