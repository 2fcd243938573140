/* Bodies that have no elements. */
#ifndef PAL_DYNAMICS_RIGID_BODY_H
#define PAL_DYNAMICS_RIGID_BODY_H

#include "dynamics/world.h"

/* Sets the body's box, size, area and volume from its triangles, with their vertices there. */
palpa_status pal_measure_surface(palpa_body *body, double *points);

/* Appends a slot for each vertex of its rest shape, which no force moves yet, and its faces. */
palpa_status pal_append_nodes(palpa_body *body, pal_pin pin);

/* Uploads a posed body's points, each drawn in along its normal by the `inset` of its status. */
palpa_status pal_upload_points(palpa_body *body);

/* m: of a posed body's triangles, from a point in its own coordinates. */
double pal_radius_about(const palpa_body *body, dvec centre);

/* Refuses a body that is not free, static or kinematic. */
palpa_status pal_require_posed(const palpa_body *body);

/* As palpa_place_body(), for counterparts of `model`. `motions` has a velocity and a spin for each,
 * or is NULL. */
palpa_status pal_place_bodies(palpa_body *model, pal_bodies peers, const palpa_pose *poses,
                              const double *motions);

#endif
