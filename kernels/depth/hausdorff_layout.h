/* What the host and the device share of the search for the farthest point. */
#ifndef PAL_DEPTH_HAUSDORFF_LAYOUT_H
#define PAL_DEPTH_HAUSDORFF_LAYOUT_H

#include "collision/layout.h"
#include "collision/triangle.h"

#define PAL_WHOLE_WEIGHT 0x80000000U

enum {
    PAL_PIECE_CORNERS = 8,
    PAL_PIECE_ROOM = 12, /* that a work-item holds, and so may hand back */
    PAL_GROUP_SLOTS = PAL_WIDTH * PAL_WIDTH
};

/* The leaves to measure to, counted from the first, and the farthest distance to them so far. That
 * is negative until a point has been measured. */
typedef struct pal_target {
    uint first_leaf, last_leaf;
    float farthest;
} pal_target;

/* The point a + s (b - a) + t (c - a) of a triangle, in parts of PAL_WHOLE_WEIGHT. They are
 * integers so that hundreds of cuts lose less of the triangle than one rounding of a float. */
typedef struct pal_weights {
    uint s, t;
} pal_weights;

/* A convex part of the triangle in a slot. It may be a single point. */
typedef struct pal_face_piece {
    uint slot, target;
    uint count, age; /* corners, and the cuts that made it */
    pal_weights corners[PAL_PIECE_CORNERS];
} pal_face_piece;

/* Slots below one of the lowest nodes, from the start of a leaf. */
typedef struct pal_group {
    uint slot, count, target;
} pal_group;

/* What became of a piece in one launch. */
typedef struct pal_outcome {
    float farthest;    /* at least the target's */
    pal_weights spot;  /* where, if it is more */
    uint nearest;      /* the slot that is nearest to that */
    float given_up;    /* a bound on the parts that were cut too often to go on, or 0 */
    uint first, count; /* of the parts that it handed back */
} pal_outcome;

static inline vec3 point_at(triangle f, pal_weights spot)
{
    const real s = (real)((float)spot.s * 0x1p-31f), t = (real)((float)spot.t * 0x1p-31f);
    return add3(f.a, along3(scale3(sub3(f.b, f.a), s), sub3(f.c, f.a), t));
}

#endif
