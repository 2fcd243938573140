/* How the implicit integrator's iterates lie in device memory.
 *
 * The unknown u is each node's move in the substep. From the last substep's move and gain,
 *
 *     velocity = rate (u - of_move last_move - of_velocity last_velocity)
 *     acceleration = per_time (velocity - kept last_velocity - of_gain last_gain)
 *
 * which covers BDF2, backward Euler, a first substep that needs no past, and no motion at all. */
#ifndef PAL_DYNAMICS_NEWTON_LAYOUT_H
#define PAL_DYNAMICS_NEWTON_LAYOUT_H

#include "dynamics/linear_layout.h"

typedef struct newton_slice {
    float guess[3][SLICE];      /* the first u */
    float force[3][SLICE];      /* all but contact's, inertia included, at u */
    float last_force[3][SLICE]; /* where the last solve began */
} newton_slice;

enum {
    NEWTON_IDLE,
    NEWTON_START, /* a substep, from the present state */
    NEWTON_MOVE,  /* by `advance` times the last solution */
    NEWTON_ACCEPT,
    NEWTON_REST /* brings the tracks back to the present state */
};

/* One for each scene. The host writes it before each run of launches, and reads it back after. */
typedef struct newton_state {
    uint action;
    uint takes_forces; /* whether the contacts take those that the last solve found */
    uint is_inelastic; /* whether the impacts of vertices count, as those of rigid bodies do */
    float advance;     /* a line search may lower it */
    float blend;       /* how far `from` first goes towards `to` */
    float time;        /* for which pins and kinematic bodies move */
    float rate, per_time, of_move, of_velocity, of_gain, kept;
    float ratio;    /* of the substep to the last one */
    float way[3];   /* its drift in that time */
    float firmness; /* makes up for the inertia that a long substep leaves contacts without */
    float duration; /* of an accepted substep's impulses */

    /* The bits of floats that are not negative, so that integer atomics can compare them. */
    uint travel;       /* the longest u, less the drift */
    uint miss, missed; /* the most by which a contact is not met: as a length, and in distances */
    uint active;       /* contacts */
    uint is_struck;    /* whether any of them stops a motion that was under way */
    float slope;       /* (last_force - force) . solution */
    float correction, motion, shift; /* weighted squares: of u - guess, u, and the shifts */
    /* Weighted products of soft bodies' last velocity: with itself, and with the gain's fall. */
    float speed, bend;
} newton_state;

#define TIE_LIMIT (-1.0f)
#define RAIL_LIMIT (-2.0f)

/* A coupling's contact, as a function of J u. */
typedef struct grip {
    uint pair;
    float stiffness, limit; /* of its friction; or TIE_LIMIT, or RAIL_LIMIT */
    float normal[3];
    float wanted[3];    /* its force at u, before that is cut back */
    float change[3];    /* J times the solution */
    float slope, curve; /* force . change, and change . W change */
} grip;

#endif
