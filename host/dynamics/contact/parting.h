/* Bodies that start in touch. Between two features at no distance there is no direction to push
 * in, so one body is first drawn in there, by a sliver of the contact thickness. Contact then eases
 * them out to the whole of it. */
#ifndef PAL_DYNAMICS_PARTING_H
#define PAL_DYNAMICS_PARTING_H

#include "dynamics/world.h"

/* Edits the present state of each scene that is not parted. Bodies that overlap by more than their
 * thickness are left to dynamics/ties/overlaps.h, for the step of `dt` that is to come. */
palpa_status pal_part_bodies(palpa_world *world, double dt);

/* Takes the scene's posed bodies back to their shapes at the step's start. */
void pal_undo_insets(const pal_scene *scene);

#endif
