/* One linearised balance of a rod: a banded quadratic in its points' moves, with one more unknown
 * for the roll of its tip, and a one-sided spring for each touch of the wall. */
#ifndef PAL_PLANNING_CATHETER_SYSTEM_H
#define PAL_PLANNING_CATHETER_SYSTEM_H

#include "geometry/vector.h"

/* A bend couples three points. */
#define PAL_ROD_BAND 9

typedef struct pal_rod_row {
    double band[PAL_ROD_BAND]; /* from the diagonal on */
    double roll, force;
} pal_rod_row;

typedef struct pal_rod_touch {
    size_t link;
    double along;      /* from the link's first point, at 0, to its second, at 1 */
    dvec normal;       /* away from the wall */
    double level, gap; /* along that: where it starts to press, and the way there before the move */
    double force;      /* a guess, which the answer replaces */
    double now, change; /* the solver's: the gap, and its change and the force's in one step */
    double step;
} pal_rod_touch;

/* Borrows its arrays. Those for points have room for PAL_ROD_BAND / 3 more than `count`, which
 * stand still. */
typedef struct pal_rod_system {
    size_t count;
    pal_rod_row *rows, *factors; /* 3 for each point */
    double roll_stiffness, roll_torque;
    pal_rod_touch *touches;
    size_t touch_count;
    double wall_stiffness;
    double *moves, *trial; /* 3 for each point */
    double turn;
} pal_rod_system;

void pal_clear_rod_system(pal_rod_system *system, size_t count);

/* Adds half of stiffness |offset + sum of weights[k] move[point + k]|^2, for k below `span`. */
void pal_add_rod_spring(pal_rod_system *system, size_t point, size_t span, const double *weights,
                        double stiffness, dvec offset);

/* The same for two points, with a spring along one direction only. */
void pal_add_rod_strut(pal_rod_row *rows, size_t point, const double weights[2], dvec direction,
                       double stiffness, double offset);

void pal_add_rod_force(pal_rod_system *system, size_t point, dvec force);

/* Finds `moves`, `turn` and the touches' forces. Returns false if a number is not finite. */
bool pal_solve_rod_system(pal_rod_system *system);

#endif
