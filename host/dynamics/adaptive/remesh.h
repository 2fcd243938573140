/* Giving adaptive cloths other meshes, and taking that back if the call that asked for it fails. */
#ifndef PAL_DYNAMICS_ADAPTIVE_REMESH_H
#define PAL_DYNAMICS_ADAPTIVE_REMESH_H

#include "dynamics/adaptive/adaptive.h"

typedef struct pal_change {
    palpa_body *body;
    bool *active;             /* from malloc, and with no cracks */
    const state_slice *state; /* for the new mesh; NULL to carry the present one over */
} pal_change;

/* Adds a change to a pile of them, unless the body has that mesh. Either way it takes `active`. */
palpa_status pal_plan_change(pal_pile *changes, palpa_body *body, bool *active);

/* Makes the changes if `status` is PALPA_OK, and frees the pile. The bodies lose their contacts,
 * and the world is laid out anew. Each keeps its first mesh, with its part of the state `start`,
 * until pal_conclude_meshes(). That is PAL_AT_STEP_START in a step, and otherwise PAL_NOW. */
palpa_status pal_remesh(palpa_world *world, pal_pile *changes, unsigned start, palpa_status status);

/* Between steps, for any bodies: these make the triangles round some vertices finest, or all. That
 * moves nothing. A vertex then has the mass that the caller knows, which is what a pin stops. */
palpa_status pal_activate(palpa_body *body, const uint32_t *vertices, size_t count);
palpa_status pal_activate_all(pal_bodies bodies);

/* Ends what those began: the chosen scenes' cloths go back to the meshes that they kept. */
void pal_conclude_meshes(palpa_world *world, pal_scene_test goes_back);

/* The same for a call between steps, in which all go back unless its status is PALPA_OK. Returns
 * that. */
palpa_status pal_conclude_call(palpa_world *world, palpa_status status);

#endif
