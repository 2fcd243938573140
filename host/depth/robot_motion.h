/* A robot's links and an obstacle, as bodies that steps in the joints move, and how far they do.
 *
 * A step has a number for each of the robot's speeds. Those of ball and floating joints are along
 * the axes of the joint's origin, and a floating one turns about its first surface's centre.
 * Places are from the centre of the first link as it is given, which keeps sums of squares small.
 */
#ifndef PAL_DEPTH_ROBOT_MOTION_H
#define PAL_DEPTH_ROBOT_MOTION_H

#include "articulation/robot.h"
#include "depth/piece.h"

#define PAL_NO_TWIST UINT32_MAX

/* The first is the obstacle. The rest are the links that have a surface. */
typedef struct pal_limb {
    pal_piece piece;
    uint32_t link;
    uint32_t twist; /* the last that moves it */
    dvec spread[3]; /* the mean of x x' about its centre */
    uint32_t first_node, first_slot, first_vertex, first_seed; /* on the device */
} pal_limb;

/* Of masses of 1, about the origin: as in geometry/integrals.h. */
typedef struct pal_load {
    double mass;
    dvec first, second[3];
    dvec force, torque;
} pal_load;

/* One freedom of one joint. It gives the point x the velocity shift + spin x x. */
typedef struct pal_twist {
    uint32_t speed; /* whose number it takes */
    uint32_t above; /* the one before it, on the way from the root */
    dvec spin, shift;
    pal_load load; /* of all that it moves */
} pal_twist;

typedef struct pal_jointed {
    const palpa_robot *robot;
    size_t size, coordinate_count; /* of a step, and of q */
    pal_limb *limbs;
    pal_twist *twists;
    size_t limb_count, twist_count;
    dvec pivot;    /* of a floating root, in its coordinates */
    double radius; /* of a link, on average */

    /* For a query. */
    double *given;
    double *lower, *upper; /* for each speed; a ball joint's first has its greatest angle */
    palpa_pose base;
    pal_transform *given_places; /* for each limb, as are all places */
    double pad;                  /* as in a pal_probe_plan */

    palpa_pose *poses; /* of the segments, as last placed */
    double *factor;    /* rows of the lower triangle L, where the metric is L' L */
} pal_jointed;

/* From the robot and the limbs' pieces. Returns whether there was memory. */
bool pal_link_limbs(pal_jointed *j);
void pal_unlink_limbs(pal_jointed *j);

void pal_give_robot(pal_jointed *j, const double *q, palpa_pose obstacle);

void pal_place_limbs(pal_jointed *j, const double *q, pal_transform *places);

/* From the second's coordinates into the first's. */
pal_transform pal_relative_place(const pal_transform *first, const pal_transform *second);

/* The object norm of a limb between two places, squared; and the root of the links' sum. */
double pal_squared_move(const pal_limb *limb, const pal_transform *from, const pal_transform *to);
double pal_motion_length(const pal_jointed *j, const pal_transform *from, const pal_transform *to);

/* q after `share` of a step, held within the limits. `to` may be q. */
void pal_take_step(const pal_jointed *j, const double *q, const double *step, double share,
                   double *to);
void pal_step_between(const pal_jointed *j, const double *from, const double *to, double *step);

/* The turn of a ball joint from 0, as its axis times its angle. */
dvec pal_ball_turn(const double *quaternion);

/* Takes off whole turns that bring a hinge nearer to where it was given. */
void pal_unwind(const pal_jointed *j, double *q);

/* For the coordinates that were placed last. All below needs it. */
void pal_find_twists(pal_jointed *j);

/* Adds the efforts of a force and of a torque about the origin, on a limb. */
void pal_add_efforts(const pal_jointed *j, uint32_t limb, dvec force, dvec torque, double *efforts);

/* The greatest angle by which a step turns any joint or link, were it linear. */
double pal_turn_of_step(pal_jointed *j, const double *step);

/* Factors the metric: the mass matrix of links that weigh 1, with `damping` more inertia in each
 * joint. `slope` gets the gradient of half the squared length of the motion to these places. */
void pal_factor_metric(pal_jointed *j, const pal_transform *places, double damping, double *slope);

/* In coordinates z = L step, lengths are Euclidean. These work in place. */
void pal_efforts_to_z(const pal_jointed *j, double *efforts);
void pal_z_to_step(const pal_jointed *j, double *z);

#endif
