/* Grasping only some of what lies between two jaws. */
#ifndef PAL_DYNAMICS_TIES_GRASP_H
#define PAL_DYNAMICS_TIES_GRASP_H

#include "dynamics/world.h"

typedef struct pal_grasper {
    palpa_body *jaws[2];
    palpa_body *holder;                                      /* to which a rigid body is welded */
    bool (*takes)(const void *user, const palpa_body *body); /* NULL for all */
    const void *user;
} pal_grasper;

/* As palpa_grasp(), for jaws that are known to be a couple. No part of a tool is ever held. */
palpa_status pal_grasp(const pal_grasper *grasper, palpa_tie *grasp);

#endif
