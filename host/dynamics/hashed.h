/* Culling by a soft body's spherical hash, for the bodies that chose it. */
#ifndef PAL_DYNAMICS_HASHED_H
#define PAL_DYNAMICS_HASHED_H

#include "dynamics/world.h"

/* Gives the body, whose faces have been appended, its bins. */
palpa_status pal_make_hash(palpa_body *body, uint32_t rows);
void pal_free_hash(palpa_body *body);

/* Empties world->pairs.boxes for faces that are beyond the couple's margin, by the anchors. Leaves
 * them all if the hash falls back. Waits. */
palpa_status pal_drop_far_faces(palpa_world *world, const pal_couple *couple, couple_search search);

extern const pal_kernel *const pal_hashed_kernels[];

#endif
