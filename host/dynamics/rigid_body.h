/* Bodies that have no elements. */
#ifndef PAL_DYNAMICS_RIGID_BODY_H
#define PAL_DYNAMICS_RIGID_BODY_H

#include "dynamics/world.h"

/* Uploads a posed body's points, each drawn in along its normal by the `inset` of its status. */
palpa_status pal_upload_points(palpa_body *body);

#endif
