/* Easing apart bodies that overlap. While a couple does, it has no ordinary pairs, but gets
 * one-sided bonds at each step's start. `dt` is the step that is to come, or 0. */
#ifndef PAL_DYNAMICS_TIES_OVERLAPS_H
#define PAL_DYNAMICS_TIES_OVERLAPS_H

#include "dynamics/world.h"

/* Before anything in a step can fail; and after it has. */
palpa_status pal_keep_overlaps(palpa_world *world, pal_scene *scene);
void pal_restore_overlaps(pal_scene *scene);

/* Gives each overlap its bonds. A scene in which one is over has to be parted again. */
palpa_status pal_renew_overlaps(palpa_world *world, double dt);

/* Notes that two bodies overlap, of which the first is the likelier to give way. */
palpa_status pal_note_overlap(palpa_body *body, palpa_body *other);

/* In scenes that are being parted, notes the bodies that lie wholly in a soft or a free one. */
palpa_status pal_note_nested_bodies(palpa_world *world);

/* Gives bonds to the overlaps that have just been noted. */
palpa_status pal_begin_overlaps(palpa_world *world, double dt);

/* Once bodies have been parted: takes back the speed that opened overlaps, and drops those that
 * are over. */
palpa_status pal_end_overlaps(palpa_world *world);

/* After a step that was taken, before its ledger is closed. */
void pal_age_overlaps(pal_scene *scene, double dt);

#endif
