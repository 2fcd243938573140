/* The scenes of a world, and what the device is told of them and their bodies. */
#ifndef PAL_DYNAMICS_SCENES_H
#define PAL_DYNAMICS_SCENES_H

#include "dynamics/world.h"

pal_scene pal_empty_scene(void);

/* All that it owns but its bodies and its jointed bodies. */
void pal_free_scene(pal_scene *scene);

/* What a scene's own numbers have to say in later steps. Snapshots hold the same. */
void pal_copy_history(pal_scene *to, const pal_scene *from);

/* If `status` is a refusal, it ends this scene's step and not the others', and PALPA_OK returns. */
palpa_status pal_blame_scene(palpa_world *world, pal_scene *scene, palpa_status status);

/* Adds the body to the end of the scene that it names. */
void pal_join_scene(palpa_body *body);

/* Lists the scene's bodies by their ranks, until the next call. */
palpa_status pal_rank_bodies(palpa_world *world, const pal_scene *scene);

static inline palpa_body *const *pal_ranked_bodies(const palpa_world *world)
{
    return world->ranked.items;
}

/* Makes room, and fills it with a word. */
palpa_status pal_reserve_filled(palpa_context *context, pal_buffer *buffer, size_t size,
                                uint32_t word);

/* After bodies have come or changed: uploads their facts, and makes room for all that has an item
 * for each slot. */
palpa_status pal_lay_out(palpa_world *world);

/* Starts the host's copy of a scene's scene_state, with nothing to do. */
scene_state *pal_clear_scene_state(palpa_world *world, const pal_scene *scene);

/* Whether the run that its scene_state has been set for reaches the end of its span. */
static inline bool pal_may_end(const palpa_world *world, const pal_scene *scene)
{
    return scene->span.done + pal_state_of(world, scene)->count == scene->span.count;
}

/* All scenes' copies go to the device, or come back. Neither waits. */
palpa_status pal_queue_scene_states(palpa_world *world);
palpa_status pal_fetch_scene_states(palpa_world *world);

/* Ends the scene's step with PALPA_STEP_FAILED, and this message. */
#define PAL_FAIL_SCENE(scene, ...)                                                                 \
    ((scene)->is_stepping = false, (scene)->status = PALPA_STEP_FAILED,                            \
     pal_set_message(&(scene)->failure, __VA_ARGS__))

#endif
