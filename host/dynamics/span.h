/* The explicit integrator takes a step in spans. A span is a run of equal substeps, planned from
 * the scene's state at its start. It is checked afterwards, and taken again with more care if it
 * was not stable or something may have crossed. */
#ifndef PAL_DYNAMICS_SPAN_H
#define PAL_DYNAMICS_SPAN_H

#include "dynamics/world.h"

/* Chooses the substep and the count for a span from scene->span.start; or fails the scene. */
void pal_plan_span(pal_scene *scene);

/* Whether a span that has been taken was stable. If not, says why, and is more careful. */
bool pal_was_stable(pal_scene *scene, palpa_error *cause);

/* Learns from a span that met trouble in the last substep that it took, or from one that went well.
 */
void pal_take_care(pal_scene *scene, const scene_state *state);
void pal_take_heart(pal_scene *scene);

#endif
