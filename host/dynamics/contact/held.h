/* Active contacts on the host, in a form that holds wherever their bodies lie in the arrays. */
#ifndef PAL_DYNAMICS_HELD_H
#define PAL_DYNAMICS_HELD_H

#include "dynamics/choice.h"

/* Fills a zeroed list for each scene. Free their items even after a failure. Waits. */
palpa_status pal_read_held(palpa_world *world, pal_choice choice, pal_held_list *lists);

/* The scene takes the list in place of its contacts. They return with the next search. */
void pal_put_held(palpa_world *world, pal_scene *scene, pal_held_list list);

/* Does both, so that the scenes' bodies may move or go. */
palpa_status pal_hold_contacts(palpa_world *world, pal_choice choice);

/* Before a search: makes all scenes' lists into pairs, as if the last search had found them. */
palpa_status pal_revive_contacts(palpa_world *world);

#endif
