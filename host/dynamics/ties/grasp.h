/* Grasping only some of what lies between two jaws. */
#ifndef PAL_DYNAMICS_TIES_GRASP_H
#define PAL_DYNAMICS_TIES_GRASP_H

#include "dynamics/world.h"

typedef struct pal_grasper {
    palpa_body *jaws[2];
    double angle; /* rad: between them, which is allowed beyond the usual */
    /* NULL, or whether they pinch a body. They then take no other, and a rigid one for that alone.
     */
    bool (*pinch)(const void *user, const palpa_body *body);
    const void *user;
    palpa_body *holder; /* to which a rigid body is welded */
} pal_grasper;

/* Has the kernels made that a grasp by this rigid jaw will need, so that it causes no stall. */
palpa_status pal_prepare_grasp(palpa_body *jaw);

/* As palpa_grasp(), for jaws that are known to be a couple. No part of a tool is ever held. */
palpa_status pal_grasp(const pal_grasper *grasper, palpa_tie *grasp);

#endif
