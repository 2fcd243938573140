/* A drive pulls a free body to a moving goal, by isotropic springs at its centre. Its inertia is
 * isotropic too, so the springs only add to its own blocks, and no solver has to know of them. */
#ifndef PAL_DYNAMICS_DRIVE_LAYOUT_H
#define PAL_DYNAMICS_DRIVE_LAYOUT_H

#include "dynamics/scene_layout.h"

typedef struct drive_spring {
    float stiffness, damping, limit;
} drive_spring;

/* Whether the impulse of a body's contacts is added up, and whether from 0 in the coming run. */
enum {
    TALLY_NONE,
    TALLY_ON,
    TALLY_ANEW
};

/* One for each body, which means something if that is BODY_DRIVEN. Times count from the start of
 * a run. A body that has a lead only turns against that, about an axis. */
typedef struct drive {
    uint slot;
    uint skipped; /* substeps by which times start earlier than that */
    uint tally;
    uint lead, next; /* bodies, or NOTHING; `next` runs from a lead through those that it leads */
    drive_spring moving, turning;
    float goal[3], velocity[3];
    float base[4], spin[3], axis[3]; /* in the lead's axes, if it has one */
    float lasts;                     /* the time for which the goal moves */
    float weight[3], lever[3];       /* a force, and where it acts, in the body's axes */
} drive;

#endif
