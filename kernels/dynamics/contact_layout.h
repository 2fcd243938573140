/* How contact between soft and rigid bodies lies in device memory.
 *
 * A couple is a soft body and a rigid one. Its pairs are the features (vertex and face, or two
 * edges) that were within its margin when they were last found, sorted by soft face. Lengths are
 * in the soft body's unit. Distances are measured in the rigid body's frame, where a soft face
 * that moves along with it is still; forces are in the soft body's frame. */
#ifndef PAL_DYNAMICS_CONTACT_LAYOUT_H
#define PAL_DYNAMICS_CONTACT_LAYOUT_H

#include "common/portable.h"

/* A pair acts within this many thicknesses, so that it is there before its gap closes. */
#define ACTIVE_WITHIN 1.125f

/* Bodies that start nearer than their thickness move apart by this many thicknesses a second. */
#define EASING 20.0f

enum {
    BLOCK_PAIRS = 16, /* one work-item measures them in turn */
    BLOCK_BATCH = 32, /* blocks in one summary */
    FEATURE_BITS = 4,
    OWNED_BITS = 6,
    FIELD_HEAD = 3 /* rigid points that a field's pal_grid takes up, before its values */
};

/* A triangle of a surface. */
typedef struct face {
    uint corner[3];
    /* The low OWNED_BITS are as pal_assign_features() gives them. The rest is a soft face's
     * colour: a body's faces are sorted by it, and two of one colour share no vertex. */
    uint tag;
} face;

/* Where a couple's rigid body is at the end of a substep, and what else its pairs share. */
typedef struct couple_frame {
    float turn[9], offset[3];   /* from the soft frame to the rigid one */
    float pivot[3];             /* the rigid body's position, in the soft frame */
    float velocity[3], spin[3]; /* of the rigid body at the pivot, in the soft frame */
    float per_metre;            /* rigid points are stored in metres */
    float thickness;            /* of both bodies */
    float kept;     /* the distance to keep: less than that while they are eased apart */
    float touching; /* nearer than this, the direction between points is unknown */
    float friction;

    uint first_rigid_face;
    uint field;  /* the rigid point at which its field's values start, or 0 for a mesh */
    float slack; /* how far a point may sink into a field before it counts as having crossed */
} couple_frame;

typedef struct contact {
    uint key; /* rigid face or patch << FEATURE_BITS | feature; it outlasts a search */
    float distance;
    float normal[3];   /* towards the soft body */
    float weight[3];   /* of the soft face's corners */
    float force[3];    /* on the soft body */
    float velocity[3]; /* of the rigid point */
    float least;       /* the least relative velocity along the normal */
    float inertia;     /* 1 / sum of weight^2 mobility */
} contact;

enum {
    TROUBLE_TOO_FAST = 1, /* a substep was too long to rule out a crossing */
    TROUBLE_NO_ROOM = 2,  /* the contacts could not all be met */
    TROUBLE_PINNED = 4,   /* a rigid body has reached pinned vertices */
    TROUBLE_CUT_SHORT = 8 /* the driver ended the solver's loops early */
};

/* Up to BLOCK_PAIRS consecutive pairs of one soft face. Most pairs are far from touching, so a
 * block sleeps until its face may have moved far enough to bring one near. */
typedef struct pair_block {
    uint corner[3];
    uint couple, phase;
    uint first, count;         /* of pairs */
    uint head;                 /* the face's first block */
    uint face_blocks;          /* in a head: how many the face has */
    uint listed;               /* in a head: whether the face is in its phase's list */
    uint active;               /* a bit for each pair */
    uint trouble;              /* TROUBLE_ bits */
    float last[3][3];          /* the corners at the last substep, in the rigid frame */
    float guess[3][3];         /* in a head: the last substep's forces, shared among the corners */
    float moved, sleep;        /* since the pairs were last looked at, and how far it may move */
    float force[3], torque[3]; /* summed over the span's substeps; the torque is about the pivot */
} pair_block;

/* The faces of one couple and colour, which can be solved at once. Those with active pairs are
 * listed from `first`, in no order that matters. */
typedef struct contact_phase {
    uint first, count;
} contact_phase;

typedef struct block_summary {
    float force[3], torque[3];
    uint trouble;
} block_summary;

/* One couple's part in a search. */
typedef struct couple_search {
    couple_frame frame;
    float within; /* pairs nearer than this are kept */
    uint couple, first_face, first_phase, first_pair, first_block;
    uint first_old, end_old; /* its pairs from the search before */
} couple_search;

#endif
