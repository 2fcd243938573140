/* A hierarchy's pose, as kernels take it. */
#include <math.h>

#include "collision/internal.h"

pal_placement pal_round_transform(const pal_transform *transform)
{
    const double shift[3] = {transform->shift.x, transform->shift.y, transform->shift.z};
    pal_placement placement;
    for (int k = 0; k < 3; k++) {
        const dvec row = transform->rows[k];
        float *to = placement.rows + 4 * k;
        to[0] = (float)row.x, to[1] = (float)row.y, to[2] = (float)row.z;
        to[3] = (float)shift[k];
    }
    return placement;
}

palpa_status pal_place_hierarchy(const palpa_hierarchy *tree, const palpa_pose *pose,
                                 const char *what, pal_placement *placement, double *largest)
{
    const palpa_pose chosen = pose ? *pose : palpa_pose_at(0, 0, 0);
    PAL_TRY(pal_check_pose(chosen, what, pal_error(tree->context)));
    const pal_transform transform = pal_pose_transform(chosen);
    dvec low, high;
    pal_transform_box(&transform, tree->info.min, tree->info.max, &low, &high);
    *largest = fmax(dvec_largest(low), dvec_largest(high));
    if (*largest > PALPA_MAX_COORDINATE)
        return PAL_REFUSE(tree->context, "%s puts the mesh beyond the limit of %g", what,
                          PALPA_MAX_COORDINATE);
    *placement = pal_round_transform(&transform);
    return PALPA_OK;
}
