/* The chromatic stages, as the host and the device see them.
 *
 * Strangers are pairs of triangles that are not neighbours. In a pass, one side of each is the
 * subject. The other sides that have one subject, one instance and one colour make a set. */
#ifndef PAL_COLLISION_CHROMATIC_LAYOUT_H
#define PAL_COLLISION_CHROMATIC_LAYOUT_H

#include "collision/pass.h"

/* Each stranger has a mark: its two colours, and whether it has been culled. */
#define PAL_COLOUR_BITS 15
#define PAL_COLOUR_MASK ((1U << PAL_COLOUR_BITS) - 1)
#define PAL_CULLED 0x80000000U

/* And a link to the next of its set. All but the first of a set have PAL_FOLLOWER there. */
#define PAL_NO_LINK 0x7fffffffU
#define PAL_FOLLOWER 0x80000000U

typedef struct pal_tally {
    uint pairs, tests;
} pal_tally;

typedef struct pal_tallies {
    pal_tally strangers, neighbours;
} pal_tallies;

/* How a subject is looked at. */
typedef struct pal_look {
    uint reverse;    /* the subject is the earlier side, and not the later */
    uint direction;  /* 0 along its normal; from 1 to 3, across one of its edges */
    uint resolution; /* pixels along each side of its depth buffer */
} pal_look;

enum {
    PAL_DIRECTIONS = 4,
    PAL_TILE = 4 /* a depth buffer is drawn in squares of so many pixels a side */
};

#endif
