/* The scenes that a caller has chosen, and a body's counterparts in them. */
#ifndef PAL_DYNAMICS_CHOICE_H
#define PAL_DYNAMICS_CHOICE_H

#include "dynamics/world.h"

typedef struct pal_choice {
    uint32_t *scenes;
    size_t count;
} pal_choice;

/* `scenes` is as in palpa/batch.h. Free choice->scenes even after a failure. */
palpa_status pal_choose_scenes(palpa_world *world, const palpa_array *scenes, bool each_once,
                               pal_choice *choice);

/* Refuses a number that is no scene's. */
palpa_status pal_check_scene(const palpa_world *world, size_t scene);

/* Free peers->bodies even after a failure. */
palpa_status pal_choose_peers(palpa_body *body, const palpa_array *scenes, bool each_once,
                              pal_bodies *peers);

/* All bodies of those scenes, scene by scene. Likewise. */
palpa_status pal_list_bodies(palpa_world *world, pal_choice choice, pal_bodies *all);

/* Returns the status. In a batch, the message of a refusal gets the scene's number. */
palpa_status pal_in_scene(const palpa_world *world, size_t scene, palpa_status status);

#endif
