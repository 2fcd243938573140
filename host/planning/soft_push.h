/* Simulating a soft robot in a world, where it has to touch the walls. The world has neither
 * gravity nor friction, and its forces and times follow from the robot's stiffness. */
#ifndef PAL_PLANNING_SOFT_PUSH_H
#define PAL_PLANNING_SOFT_PUSH_H

#include "planning/soft_track.h"
#include "planning/soft_trail.h"

/* Zeroed, with a trail, it is ready. The world is made when it is first needed. */
typedef struct pal_pusher {
    pal_soft_trail *trail;
    palpa_world *world;
    palpa_body *body;
    double *forces, *shape;
    uint32_t *everyone;
    size_t steps; /* so far */

    double step, pressure;
    double last_substep; /* of those that this run may take */
} pal_pusher;

void pal_free_pusher(pal_pusher *pusher);

/* Starts a run from the trail's last shape, at rest. It may cost `effort` times the usual most. */
palpa_status pal_start_pushing(pal_pusher *pusher, double effort);

/* Clears the forces for the next step. */
void pal_clear_forces(pal_pusher *pusher);

/* The pull of a spring that is stretched so far, on every bit of mass at a vertex. */
void pal_pull_vertex(pal_pusher *pusher, size_t vertex, dvec stretch);

/* Presses the surface in, towards each vertex's axis. The square of that one's length is the share
 * by which the robot would narrow there; NULL is none. Adds the pressure that keeps its volume. */
void pal_press_robot(pal_pusher *pusher, const double *axes);

/* Takes a step, and adds its shape to the trail. *jammed tells that the run can go no farther. */
palpa_status pal_push_once(pal_pusher *pusher, bool *jammed);

#endif
