/* The exact dynamics of a robot: one state in doubles on the host, or batches on a device. Time and
 * memory are linear in the links. palpa/robot.h gives the layout of q and v; efforts (tau) and
 * accelerations (qdd) are laid out as v. A mimic joint is a constraint that does no work. Limits,
 * dry friction and contact play no part: palpa/linkage.h has those. */
#ifndef PALPA_ROBOT_DYNAMICS_H
#define PALPA_ROBOT_DYNAMICS_H

#include "palpa/context.h"
#include "palpa/linkage.h"

/* The most joints of a robot that others may mimic. Each takes one more pass over the links. */
#define PALPA_MAX_MIMICKED 1024

typedef struct palpa_robot_solver palpa_robot_solver;
typedef struct palpa_robot_batch palpa_robot_batch;

/* What acts besides the joints' efforts, in the robot's frame. Calls take NULL for the defaults. */
typedef struct palpa_robot_forces {
    size_t size;
    double gravity[3]; /* m/s^2; default 0, 0, -9.81 */
    bool has_springs;  /* the joints' stiffness and damping act; default false */
    const palpa_link_load *loads;
    size_t load_count;
} palpa_robot_forces;

PALPA_API palpa_robot_forces palpa_default_robot_forces(void);

/* Work space, for one thread at a time. Borrows the robot. On failure *solver is NULL. */
PALPA_API palpa_status palpa_create_robot_solver(const palpa_robot *robot,
                                                 palpa_robot_solver **solver, palpa_error *error);

/* Accepts NULL. */
PALPA_API void palpa_destroy_robot_solver(palpa_robot_solver *solver);

/* Forward dynamics. v and tau may be NULL for zeros. Refuses a state in which some joint has no
 * inertia to move, and names it. */
PALPA_API palpa_status palpa_find_accelerations(palpa_robot_solver *solver, const double *q,
                                                const double *v, const double *tau,
                                                const palpa_robot_forces *forces, double *qdd,
                                                palpa_error *error);

/* Inverse dynamics. v and qdd may be NULL for zeros; with both so, it compensates gravity. */
PALPA_API palpa_status palpa_find_efforts(palpa_robot_solver *solver, const double *q,
                                          const double *v, const double *qdd,
                                          const palpa_robot_forces *forces, double *tau,
                                          palpa_error *error);

/* Borrows the robot, and compiles the kernel. On failure *batch is NULL. */
PALPA_API palpa_status palpa_create_robot_batch(palpa_context *context, const palpa_robot *robot,
                                                palpa_robot_batch **batch);

/* Comes before the end of its context. Accepts NULL. */
PALPA_API void palpa_destroy_robot_batch(palpa_robot_batch *batch);

/* Forward dynamics of many states, each an item of the arrays. v and tau may be left out, and qdd
 * overlaps none of them. Waits. After a failure qdd holds nothing of use.
 *
 * The device works in floats, and checks each answer by inverse dynamics. Where it may be off by
 * 1e-3 of the state's largest acceleration, or of 1 if that is more, the host finds it again in
 * doubles. So it does for all, if there are loads. *in_doubles, unless NULL, counts those states.
 */
PALPA_API palpa_status palpa_find_batch_accelerations(palpa_robot_batch *batch, palpa_array q,
                                                      palpa_array v, palpa_array tau,
                                                      const palpa_robot_forces *forces,
                                                      palpa_array qdd, size_t *in_doubles);

#endif
