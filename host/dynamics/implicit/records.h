/* What a world keeps for its implicit integrator. */
#ifndef PAL_DYNAMICS_IMPLICIT_RECORDS_H
#define PAL_DYNAMICS_IMPLICIT_RECORDS_H

#include "runtime/buffer.h"

/* Running means over a scene's last substeps, in the world's unit. */
typedef struct pal_swing {
    double speed, bend; /* of v . v, and of -v . v'' */
    double longest;     /* s: the substep that follows the swing; 0 before the first */
} pal_swing;

/* What a body's next substep needs to know of its last. Zeroed is a body that has taken none. */
typedef struct pal_history {
    double substep; /* s: to which the state's last move and gain belong; 0 after an edit */
    double longest; /* s: that Newton's method is trusted with, or 0 for any */
    bool is_implicit, was_struck, was_first;
    pal_swing swing;
} pal_history;

/* dynamics/implicit/linear.h describes it. Each buffer is as in kernels/dynamics/linear_layout.h.
 */
typedef struct pal_linear {
    bool is_built; /* for the bodies that there are */
    size_t part_count, tile_count, bundle_count, coupling_count;
    struct solver_part *own_parts;
    struct part_state *own_states;
    struct solve_state *own_solves;
    bool avoids_groups; /* launches each stage even for small scenes, as a workload needs */
    pal_buffer tiles, bundles, members, parts, states, solves, couplings, nodes;
    pal_buffer places, directions, products, solution; /* a float4 for each slot */
    pal_buffer sums, bundle_sums, coarse_sums, coarse, factors;
} pal_linear;

typedef struct pal_implicit {
    pal_linear linear;
    bool settles; /* whether the step under way looks for rest */
    struct pal_attempt *attempts;
    struct newton_state *own_newtons;
    pal_buffer newtons, iterates, moves, grips;
} pal_implicit;

#endif
