/* How a grid lies in memory while it is marched, for the host and the device.
 *
 * A tile is a brick's points. The times are a float for each point, tile by tile: its distance in
 * cells, with no sign. A time that is fixed has its sign bit set. Points past the grid's end are
 * fixed at PAL_FAR, and so are those of one more tile, which stands for all that lie outside.
 *
 * Tiles are red or black as on a chessboard, and each has a slot among those of its colour. There
 * it has marks, and the time at which it is due for a sweep. */
#ifndef PAL_FIELD_MARCH_LAYOUT_H
#define PAL_FIELD_MARCH_LAYOUT_H

#include "field/grid_layout.h"

/* The time of a point that nothing has reached, and at which a tile at rest is due. */
#define PAL_FAR 0x1p100f

/* A tile's marks. Side 2 * axis is the low one along an axis, and the next is the high one. */
enum {
    PAL_SIDES = 63,  /* a bit for each side from which a change has come */
    PAL_TOUCHED = 64 /* the field's values may lag behind its times */
};

/* Points at the edge of a patch that keep their old values: enough for a first derivative. */
#define PAL_SEAM 2

typedef struct pal_tiling {
    pal_grid grid;
    uint tiles[3];
    uint slots;           /* for each colour; a multiple of 16 */
    uint low[3], high[3]; /* the box of the tiles that may be swept, from low to before high */
} pal_tiling;

/* What a tile of a mesh's field was last seeded from. */
typedef struct pal_seeding {
    uint brick;       /* PAL_ALL_INSIDE or PAL_ALL_OUTSIDE only if none of its times was fixed */
    uint negative[2]; /* a bit for each point */
} pal_seeding;

static inline uint count_tiles(pal_tiling t)
{
    return t.tiles[0] * t.tiles[1] * t.tiles[2];
}

/* What kernels tell the host. */
typedef struct pal_march_report {
    uint next;   /* the bits of the least time at which a tile of the box is due */
    uint sweeps; /* of one tile each */
    uint seeded; /* tiles at the zero level of the caller's values */
    uint faulty; /* whether one of the caller's values is not finite */
    uint jumps;  /* a bit for each side of the box where the seam is not smooth */
    uint written;
    uint low[3], high[3]; /* round the tiles whose fixed times or signs have changed */
} pal_march_report;

/* Points on the two faces of the grid that lie across an axis. */
static inline uint points_on_faces(pal_grid grid, int axis)
{
    return 2 * grid.shape[(axis + 1) % 3] * grid.shape[(axis + 2) % 3];
}

#endif
