/* The buffers that hold soft bodies' positions and velocities, and the host's way into them. */
#ifndef PAL_DYNAMICS_STATE_H
#define PAL_DYNAMICS_STATE_H

#include "dynamics/copies.h"

#define PAL_MAX_SPEED 1e6 /* m/s */

/* Copies the chosen scenes from one state buffer to another, with their bodies' statuses. */
palpa_status pal_copy_states(palpa_world *world, unsigned to, unsigned from,
                             pal_scene_test is_chosen);

/* Moves the body's frame if it has drifted from it, so that shifts stay small and precise. */
palpa_status pal_follow_body(palpa_body *body);

/* The state of one body, from its first slot, in memory from malloc. */
palpa_status pal_fetch_state(palpa_body *body, state_slice **slices);
palpa_status pal_store_state(palpa_body *body, const state_slice *slices);

/* The same for many bodies, one after another, in one transfer. Storing notes no edits. */
palpa_status pal_fetch_states(palpa_world *world, pal_bodies all, unsigned state,
                              state_slice **slices);
palpa_status pal_store_states(palpa_world *world, pal_bodies all, const state_slice *slices);

/* Their states have been set from outside, so what was known of them no longer holds. */
void pal_note_edits(palpa_world *world, pal_bodies all);

/* Plans that, for any array with an item for each slice of vertices. Returns the packed bytes. */
size_t pal_plan_packing(pal_copies *copies, pal_bodies all, size_t slice_size, bool packs);

/* Vertex v, in the caller's numbering, among those slices; in the world's frame and units. */
dvec pal_get_position(const pal_soft *soft, const state_slice *slices, size_t v);
dvec pal_get_velocity(const pal_soft *soft, const state_slice *slices, size_t v);
void pal_put_position(const pal_soft *soft, state_slice *slices, size_t v, dvec position);
void pal_put_velocity(const pal_soft *soft, state_slice *slices, size_t v, dvec velocity);

/* Its contact force in the last substep, as on the device. */
dvec pal_get_pushed(const pal_soft *soft, const state_slice *slices, size_t v);

#endif
