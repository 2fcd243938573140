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
palpa_status pal_hold_all_contacts(palpa_world *world);

/* Takes the body's contacts off its scene's list. */
void pal_drop_held_of(const palpa_body *body);

/* Active contacts as the device has them, in the order of their pairs. */
typedef struct pal_actives {
    const pal_couple **couples; /* for each */
    contact *contacts;
    size_t count;
} pal_actives;

/* Those of the couples that are wanted. Free both arrays even after a failure. Waits if any is. */
palpa_status pal_read_actives(palpa_world *world, bool (*is_wanted)(const pal_couple *c),
                              pal_actives *actives);

/* Before a search: makes all scenes' lists into pairs, as if the last search had found them. */
palpa_status pal_revive_contacts(palpa_world *world);

#endif
