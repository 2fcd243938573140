/* The definition of a cloth with levels, as that of its finest mesh. */
#ifndef PAL_DYNAMICS_FINEST_H
#define PAL_DYNAMICS_FINEST_H

#include "dynamics/world.h"
#include "geometry/levels.h"

/* What that definition borrows. */
typedef struct pal_finest {
    pal_levels levels;
    double *vertices, *values[3];
} pal_finest;

/* `def` has a cloth's triangles for its tets. Free `finest`, which starts zeroed, even on failure.
 */
palpa_status pal_subdivide_def(palpa_body *body, uint32_t levels, palpa_soft_body_def *def,
                               pal_finest *finest);

void pal_free_finest(pal_finest *finest);

#endif
