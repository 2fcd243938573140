/* The least joint motion that keeps some pairs of triangles apart.
 *
 * The inequalities are those of depth/descent.h. But no coordinates make a robot's object norm
 * Euclidean, so each step factors the metric anew, as in the method of Gauss and Newton. */
#ifndef PAL_DEPTH_ROBOT_DESCENT_H
#define PAL_DEPTH_ROBOT_DESCENT_H

#include "depth/descent.h"
#include "depth/robot_motion.h"

/* The pairs of triangles between two limbs. */
typedef struct pal_touch {
    uint32_t limbs[2];
    pal_obstacles obstacles;
} pal_touch;

typedef struct pal_touches {
    pal_touch *items;
    size_t count;
} pal_touches;

typedef struct pal_robot_solver {
    pal_jointed *jointed;
    size_t touch_room;     /* in every list */
    pal_transform *places; /* of the coordinates at which it stands */
    const double *q;
    const pal_touch *touch; /* whose rows are being made */
    double *rows, *room;
} pal_robot_solver;

/* Returns whether there was memory. */
bool pal_start_solver(pal_robot_solver *solver, pal_jointed *jointed);
void pal_end_solver(pal_robot_solver *solver);

/* Returns whether the pair is new. A full list loses the touch with the widest gap. */
bool pal_add_touch(const pal_robot_solver *solver, pal_touches *list, const uint32_t limbs[2],
                   const uint32_t triangles[2]);

/* Of its nearest pair, where that was last measured. */
double pal_gap_of(const pal_touch *touch);

/* Gives each pair the axis along which it is farthest apart at q. */
void pal_choose_touch_axes(pal_robot_solver *solver, pal_touches *list, const double *q);

/* Places the limbs at q, which it borrows, and factors the metric there. Returns the motion's
 * length. `slope` is as in pal_factor_metric(). */
double pal_stand_at(pal_robot_solver *solver, const double *q, double *slope);

/* From where it stands, turns z into the step that is nearest to it, keeps to the limits and gives
 * the pairs this clearance. Returns whether there is one. */
bool pal_find_nearest_step(pal_robot_solver *solver, pal_touches *list, double clearance,
                           double *z);

/* Takes q towards a local minimum, by about `reach` at most, and returns the length there. Returns
 * INFINITY if it cannot part the pairs. */
double pal_descend_robot(pal_robot_solver *solver, pal_touches *list, double *q, double reach);

#endif
