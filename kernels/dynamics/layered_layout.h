/* The records of layered bodies, for the host and for kernels. Lengths and masses are in the
 * stage's units, and a push is a force times the substep squared. */
#ifndef PAL_DYNAMICS_LAYERED_LAYOUT_H
#define PAL_DYNAMICS_LAYERED_LAYOUT_H

#include "common/portable.h"

#define SKIN_SLICE 16U
#define SKIN_BONES 4U

/* Shares of the skin's depth: from the first the core takes a contact's load itself, no node that
 * is left to itself goes past the second, and at the third the skin is crushed. */
#define CORE_REACHED 0.7f
#define SKIN_FLAT 0.9f
#define SKIN_CRUSHED 0.95f

/* Sixteen nodes, in the skin's axes. Stiffness is for each unit of the node's mass, and a symmetric
 * block is xx, yy, zz, yz, zx, xy. */
typedef struct skin_slice {
    uint layer, first_link, link_count;
    uint bone_count; /* the most that one of its nodes has */
    uint unused[12];
    float rest[3][SKIN_SLICE];  /* from the skin's middle */
    float fibre[3][SKIN_SLICE]; /* to the core, divided by its length squared */
    float mass[SKIN_SLICE];     /* 0 for a node that only pads */
    uint bones[SKIN_BONES][SKIN_SLICE];
    float weights[SKIN_BONES][SKIN_SLICE];
    float own[6][SKIN_SLICE]; /* its stiffness while its neighbours stay */
    float bed[6][SKIN_SLICE]; /* and while they go with it */
} skin_slice;

/* One neighbour of each node of a slice, or the node itself with a block of zeros. */
typedef struct skin_link {
    uint other[SKIN_SLICE];
    float block[9][SKIN_SLICE]; /* by columns */
} skin_link;

/* What a sweep reads of a slice. A node's shift z solves (1 + stiffening K) z = aim + pushes. */
typedef struct skin_system {
    float aim[3][SKIN_SLICE];
    float inverse[6][SKIN_SLICE]; /* of the node's own block */
} skin_system;

/* One layer in one substep. */
typedef struct layer_step {
    float stiffening; /* h (h + viscosity) */
    float lag;        /* a shift is the displacement less this share of that at the start */
    float coasting;   /* s: h, less what drag takes */
    float staying;    /* the share of a change in the bones' move that the skin does not follow */
    float fall[3];    /* gravity times h^2 */
    float rate;       /* 1 / h */
    float spin[4], drift[4]; /* of the velocity that is added at the end */
} layer_step;

/* Rows that take a node's rest position to where the bone alone carries it. */
typedef struct bone_step {
    float start[3][4], change[3][4];
    float turns[2][4]; /* at the two ends, as x, y, z, w */
} bone_step;

/* A node that a bone carries. */
typedef struct bone_share {
    float arm[3]; /* at rest, from the bone's origin */
    float weight;
} bone_share;

/* Some of one bone's shares, whose pushes one work-item sums. */
typedef struct bone_run {
    uint bone, first, count, unused;
} bone_run;

typedef struct run_sum {
    float push[4], moment[4];
} run_sum;

enum {
    SKIN_CONTACT,
    SKIN_TIE, /* holds in every direction; `target` is its anchor */
    SKIN_STOP /* keeps the node of a tie off its own core */
};

/* Asks that the weighted sum of its nodes' moves, less `target`, not go against the normal. */
typedef struct skin_row {
    uint kind, count;
    float friction, compliance;
    uint nodes[4];
    float weights[4];
    float normal[3], breadth; /* about that of an obstacle's faces, or 0 */
    float target[4];
} skin_row;

/* A row in one pass. Its three values, along the normal and two tangents, are `offset` plus each
 * node's shift times its `gradients`. */
typedef struct skin_grip {
    float offset[4], push[4], spare[4];
    float mobility[3][4];                         /* how each value answers a push */
    float gradients[4][3][4], responses[4][3][4]; /* by node and then value */
} skin_grip;

/* What a row does to the bones. Stiffness is push for each unit by which they move it. */
typedef struct skin_load {
    float points[2][4]; /* the middle of its nodes, at the start and at the end */
    float push[4];
    float slip[4], slide[4]; /* over the substep: of its nodes, and of the bones under them */
    float normal_stiffness, tangent_stiffness;
    float excess; /* how far the skin is pressed past where the core takes over; often negative */
    float room;   /* the excess at which it is crushed */
    float gap;    /* of a contact that does not push */
    float unused[3];
} skin_load;

#endif
