/* How a tree of plain boxes lies in memory, for the host and the device. It has the shape and the
 * numbering of layout.h, with a box in each slot. Leaves and nodes are both 8 boxes. */
#ifndef PAL_COLLISION_BROAD_LAYOUT_H
#define PAL_COLLISION_BROAD_LAYOUT_H

#include "collision/layout.h"

enum {
    PAL_CROWD_UNIT = 32,       /* slots, in which runs of equal keys are measured */
    PAL_LONGEST_COUNTED = 256, /* pairs of one box that are sorted by comparing all with all */
    PAL_LONGEST_CROWD = 1024   /* units; a longer run counts as no more */
};

/* Sides are ints in the order of their floats, since some devices compare denormals as zero. A
 * missing box is from INT_MAX to INT_MIN, and so meets not even an infinite one. */
typedef struct pal_eight {
    int min[3][PAL_WIDTH], max[3][PAL_WIDTH];
} pal_eight;

typedef struct pal_eight_masks {
    uint groups[PAL_WIDTH], ignores[PAL_WIDTH]; /* for a node, the bits that all below it have */
    uint any_groups[PAL_WIDTH];                 /* that any below it has; 0 if one is in no group */
} pal_eight_masks;

typedef struct pal_broad_shape {
    uint first_leaf; /* its number as a child */
    uint node_count; /* the leaves are stored right after the nodes */
} pal_broad_shape;

/* Where the float64 sides of each axis are measured from, as they become floats. */
typedef struct pal_broad_origin {
    uint upper[3], lower[3]; /* the halves of a double */
    float step[3];           /* about the gap to the next double; 0 to measure from zero */
} pal_broad_origin;

/* What kernels tell the host, and each other. */
typedef struct pal_broad_notes {
    float low[3], high[3]; /* around the middles of a sample of the boxes */
    uint first_bad;        /* box, or UINT_MAX */
    uint rounded;          /* not 0 if narrowing lost a digit of some side */
    uint crowding;         /* pairs of units that share a key */
    uint pairs;            /* found so far */
    uint refuted;          /* pairs that float32 had and float64 had not */
    uint cut;              /* not 0 if the driver ended a loop early */
    uint unsorted;         /* not 0 if a box had too many pairs for order_pairs() */
} pal_broad_notes;

/* One launch of the search. Each box is paired with those in earlier slots. */
typedef struct pal_broad_pass {
    pal_broad_shape shape;
    uint masked, precise;    /* whether the boxes have masks, and whether they were float64 */
    uint first, end;         /* the slots whose pairs are wanted */
    uint room;               /* for pairs; any more are only counted */
    uint most, most_refuted; /* past either, the search gives up */
} pal_broad_pass;

#endif
