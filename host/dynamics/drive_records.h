/* What a body keeps of the drive that pulls it: see dynamics/drive.h. */
#ifndef PAL_DYNAMICS_DRIVE_RECORDS_H
#define PAL_DYNAMICS_DRIVE_RECORDS_H

#include "geometry/vector.h"
#include "palpa/body.h"

typedef struct pal_spring {
    double stiffness, damping, limit;
} pal_spring;

typedef struct pal_mass {
    double mass, inertia[6]; /* as in a pal_rigid, as is the next */
    dvec centre;
} pal_mass;

typedef struct pal_drive {
    palpa_body *lead, *next; /* as on the device, or NULL; so are the next three */
    pal_spring moving, turning;
    dvec axis;
    bool has_weight;
    dvec pivot; /* in the world: the point that its rails go through, if it has any */

    /* In the world; or, only their rotations, against the lead. */
    palpa_pose goal, target;
    double left;   /* s from `began`, in which the goal reaches the target */
    double began;  /* s into the step */
    bool is_proxy; /* of a jointed body, which sets the goal for each interval */

    pal_mass own; /* what the body has without it */
} pal_drive;

#endif
