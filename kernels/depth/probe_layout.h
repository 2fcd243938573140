/* A probe takes the second mesh along a path, from s = 0 to 1, and stops at the first place that is
 * free. All is in the coordinates of the first mesh. */
#ifndef PAL_DEPTH_PROBE_LAYOUT_H
#define PAL_DEPTH_PROBE_LAYOUT_H

#include "collision/layout.h"

enum {
    PAL_PROBE_PAIRS = 4,
    PAL_DEPTH_EXPONENT = 12 /* triangles are scaled to make the scene about 2^12 across */
};

typedef struct pal_probe {
    pal_placement start; /* the rotation, and where the pivot is */
    float move[3];       /* of the pivot, by s = 1 */
    float turn[3];       /* at s, the mesh has also turned by the quaternion (1, s turn) */
    float stride;        /* the least jump; a free stretch that is shorter may be passed over */
    uint order;          /* below 8: varies which pairs are met first */
    /* Unless it is 0, the probe stays where it is. It lists pairs that a push of less than this
     * would part, along the normal of the triangle of mesh `side`, or against that if it is
     * negative. */
    float push;
    uint side;
} pal_probe;

typedef struct pal_probe_result {
    float s;    /* 1 if no place before that is free; NaN if the driver ended a loop early */
    uint count; /* of pairs that it has left behind */
    /* The numbers of the latest ones' triangles. Pair i is at i % PAL_PROBE_PAIRS. */
    uint pairs[PAL_PROBE_PAIRS][2];
} pal_probe_result;

typedef struct pal_probe_plan {
    pal_tree_shape shapes[2];
    float outwards[2]; /* 1, or -1 for a solid that is inside out; 0 if that is not known */
    uint seed_ends[2]; /* in a list with a vertex of each connected part of each mesh */
    uint seed_step;    /* above 1, most are passed over, and a free place may not be so */
    float pivot[3];    /* in the second mesh's coordinates */
    float unit;        /* a power of two that scales triangles */
    float pad;         /* more than rounding; a place is free if nothing is as near as this */
    /* Where each mesh starts, in buffers that hold many. Signs lie as the slots do. */
    uint first_nodes[2], first_slots[2], first_vertices[2];
    uint seed_shifts[2]; /* from a place in the list to that in the buffer */
} pal_probe_plan;

#endif
