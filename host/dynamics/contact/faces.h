/* Surfaces as contact reads them. */
#ifndef PAL_DYNAMICS_FACES_H
#define PAL_DYNAMICS_FACES_H

#include "dynamics/world.h"

/* Appends the body's triangles to the shared faces. Those of a body with nodes are sorted by
 * colour: two of one colour share no vertex. */
palpa_status pal_append_faces(palpa_body *body);

/* A unit normal for each vertex, when they are at `points`; zero for those off the surface. */
palpa_status pal_find_outward(const palpa_body *body, const double *points, double *outward);

#endif
