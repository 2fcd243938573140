/* How a spherical hash lies in memory, for the host and the device.
 *
 * A place's local coordinates are its offset from the centre, in the axes, and its heading is their
 * direction. A heading falls in one of `rows` bands from pole to pole, and in one of twice as many
 * columns round them. That is its bin.
 *
 * A filling gives each triangle to one bin, and each bin a box round its triangles' headings. An
 * update finds how far the vertices of each bin have turned since, which widens that box.
 *
 * A round of a query marks the bins that it looks into, and the finer cells within them. The bins
 * whose boxes reach a mark then link their triangles, as they are now, into the marked cells. */
#ifndef PAL_COLLISION_BINS_LAYOUT_H
#define PAL_COLLISION_BINS_LAYOUT_H

#include "collision/winding_layout.h"

/* Triangles count as wider by this angle, which covers rounding away from the centre. */
#define PAL_BIN_PADDING 0x1p-8f

/* Squared, in local coordinates, where the particles' deviation along each axis is 1. */
#define PAL_FARTHEST_VERTEX 0x1p40f

enum {
    PAL_CELLS = 4, /* along each side of a bin */
    PAL_DOTS = 16  /* along each side of a cell */
};

/* Where a point is. While that is unknown, PAL_ON_DOT is added to its dot: row << 16 | column. */
enum {
    PAL_OUTSIDE,
    PAL_WITHIN,
    PAL_IN_DOUBT,
    PAL_ON_DOT
};

/* A block of bins, cells or dots. Its columns go on past the seam. */
typedef struct pal_bin_span {
    uint row, column, rows, columns;
} pal_bin_span;

/* Lists are numbered from 1, and 0 ends one. Floats that atomics raise are kept as their bits. */
typedef struct pal_bin {
    uint first, count;     /* of its triangles */
    uint chosen;           /* whether they are to be linked in this round */
    float low[3], high[3]; /* of their corners' headings at the filling */
    pal_bin_span span;     /* of that box, with the slack */
} pal_bin;

typedef struct pal_bin_state {
    uint turn;  /* the most of any stray whose home this is: see turn_of() */
    uint round; /* in which it was last marked */
} pal_bin_state;

typedef struct pal_cell {
    uint round;
    uint first; /* of its links */
    uint reach; /* the greatest squared radius of their corners */
} pal_cell;

typedef struct pal_cell_link {
    uint triangle; /* twice doubled, and 1 more unless this is its first row, 2 its first column */
    uint window;   /* a bit for each row of the cell's dots that it covers, and then each column */
    uint next;
} pal_cell_link;

typedef struct pal_bin_tally {
    uint strays;
    uint radius;           /* of the bounding sphere, squared */
    uint links;            /* claimed in this round */
    uint at_home, widened; /* triangles chosen in this round, from bins without strays and with */
    uint overflowed;       /* in some round, not every link was made */
    uint cut_short;        /* the driver ended a loop of the filling early */
    pal_stretch rim;       /* the box of all of it, and the area of a cap over each hole */
} pal_bin_tally;

/* All arrays are in one block of words, which starts with the vertices. */
typedef struct pal_bin_offsets {
    uint triangles;
    uint headings; /* three rows of `stride`; a vertex that is in no triangle has an x of 2 */
    uint homes;    /* each vertex's bin at the filling */
    uint next;     /* the triangle after each in its bin */
    uint bins, states, cells, links, tally;
} pal_bin_offsets;

typedef struct pal_bin_frame {
    float centre[3], to_local[9];
    float spread[3]; /* the length of each row of to_local */
    float size;      /* no local unit is longer than this */
    float skew;      /* how much the axes may magnify an angle */
    float slack;     /* a vertex has strayed once its heading has turned by this angle */
    uint rows, stride, most_links;
    uint round; /* from 1 after a filling */
    pal_bin_offsets at;

    /* For queries of points. */
    uint most_at_home, most_widened; /* past either, a round links nothing */
    uint first_point, point_stride;  /* in floats */
    uint has_repeats, stretch_count;
    float unit;   /* that scales lengths, as for the hierarchy's winding numbers */
    float margin; /* a winding number that is this near to 1/2 is in doubt */
} pal_bin_frame;

#endif
