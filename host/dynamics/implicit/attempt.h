/* One scene's attempt at an implicit substep. The host decides from a few sums what comes next. */
#ifndef PAL_DYNAMICS_IMPLICIT_ATTEMPT_H
#define PAL_DYNAMICS_IMPLICIT_ATTEMPT_H

#include <string.h>

#include "dynamics/implicit/linear.h"
#include "dynamics/newton_layout.h"

/* What it is waiting for. */
typedef enum pal_stage_of_attempt {
    PAL_OVER,
    PAL_TO_PLAN,
    PAL_TO_START,
    PAL_TO_MOVE,
    PAL_TO_SOLVE,
    PAL_TO_ACCEPT,
    PAL_TO_GIVE_UP
} pal_stage_of_attempt;

typedef enum pal_scheme {
    PAL_BDF2,
    PAL_FIRST_STEP,  /* exact for a constant force, and needs no past */
    PAL_FIRST_AGAIN, /* nearly that, but it damps the velocities that it would flip for ever */
    PAL_BACKWARD_EULER,
    PAL_STILL /* drags towards rest, with no velocity */
} pal_scheme;

/* Lengths are in the world's unit. */
typedef struct pal_substep {
    double length; /* s; when settling, only a measure of the drag */
    pal_scheme scheme;
    double ratio;           /* to the last one's length */
    dvec way;               /* m: the scene's drift in it */
    double reach;           /* the farthest that one Newton step may go */
    double size, thickness; /* the least among its bodies */
    double lasting;         /* how far a node may go before the matrix is made anew */
    bool is_inelastic;
    uint32_t allowance; /* of the budget */

    uint32_t solves, moves, iterations;
    uint32_t blocked, backtracks; /* in a row */
    bool is_free, is_struck, takes_forces, is_fresh, is_measured;
    double advance, advanced;     /* of the last solution: next, and in all */
    double share, blend, blended; /* of the way from `from` to `to`: free, to go next, and gone */
    double work, step;            /* of the last solution */
    double stale; /* the farthest that a node may have gone since the matrix was made */
    double allowed, travel, residual;
    uint32_t trouble;
    bool has_converged;
} pal_substep;

typedef struct pal_attempt {
    pal_stage_of_attempt stage;
    pal_substep substep;
    double longest;     /* s; 0 for any */
    uint32_t spent;     /* of the budget, in this step */
    uint32_t settlings; /* substeps so far */
    double settled;     /* the sum of their moves */
} pal_attempt;

static inline pal_attempt *pal_attempt_of(const palpa_world *world, const pal_scene *scene)
{
    return world->implicit.attempts + (scene - world->scenes);
}

/* The host's copy. */
static inline newton_state *pal_newton_of(const palpa_world *world, const pal_scene *scene)
{
    return world->implicit.own_newtons + (scene - world->scenes);
}

static inline double pal_float_of(uint32_t bits)
{
    float number = 0;
    memcpy(&number, &bits, sizeof number);
    return number;
}

/* As in a scene_state, with no couple to blame. */
static inline uint32_t pal_plain_trouble(uint32_t kind)
{
    return kind << TROUBLE_SHIFT | ((1U << TROUBLE_SHIFT) - 1);
}

/* choice.c. Whether a rigid body could rest on a far lighter one, or on a cloth. Neither gives way.
 */
bool pal_has_crushing_weight(const pal_scene *scene);

/* substeps.c. Starts a scene on a step of `dt`. */
void pal_begin_attempts(palpa_world *world, const pal_scene *scene, double dt);

/* Chooses the next substep and its scheme, from scene->span.start; or fails the scene. */
void pal_plan_substep(palpa_world *world, pal_scene *scene, double dt);

/* Fills in the coefficients of the scheme. */
void pal_describe_scheme(const pal_substep *substep, newton_state *newton);

/* After the state has taken the substep, and has been summarised. */
void pal_take_substep(palpa_world *world, pal_scene *scene);

/* After it has been given up: plans on a shorter one, or fails the scene. */
void pal_shorten_substep(palpa_world *world, pal_scene *scene);

/* swing.c. s: the longest next substep that keeps the scene's soft bodies in phase. */
double pal_longest_for_swing(const palpa_world *world, const pal_scene *scene);

/* What is known of the scene's swing, once its attempt has been accepted. */
pal_swing pal_swing_after(const palpa_world *world, const pal_scene *scene);

/* newton.c. Each sets the attempt's next stage: from an iterate's sums, or a solve's. */
void pal_judge_iterate(palpa_world *world, const pal_scene *scene);
void pal_judge_solve(palpa_world *world, const pal_scene *scene);

/* Fills in what the linear solver is to do for it. */
void pal_ask_solve(palpa_world *world, const pal_scene *scene, solve_state *solve);

#endif
