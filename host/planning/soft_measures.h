/* Volumes and energies of a soft robot's shapes. */
#ifndef PAL_PLANNING_SOFT_MEASURES_H
#define PAL_PLANNING_SOFT_MEASURES_H

#include "planning/soft_robot.h"

static inline double pal_tet_volume_in(const double *shape, const uint32_t tet[4])
{
    return dvec_tet_volume(dvec_at(shape, tet[0]), dvec_at(shape, tet[1]), dvec_at(shape, tet[2]),
                           dvec_at(shape, tet[3]));
}

/* The weights add up to 1. */
dvec pal_mean_of_shape(const pal_soft_robot *robot, const double *weights, const double *shape);

void pal_shift_shape(const pal_soft_robot *robot, dvec by, double *shape);

/* Shares of volumes at rest, over the whole of a straight move. */
typedef struct pal_volume_range {
    double change;    /* of the robot: the greatest, in size */
    double least_tet; /* the least that any tet keeps */
    double last;      /* of the robot: its change at the end, with its sign */
} pal_volume_range;

pal_volume_range pal_range_of_volumes(const pal_soft_robot *robot, const double *from,
                                      const double *to);

/* J: of a corotated solid with the caller's moduli. No tet is inverted. */
double pal_energy_of_shape(const pal_soft_robot *robot, const double *shape);

/* The shape at rest, turned to lie as near to this one as it can, with its centre at the origin. */
void pal_fit_rest_shape(const pal_soft_robot *robot, const double *shape, double *fitted);

#endif
