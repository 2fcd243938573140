/* Continuous collision of a robot that goes from one set of coordinates, at time 0, to another, at
 * time 1. Each joint moves at a constant rate, through as many turns as its numbers say. Ball and
 * floating joints take the shorter turn, and mimics follow. Limits are not checked.
 *
 * It is about surfaces. A robot that starts in touch hits at time 0, even if it is leaving. A link
 * that starts wholly inside an obstacle does not touch it: palpa/inside.h can tell. */
#ifndef PALPA_ROBOT_SWEEP_H
#define PALPA_ROBOT_SWEEP_H

#include "palpa/collider.h"
#include "palpa/robot.h"

#define PALPA_NO_OBJECT 0xffffffffU
#define PALPA_MAX_SWEEP_ANGLE 1e4 /* rad, of one joint in one motion */

/* A robot among obstacles, ready on the device. */
typedef struct palpa_sweeper palpa_sweeper;

/* In a pair of *parts*, a link has its own number, and object i is the robot's link_count + i. */
typedef struct palpa_sweeper_def {
    size_t size;
    const palpa_robot *robot; /* must outlive the sweeper */
    /* Only `mesh` and `pose` may be set. They are copied. Poses are in the robot's frame. */
    const palpa_object *objects;
    size_t object_count;
    /* NULL; or for each object the link that holds it, or PALPA_NO_LINK. A held object moves as a
     * part of that link, and its pose is in the link's coordinates. */
    const uint32_t *holders;
    /* Pairs of parts, 2 indices each, that are not tested: a base and the table under it. */
    palpa_array allowed;
    /* m: the distance at which the robot has hit an obstacle, and itself. The defaults are 0. */
    double clearance, self_clearance;
    bool self; /* whether to test the robot against itself; default true */
    /* Real robots have links that touch in every pose. So by default, pairs of moving parts that
     * touch at these coordinates are left out. NULL stands for the neutral ones. */
    const double *reference;
    bool keeps_touching; /* tests those pairs too */
} palpa_sweeper_def;

PALPA_API palpa_sweeper_def palpa_default_sweeper_def(void);

/* Compiles the kernel, and waits. On failure *sweeper is NULL. */
PALPA_API palpa_status palpa_create_sweeper(palpa_context *context, const palpa_sweeper_def *def,
                                            palpa_sweeper **sweeper);

/* Accepts NULL. */
PALPA_API void palpa_destroy_sweeper(palpa_sweeper *sweeper);

/* The pairs of parts that were left out for touching at the reference: 2 uint32 each, the lower
 * first. They live as long as the sweeper. */
PALPA_API palpa_array palpa_get_touching_parts(const palpa_sweeper *sweeper);

typedef struct palpa_sweep_hit {
    /* Of the first contact: never late, and at most 1e-4 early. It is INFINITY for a free motion,
     * whose indices below are then all 0xffffffff, and its vectors 0. */
    double time;
    uint32_t link;
    uint32_t held;       /* the object that touches, if it is one that the link holds */
    uint32_t other_link; /* what is hit: a link, an object, or an object and its holder */
    uint32_t object;
    uint32_t triangles[2]; /* of the two parts */
    double point[3];       /* m, on the first of them, in the robot's frame */
    double normal[3];      /* of unit length, from what is hit towards the link */
} palpa_sweep_hit;

/* `from` and `to` each hold `count` sets of coordinates, end to end. A motion of no length checks
 * one state. No answer depends on the others in the call. Waits. */
PALPA_API palpa_status palpa_sweep_robot(palpa_sweeper *sweeper, const double *from,
                                         const double *to, size_t count, palpa_sweep_hit *hits);

/* Only whether each motion would have a hit. It is quicker, since any contact will do. */
PALPA_API palpa_status palpa_check_motions(palpa_sweeper *sweeper, const double *from,
                                           const double *to, size_t count, bool *blocked);

#endif
