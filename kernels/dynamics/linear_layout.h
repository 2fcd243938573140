/* How the linear systems of a world's scenes lie in device memory.
 *
 * A node is a vertex, or the centre or the spin of a free rigid body. A scene's system is
 *
 *     (M + s K + sum over couplings of J' W J) x = b
 *
 * where M has a block for each node, and K is the stiffness matrix, with a scale s for each body.
 * Every sum has an order that the scene's own data fix. */
#ifndef PAL_DYNAMICS_LINEAR_LAYOUT_H
#define PAL_DYNAMICS_LINEAR_LAYOUT_H

#include "dynamics/contact_layout.h"

enum {
    MODES = 6,      /* of an aggregate: it moves as a rigid body */
    MODE_ROOM = 8,  /* floats that they take where they are summed */
    TILE_SUMS = 8,  /* each in SLICE columns, which are added up last */
    COARSE_ROWS = 4 /* vectors of a body's coarse level */
};

/* Symmetric blocks are xx, yy, zz, yz, zx, xy. */
typedef struct node_slice {
    float weight[SLICE]; /* of its square in the size of a step; 0 unless forces can move it */
    float mass[SLICE];   /* its block of M is this times I; 0 for a spin */
    /* Its block on the diagonal, without couplings. A rigid body's is that of M. */
    float own[6][SLICE];
    float give[6][SLICE];     /* the inverse of that */
    float inverse[6][SLICE];  /* of the whole block */
    float residual[3][SLICE]; /* b, before a solve */
    uint first_end[SLICE];    /* of its couplings' ends, or NOTHING */
    uint modes[SLICE];        /* where its aggregate's are in the coarse solution */
    uint anchor[SLICE];       /* as in its bundle */
} node_slice;

/* Consecutive slices of one body. */
typedef struct solver_tile {
    uint first_slot, end_slot, part, scene;
} solver_tile;

/* Some of the members of an aggregate. */
typedef struct solver_bundle {
    uint first_member, end_member, part, scene;
    uint anchor;    /* the slot about which the aggregate turns */
    uint first_sum; /* of its rows of the coarse matrix, in blocks of MODES * MODE_ROOM floats */
} solver_bundle;

/* A body that forces can move. */
typedef struct solver_part {
    uint body, scene, first_slot, end_slot, is_posed;
    uint first_tile, end_tile;
    uint first_bundle, aggregates, bundles_each;
    uint order;        /* of its coarse matrix, in whole slices */
    uint first_coarse; /* of its vectors: the residual, that halfway, the solution, and scales */
    uint first_factor; /* of a lower triangular W and its transpose: the inverse is W' W */
    float weight;      /* of a vertex, or of the centre */
} solver_part;

/* What a part has for one solve. The host writes the first two. */
typedef struct part_state {
    float scale;     /* of K */
    uint has_coarse; /* whether it is stiff enough to gain by that level */
    float mass;      /* the sum of M over its vertices, or 0 if it has pins */
    uint is_coupled;
    float shift[4]; /* of it as a whole, which ends the solve */
} part_state;

enum {
    COUPLING_ENDS = CONTACT_NODES + 2 /* the last are spins */
};

/* J is as in a contact. An end's number is COUPLING_ENDS times its coupling's, plus its own. */
typedef struct coupling {
    float pull[4]; /* W J p; before a solve, a force that J' adds to b */
    float weight[CONTACT_NODES];
    uint count; /* of ends that are not spins; 0 if it adds nothing */
    uint scene;
    uint next[COUPLING_ENDS]; /* end at the same node */
    uint node[COUPLING_ENDS]; /* only those that can move; NOTHING for a spin that is not there */
    float stiffness[3][4];    /* W */
    float arm[2][4];
} coupling;

enum {
    SOLVE_IDLE,
    SOLVE_RUNNING,
    SOLVE_ENDING, /* x has yet to take the last step */
    SOLVE_DONE
};

/* One for each scene. */
typedef struct solve_state {
    uint first_part, end_part, first_tile, end_tile, first_bundle, end_bundle;
    uint first_coupling, end_coupling;
    uint stage;
    uint is_fresh; /* whether M or K has changed since the last solve */
    uint most_iterations;
    /* It ends once the error that is left in x seems less than this share of x, or than `enough`.
     * Both are squares. */
    float share, enough;

    uint is_anchored; /* whether a coupling holds on to what cannot move */
    uint iterations, has_converged;
    float alpha, beta;
    float first_energy, coarse_energy, fine_energy; /* r . z */
    float last_step, size;                          /* squared, of x */
    float work;                                     /* x . b */
    uint longest; /* the bits of the greatest square of a node's x, without weights */
    uint is_cut_short;
} solve_state;

/* Whether a part's coarse matrix has to be made for this solve. */
static inline bool needs_coarse(GLOBAL const solve_state *solve, GLOBAL const part_state *state)
{
    return solve->stage == SOLVE_RUNNING && state->has_coarse &&
           (solve->is_fresh || solve->end_coupling > solve->first_coupling);
}

#endif
