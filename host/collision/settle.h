/* Continuous collision in float64, along the true paths, for the pairs that the device leaves. */
#ifndef PAL_COLLISION_SETTLE_H
#define PAL_COLLISION_SETTLE_H

#include "geometry/pose.h"

/* A vertex and a face, or two edges. */
typedef struct pal_approach {
    bool edges;
    dvec from[4], to[4];          /* at time 0 and time 1, before they are placed */
    const pal_motion *motions[2]; /* of each feature, or NULL */
    double thickness;
    double slack; /* how far the distance may be from that of the unrounded input */
} pal_approach;

/* The time of the first hit from `start` to `end`, or INFINITY. It is never late. Sets *resting as
 * palpa/impact.h has it. */
double pal_settle(const pal_approach *pair, double start, double end, bool *resting);

#endif
