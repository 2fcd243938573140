/* Coarsening a closed surface that lies on a field's zero. */
#ifndef PAL_SKIN_DECIMATE_H
#define PAL_SKIN_DECIMATE_H

#include "geometry/carve.h"

/* Leaves `count` vertices, if no more than that must stay, and well-shaped triangles whose edges go
 * with `spacing`. The field should be near to a distance. */
palpa_status pal_decimate(palpa_mesh *mesh, size_t count, pal_field field, pal_field spacing,
                          palpa_error *error);

#endif
