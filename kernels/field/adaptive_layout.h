/* How an adaptive field lies in memory, and what the host and the device share while it is built.
 *
 * Level 0 is the field's grid, and each level above has cells twice as large. A patch is 4 cells a
 * side, with a number, mostly 0, at each of its 125 points. Each eighth of it may hold a patch of
 * the level below. The field is the sum, over the patches that hold a point, of their trilinear
 * values. A patch agrees with its neighbours on the points that they share, and is 0 where it has
 * no neighbour. So each level is continuous, and so is the sum. */
#ifndef PAL_FIELD_ADAPTIVE_LAYOUT_H
#define PAL_FIELD_ADAPTIVE_LAYOUT_H

#include "field/grid_layout.h"

enum {
    PAL_PATCH_SIDE = PAL_BRICK + 1, /* points */
    PAL_PATCH_LAYER = PAL_PATCH_SIDE * PAL_PATCH_SIDE,
    PAL_PATCH_POINTS = PAL_PATCH_SIDE * PAL_PATCH_LAYER,
    PAL_PATCH_ROOM = 128 /* numbers from one patch to the next */
};

/* A bit for each point of a patch. */
typedef struct pal_point_set {
    uint words[PAL_PATCH_ROOM / 32];
} pal_point_set;

/* The table starts with the patches of the top level, in the order of a grid's points. A patch
 * keeps the set of points whose numbers are not 0, and after it those numbers, as integers of 1, 2
 * or 4 bytes. One spare word follows the last patch. */
typedef struct pal_patch_entry {
    uint numbers;  /* the byte at which the set starts, + 1, 2 or 3 for their width; 0 for none */
    uint children; /* 256 * where they start in the table, + a bit for each eighth that has one */
} pal_patch_entry;

/* Zeroed for a field that is not adaptive. */
typedef struct pal_levels {
    uint top;
    float quantum; /* the length that a patch's number 1 stands for */
    float error;   /* no value is farther from the true one, but across a hole */
    float least;   /* to which values are raised: 0 for a field without signs */
} pal_levels;

/* Along an axis with so many grid points. */
static inline uint patches_along(uint points, uint level)
{
    return ((points - 2) >> level) / PAL_BRICK + 1;
}

/* While a field is built. */
typedef struct pal_patch {
    ushort first[3], level; /* its first point, among those of its level */
    uint parent;
} pal_patch;

/* In quanta. */
typedef struct pal_patch_limits {
    float tolerance; /* less what rounding adds */
    float rounding;
    float doubt; /* a cell whose corners leave more than this open is measured again, finer */
    float finest_doubt; /* the most that counts against the tolerance at level 0 */
    /* How far a number goes past the exact value, towards the miss near it. */
    float lean, finest_lean;
} pal_patch_limits;

/* What a patch's exact values say of it. */
typedef struct pal_patch_survey {
    uchar split;   /* a bit for each eighth, with bit 2 of its number for x */
    uchar jumps;   /* cells in which the sign changes with no triangle between */
    uchar crossed; /* whether the surface may pass through it */
    uchar unused;
} pal_patch_survey;

/* The points of a patch that are nearest to where the field is too low or too high, in the patch or
 * below it. */
typedef struct pal_patch_misses {
    pal_point_set low, high;
    pal_point_set own; /* those where it is so at the point itself */
} pal_patch_misses;

/* Once its numbers are chosen, in quanta. */
typedef struct pal_patch_fit {
    float largest; /* of its numbers */
    uint count;    /* of those that are not 0 */
    float error;   /* in those of its cells that were not split */
} pal_patch_fit;

#endif
