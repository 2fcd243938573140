/* What the host and the device share of winding numbers. */
#ifndef PAL_COLLISION_WINDING_LAYOUT_H
#define PAL_COLLISION_WINDING_LAYOUT_H

#include "collision/layout.h"

enum {
    PAL_SIZE_EXPONENT = 20, /* lengths are scaled to make the mesh about 2^20 across */
    PAL_STRETCH = 24        /* the most edges in a stretch of the rim */
};

typedef enum pal_winding_answer {
    PAL_WINDING_NUMBER,
    PAL_INSIDE_FLAG,
    PAL_DISTANCE_SIGN /* the answer holds a distance, and gets its sign */
} pal_winding_answer;

typedef struct pal_winding_job {
    uint answer;      /* a pal_winding_answer */
    uint has_repeats; /* triangles that are left out; if so, a buffer has a bit for each triangle */
} pal_winding_job;

/* A run of open edges, end to end. */
typedef struct pal_stretch {
    uint first, last; /* places in the rim's list of vertices */
    float min[3], max[3];
    float area; /* between the edges and their chord, in scaled lengths */
} pal_stretch;

/* How the triangles below a node's child look from afar, in scaled lengths. */
enum {
    PAL_CENTRE = 0,   /* of area; 3 rows */
    PAL_DIPOLE = 3,   /* the sum of normals times areas; 3 rows */
    PAL_SQUARES = 6,  /* the quadrupole, as a polynomial: its factors of xx, yy and zz */
    PAL_PRODUCTS = 9, /* and of yz, zx and xy */
    PAL_AREA = 12,    /* 0 for a child that is missing */
    PAL_RADIUS,       /* no triangle reaches farther from the centre */
    PAL_INERTIA,      /* the squared distance from the centre, integrated over the area */
    PAL_MOMENT_ROWS
};

typedef struct pal_moments {
    float rows[PAL_MOMENT_ROWS][PAL_WIDTH];
} pal_moments;

#endif
