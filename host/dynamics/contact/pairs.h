/* The pairs of features that may come into contact. */
#ifndef PAL_DYNAMICS_PAIRS_H
#define PAL_DYNAMICS_PAIRS_H

#include "dynamics/world.h"

/* Finds the pairs of outdated scenes anew, from the tracks. Those that were active
 * keep their contacts. Waits.
 */
palpa_status pal_find_pairs(palpa_world *world);

/* Drops the scene's contacts, which belong to a state that has been given up. */
void pal_forget_contacts(palpa_world *world, pal_scene *scene);

/* The world takes these in place of its couples, and of the held contacts of their scenes. */
void pal_adopt_couples(palpa_world *world, pal_couple *couples, size_t count);

/* Numbers the candidates' couples and pairs, and uploads both candidates and couples. The caller
 * frees *couples. */
palpa_status pal_list_couples(palpa_world *world, pal_couple **couples, size_t *count);

/* Refuses bodies whose contact would be lost in rounding. */
palpa_status pal_check_sizes(const pal_scene *scene);

void pal_free_pairs(palpa_context *context, pal_pairs *pairs);

#endif
