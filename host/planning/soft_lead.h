/* Leading a soft robot along one track. It glides in the track's shapes while those are free, and
 * is simulated where they are not. */
#ifndef PAL_PLANNING_SOFT_LEAD_H
#define PAL_PLANNING_SOFT_LEAD_H

#include "planning/soft_push.h"

typedef struct pal_leader {
    pal_soft_trail *trail;
    pal_pusher *pusher;
    pal_soft_track track;
    const double *lead_weights; /* the lead is this mean of the vertices */
    double squeeze;
    pal_soft_posture at;   /* of the trail's last shape, or near it */
    double *shape, *spare; /* room for two */
} pal_leader;

/* From the trail's last shape, which is the start. If it does not arrive, `at` is where it jammed.
 */
palpa_status pal_lead_soft_robot(pal_leader *leader, bool *arrived);

/* Moves to a posture, if one straight move is proven. */
palpa_status pal_try_posture(pal_leader *leader, pal_soft_posture posture, bool *moved);

/* Simulates it past `blocked`, until it can glide again or is at the end. */
palpa_status pal_steer_soft_robot(pal_leader *leader, double blocked, bool *passed);

/* Lets it relax with its lead at the goal. *miss is how far that ends up from there. */
palpa_status pal_relax_soft_robot(pal_leader *leader, dvec goal, double *miss);

#endif
