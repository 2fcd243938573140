/* A search for pairs, as the host and the device see it.
 *
 * A search is a chain of stages. Each reads a list of pairs and appends to the next: pairs of
 * nodes, level by level, then of leaves, of triangles, and of features. A pair is four uints: two
 * instances, and a node, slot or feature of each. The last stage writes findings for the host.
 * Lists are in no order, and are counted in uints. */
#ifndef PAL_COLLISION_PASS_H
#define PAL_COLLISION_PASS_H

#include "collision/layout.h"

enum {
    PAL_PAIR_WORDS = 4,
    PAL_LEAF_STAGE = PAL_MAX_LEVELS, /* the stages before it descend the trees */
    PAL_TRIANGLE_STAGE,
    PAL_FEATURE_STAGE,
    PAL_LISTS = PAL_FEATURE_STAGE + 2
};

/* A feature is 8 times its slot, plus 0 to 2 for a corner, 3 to 5 for the edge from a corner to
 * the next, or 6 for the face. The second of a pair is an edge or a face. */
enum {
    PAL_FIRST_EDGE = 3,
    PAL_FACE = 6,
    PAL_FEATURE_BITS = 3,
    PAL_SKIPPED = 1 << 6, /* beside the bits of pal_assign_features(): two corners are twins */
    PAL_COLOUR_SHIFT = 8  /* in the pool, a tag has the triangle's colour above those */
};

/* An object during one pass. */
typedef struct pal_instance {
    float frames[2][4][4]; /* at the start and the end: where x, y and z point, and the origin */
    float pad;             /* how far a vertex may be from where these put it */
    uint first_node, first_slot; /* of its mesh, in the pool */
    pal_tree_shape shape;
    uint table; /* the first row of its leaves' boxes, or PAL_NO_TABLE */
    /* Its nodes from this one on are patches, and adding `to_patch` gives theirs in the pool. */
    uint first_patch_node, to_patch;
} pal_instance;

/* An object that is tested against itself needs each leaf many times, and so has its boxes worked
 * out beforehand, in rows of 8 floats. leaves.cl says what they hold. */
#define PAL_NO_TABLE 0xffffffffU
enum {
    PAL_STILL_ROWS = 10,
    PAL_MOVING_ROWS = 17,
    PAL_RING = 12 /* places for the neighbours of a vertex, in order, and the first again */
};

enum {
    PAL_PLACED = 1,      /* some frame is not the identity */
    PAL_MOVING = 2,      /* the end differs from the start */
    PAL_SLICED = 4,      /* the pass is a part of the motion; the host alone decides hits */
    PAL_PADDED = 8,      /* the answer allows for a distance and for rounding */
    PAL_PIERCING = 16,   /* edges are paired with faces too */
    PAL_VERBOSE = 32,    /* every finding comes with its coordinates */
    PAL_TWINNED = 64,    /* some mesh has twin vertices */
    PAL_ONLY_HITS = 128, /* resting pairs are of no interest */
    PAL_RESIDUES = 256   /* the last stage is given all that rounding took from the vertices */
};

/* As the first instance of a pair of nodes that is to be skipped. */
#define PAL_STRUCK 0xffffffffU
#define PAL_COUNTED 0xffffffffU

typedef struct pal_pass {
    uint stage;
    uint first, count;      /* of the pairs to read; PAL_COUNTED for all that the list was given */
    uint room_in, room_out; /* of the two lists */
    uint flags;
    uint vertex_count; /* in the pool */
    float from, to;    /* the times of a slice */
    float until;       /* the fraction of the pass after which nothing matters */
    float distance;
    float rounding; /* how far two points may be off, over their largest coordinate */
    float least;    /* what underflow can do to a product of three lengths */
} pal_pass;

/* A finding begins with its two instances, the first of which carries these bits. */
#define PAL_DOUBTFUL 0x80000000U /* the host must decide; the coordinates follow */
#define PAL_RESTING 0x40000000U
#define PAL_UNSIDED PAL_RESTING /* of a contact: its normal is the same whichever side is first */
#define PAL_KIND_SHIFT 28       /* two bits: palpa_features, or how many corners are shared */
#define PAL_MAX_INSTANCES (1U << PAL_KIND_SHIFT)

typedef struct pal_found_triangles {
    uint instances[2], names[2];
} pal_found_triangles;

/* Placed, with the shared corners first. */
typedef struct pal_doubtful_triangles {
    pal_found_triangles pair;
    float corners[2][3][3];
} pal_doubtful_triangles;

typedef struct pal_near_triangles {
    pal_found_triangles pair;
    float distance;
} pal_near_triangles;

/* Vertices are numbered as in the pool. A vertex or an edge repeats its last. */
typedef struct pal_found_features {
    uint instances[2], first[2], second[3];
    uint name; /* of the second's triangle */
} pal_found_features;

typedef struct pal_found_impact {
    pal_found_features pair;
    float time; /* within the pass; for a doubtful one, nothing hits before it */
} pal_found_impact;

/* The five vertices at time 0 and at time 1, not placed. */
typedef struct pal_doubtful_impact {
    pal_found_impact impact;
    float points[5][2][3];
} pal_doubtful_impact;

typedef struct pal_found_contact {
    pal_found_features pair;
    float weights[5], points[2][3], normal[3], gap;
} pal_found_contact;

#define PAL_WORDS(type) ((uint)sizeof(type) / 4)

#endif
