/* A catheter's way through a vessel, and the forces that it takes. Any unit of length may stand for
 * the metre, if the diameter and the stiffnesses are given in it too. */
#ifndef PALPA_CATHETER_H
#define PALPA_CATHETER_H

#include "palpa/guide.h"

#define PALPA_MAX_CATHETER_JOINTS 10000

typedef struct palpa_catheter_def {
    size_t size;
    palpa_search search; /* default: seed 0, and 60 s */
    palpa_walls vessel;  /* its ends may be open, and its triangles face either way */
    double entry[3], direction[3], target[3];
    double diameter;            /* m; default 1.35e-3 */
    double bending_stiffness;   /* N m^2: EI; default 1e-4 */
    double torsional_stiffness; /* N m^2: GJ; 0, the default, is that of a uniform rod */
    double friction;            /* against the wall, from 0 to 1; default 0.1 */
    double length;              /* m; 0, the default, is as long as the way needs */
    size_t joints, active;      /* 0, the defaults, have them chosen */
    /* At rest, the last `tip_length` m are an arc of `tip_angle` rad, from 0 to pi. With a length
     * of 0, the default, both are chosen: a straight tip, if that gets there. */
    double tip_length, tip_angle;
} palpa_catheter_def;

PALPA_API palpa_catheter_def palpa_default_catheter_def(void);

/* At a waypoint. */
typedef struct palpa_catheter_state {
    double insertion, twist; /* m and rad, of the base */
    double bend_radius;      /* m: the tightest; INFINITY if it is straight */
    double wall_force;       /* N: the greatest at one place */
    double base_force;       /* N, along the direction of entry */
    double base_torque;      /* N m, about it */
} palpa_catheter_state;

typedef struct palpa_catheter_plan {
    /* Each waypoint is a shape: x, y, z of each point of the axis, from the base to the tip. Points
     * that have yet to go in lie at the entry. Between two shapes, each point moves in a straight
     * line. The length is that of the tip's track, in m. */
    palpa_path path;
    palpa_catheter_state *states;
    /* So many waypoints, from the first, come of pushing and twisting the base alone. In the rest
     * the tip is led on to the target itself, and the forces are given as 0. */
    size_t pushed_count;
    /* Whether pushing brought the tip level with the target. If not, the path's reason says so, and
     * the peaks and the least bend radius are NaN. */
    bool arrives;
    /* It butts the wall or kinks at every aim that was tried, and is forced on. The peaks are then
     * sensitive to the least change of the input. The reason says so too. */
    bool is_forced;
    double miss;                              /* m: from there to the target */
    double tip_length, tip_angle;             /* m and rad: as given, or as chosen */
    double insertion_length, min_bend_radius; /* m: at the end; and the least while it is pushed */
    double peak_wall_force, peak_base_force, peak_base_torque; /* N, N and N m */
} palpa_catheter_plan;

/* Free the plan with palpa_free_catheter_plan(). On failure it is empty. */
PALPA_API palpa_status palpa_plan_catheter(palpa_context *context, const palpa_catheter_def *def,
                                           palpa_catheter_plan *plan);

/* Leaves it empty. Accepts NULL. */
PALPA_API void palpa_free_catheter_plan(palpa_catheter_plan *plan);

/* Where the tip comes to rest under a force, in N, when the whole catheter is clamped at the entry
 * and no vessel is there. The definition needs a `length`, and no target. */
PALPA_API palpa_status palpa_bend_catheter(const palpa_catheter_def *def, const double force[3],
                                           double tip[3], palpa_error *error);

#endif
