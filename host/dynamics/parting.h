/* Bodies that start in touch. Between two features at no distance there is no direction to push
 * in, so one body is first drawn in there, by a sliver of the contact thickness. Contact then eases
 * them out to the whole of it. */
#ifndef PAL_DYNAMICS_PARTING_H
#define PAL_DYNAMICS_PARTING_H

#include "dynamics/world.h"

/* Edits the present state of each scene that is not parted. Refuses bodies that overlap by more
 * than their thickness. */
palpa_status pal_part_bodies(palpa_world *world);

#endif
