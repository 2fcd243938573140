/* Poses as matrices. */
#ifndef PAL_GEOMETRY_POSE_H
#define PAL_GEOMETRY_POSE_H

#include "geometry/vector.h"
#include "palpa/pose.h"

/* Takes x to rows * x + shift. */
typedef struct pal_transform {
    dvec rows[3], shift;
} pal_transform;

/* From time 0 to time 1, as palpa_blend_poses() goes. */
typedef struct pal_motion {
    pal_transform start;
    dvec travel;
    dvec axis; /* in the world; of unit length unless the angle is 0 */
    double angle;
} pal_motion;

/* `what` names the pose in the message. */
palpa_status pal_check_pose(palpa_pose pose, const char *what, palpa_error *error);

pal_transform pal_pose_transform(palpa_pose pose);

/* The inverse of a transform that only turns and shifts. */
pal_transform pal_invert_rigid(pal_transform transform);

/* The box around the corners of the box from `min` to `max`, once they are transformed. */
void pal_transform_box(const pal_transform *transform, const double min[3], const double max[3],
                       dvec *low, dvec *high);

/* The shorter turn from a's rotation to b's: its axis in the world, times its angle. */
dvec pal_turn_between(palpa_pose a, palpa_pose b);

static inline dvec pal_transform_vector(const pal_transform *transform, dvec a)
{
    return (dvec){dvec_dot(transform->rows[0], a), dvec_dot(transform->rows[1], a),
                  dvec_dot(transform->rows[2], a)};
}

static inline dvec pal_transform_point(const pal_transform *transform, dvec a)
{
    return dvec_add(pal_transform_vector(transform, a), transform->shift);
}

#endif
