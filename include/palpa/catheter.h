/* A catheter's way through a vessel, and the forces that it takes. */
#ifndef PALPA_CATHETER_H
#define PALPA_CATHETER_H

#include "palpa/guide.h"

typedef struct palpa_catheter_def {
    size_t size;
    palpa_search search; /* default: seed 0, and 60 s */
    palpa_walls vessel;  /* its ends may be open, and its triangles face either way */
    double entry[3], direction[3], target[3];
    double diameter;            /* m; default 1.35e-3 */
    double bending_stiffness;   /* N m^2: EI */
    double torsional_stiffness; /* N m^2: GJ; 0, the default, is that of a uniform rod */
    double friction;            /* against the wall */
    double length;              /* m; 0, the default, is as long as the way needs */
    size_t joints, active;      /* 0, the defaults, have them chosen */
} palpa_catheter_def;

PALPA_API palpa_catheter_def palpa_default_catheter_def(void);

/* At a waypoint. */
typedef struct palpa_catheter_state {
    double insertion, twist; /* m and rad, of the base */
    double bend_radius;      /* m: the tightest */
    double wall_force;       /* N: the greatest at one place */
    double base_force;       /* N, along the direction of entry */
    double base_torque;      /* N m, about it */
} palpa_catheter_state;

typedef struct palpa_catheter_plan {
    /* Each waypoint is a shape: x, y, z of each point of the axis, from the base to the tip. The
     * length is that of the tip's track, in m. */
    palpa_path path;
    palpa_catheter_state *states;
    double insertion_length, min_bend_radius;                  /* m */
    double peak_wall_force, peak_base_force, peak_base_torque; /* N, N and N m */
} palpa_catheter_plan;

/* Free the plan with palpa_free_catheter_plan(). On failure it is empty. */
PALPA_API palpa_status palpa_plan_catheter(palpa_context *context, const palpa_catheter_def *def,
                                           palpa_catheter_plan *plan);

/* Leaves it empty. Accepts NULL. */
PALPA_API void palpa_free_catheter_plan(palpa_catheter_plan *plan);

#endif
