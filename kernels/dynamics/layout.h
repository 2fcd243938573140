/* How soft bodies lie in device memory. All bodies share each array.
 *
 * A body has a frame of its own, which does not turn. The units of length and mass are the
 * world's, powers of two near its first body's, and that of time is the second. So no number on the
 * device depends on where a body is. Elements' stiffnesses are per their body's shear modulus. */
#ifndef PAL_DYNAMICS_LAYOUT_H
#define PAL_DYNAMICS_LAYOUT_H

#include "common/portable.h"

enum {
    SLICE = 16,        /* elements stored side by side: the widest lane width */
    VERTEX_BATCH = 32, /* vertices in one summary; each body has whole batches */
    TET_BATCH = 256,   /* tets in one volume sum */
    CLUSTER_ELEMENTS = 256,
    NO_CORNER = 12 * CLUSTER_ELEMENTS /* the place of three zeros */
};

/* What changes with time. Each `low` holds what rounding left out of its sum, so that a slow
 * vertex still moves in a short substep. */
typedef struct state_slice {
    float shift[SLICE][4];    /* from the rest position */
    float velocity[SLICE][4]; /* of the last substep, so half of one behind the shift */
    float shift_low[3][SLICE], velocity_low[3][SLICE];
    /* The contact force in the last substep. While it is being found, the fourth is the velocity
     * that a unit of it adds. */
    float pushed[SLICE][4];
    /* What the last implicit substep added to the shift, and to the velocity. */
    float last_move[3][SLICE], last_gain[3][SLICE];
} state_slice;

/* Springs and elements name a vertex by the place of its shift, counted in fours of floats. Its
 * velocity is SLICE further on. */
static inline uint state_address(uint vertex)
{
    return vertex / SLICE * (uint)(sizeof(state_slice) / 16) + vertex % SLICE;
}

static inline uint vertex_at_address(uint address)
{
    const uint stride = (uint)(sizeof(state_slice) / 16);
    return address / stride * SLICE + address % stride;
}

enum {
    INNER_SLICE,
    TRACKED_SLICE, /* has vertices that may be in a contact; tracking all would cost much traffic */
    POSED_SLICE    /* has no vertices: see scene_layout.h */
};

typedef struct vertex_slice {
    uint body;
    uint first_spring, spring_rows; /* of spring_row */
    uint first_share, share_rows;   /* of share_row */
    uint role;                      /* _SLICE */
    uint unused[SLICE - 6];
    float mass[SLICE];     /* 0 for padding */
    float mobility[SLICE]; /* 1 / mass; 0 if pinned */
    float rest[3][SLICE];
    float applied[3][SLICE]; /* the caller's force */
    float stiffness[SLICE];  /* a bound: no squared frequency exceeds all stiffness / mass */
} vertex_slice;

/* One spring for each vertex of a slice. Padding has no stiffness. */
typedef struct spring_row {
    uint other[SLICE];
    float stiffness[SLICE];
    float edge[3][SLICE]; /* at rest, towards the other vertex */
} spring_row;

/* One share for each vertex of a slice. Padding names a share that is always zero. */
typedef struct share_row {
    uint share[SLICE];
} share_row;

enum {
    SPRING_TETS, /* the volume term that goes with springs */
    COROTATED_TETS,
    NEO_HOOKEAN_TETS,
    TRIANGLES, /* of cloth, which resist stretching */
    HINGES     /* two of its triangles, which resist bending about the edge from corner 0 to 1 */
};

/* Padding has one vertex at every corner, and zeros. */
typedef struct element_slice {
    uint corner[4][SLICE]; /* a triangle's last is its first again */
    /* At rest, from corner 0, and for a tet right-handed. A triangle has two axes of its plane,
     * and then the x and y of corner 1's shape gradient and the y of corner 2's. */
    float edge[3][3][SLICE];
    float inverse[SLICE]; /* of the unstressed volume, or 0 if flat; of a hinge's length */
    float mu[SLICE];      /* times the volume */
    float lambda[SLICE];  /* likewise; or the stiffness of the element's one measure */
} element_slice;

/* What a preloaded tet's edges have at rest, beyond those that would leave it without stress. */
typedef struct preload_slice {
    float edge[3][3][SLICE];
} preload_slice;

/* Neighbouring elements of one kind, which one group works on. It keeps a vector for each of their
 * corners in local memory, and writes out only each vertex's sum of those: its share of the
 * cluster. That is a tenth of the traffic to memory. */
typedef struct cluster {
    uint first, count; /* of elements */
    uint first_share, share_count;
    uint body, kind;
    uint is_tangled;                  /* whether lambda counts as 0 for now */
    uint is_preloaded, first_preload; /* of preload_slice */
} cluster;

typedef struct share_slice {
    uint first_row, row_count; /* of corner_row */
} share_slice;

/* One corner for each share of a slice: where its three floats are. Each element has twelve. */
typedef struct corner_row {
    ushort place[SLICE];
} corner_row;

/* A body's constants for a span of equal substeps. The first substep of a span, at index 1,
 * bridges from the length of the one before, and so has its own gain and loss. */
typedef struct body_span {
    float substep;
    float elastic; /* its shear modulus */
    float viscosity, damping;
    float gravity[3];
    float gain[2]; /* velocity gained from unit acceleration */
    float loss[2]; /* share of the velocity lost to drag */
    float thickness;
    uint has_forces;
    uint idle; /* whether its forces and its blocks of the matrix may be left as they are */
    uint ends; /* whether its span may end with this run, so that its stiffness is wanted */
    uint scene;
    float concavity; /* the share of its elements' negative curvature that the matrix keeps */
} body_span;

typedef struct vertex_summary {
    float min[3], max[3];
    float mass, moment[3];        /* sums of mass, and of mass * position */
    float slowest[3], fastest[3]; /* the box of the velocities */
    float frequency;              /* greatest stiffness / mass among free vertices */
    uint out_of_range;            /* whether anything is NaN or absurdly large */
} vertex_summary;

typedef struct tet_summary {
    float growth; /* of six times the volume */
    uint inverted;
} tet_summary;

/* Sets a pinned vertex's velocity to rate * (shift - its present shift). */
typedef struct pin_aim {
    uint vertex;
    float rate, shift[3];
} pin_aim;

typedef struct word_edit {
    uint place;
    float value;
} word_edit;

enum {
    MOST_PATCHES = 4
};

/* Adds `change` to some words of an item. */
typedef struct word_patch {
    uint first, end, change;
} word_patch;

/* All in words. `item` is the size of what is patched, or 0 if nothing is. */
typedef struct word_copy {
    uint to, from, count, item;
    word_patch patches[MOST_PATCHES];
} word_copy;

#endif
