/* Culling by a soft body's spherical hash, for the bodies that chose it. */
#ifndef PAL_DYNAMICS_HASHED_H
#define PAL_DYNAMICS_HASHED_H

#include "dynamics/world.h"

/* Gives the body, whose faces have been appended, its bins. */
palpa_status pal_make_hash(palpa_body *body, uint32_t rows);
void pal_free_hash(palpa_body *body);

/* Fills world->pairs.shuns for the faces of such bodies that are beyond the reach of all static and
 * kinematic meshes, by the balls. A hash that falls back rules out nothing. Waits. */
palpa_status pal_shun_far_faces(palpa_world *world, const body_search *searches, bool *has_shuns);

extern const pal_kernel *const pal_hashed_kernels[];

#endif
