/* An octree that is split only where a search comes. Each cell knows the distance from its middle
 * to the nearest wall, plug or lid, which bounds that of all its points. */
#ifndef PAL_PLANNING_GUIDE_CELLS_H
#define PAL_PLANNING_GUIDE_CELLS_H

#include "planning/guide.h"

#define PAL_MOST_CELLS 4000000

typedef enum pal_cell_kind {
    PAL_CELL_UNSEEN,
    PAL_CELL_SHUT,  /* no point of it has the clearance */
    PAL_CELL_MIXED, /* a wall may cross it */
    PAL_CELL_OPEN   /* none does, and some point may have the clearance */
} pal_cell_kind;

/* Cell 0 is the root, and so also stands for none. */
typedef struct pal_cell {
    dvec centre;            /* of its cube */
    double distance;        /* from the middle of what the bounds leave of that */
    const pal_panel *panel; /* the nearest */
    uint32_t children;      /* the first of eight */
    uint32_t beside[6];     /* no smaller than itself: below and above in x, then in y and z */
    uint8_t level, kind;
    uint8_t queued, reached; /* a bit for the search from each end */
} pal_cell;

typedef struct pal_cells {
    const palpa_guide *guide;
    pal_cell *items;
    size_t count, room;
    double halves[64];    /* of the side, at each level */
    uint32_t *neighbours; /* from pal_list_beside() */
    size_t neighbour_count, neighbour_room;
} pal_cells;

/* What the bounds leave of a cell. */
typedef struct pal_cell_box {
    dvec min, max, middle;
    double radius;
} pal_cell_box;

palpa_status pal_start_cells(const palpa_guide *guide, pal_cells *cells);
void pal_free_cells(pal_cells *cells);

pal_cell_box pal_box_of_cell(const pal_cells *cells, uint32_t cell);

/* Measures it, the first time. */
pal_cell_kind pal_see_cell(pal_cells *cells, uint32_t cell);

/* Does nothing to one that has children. Moves the items. */
palpa_status pal_split_cell(pal_cells *cells, uint32_t cell);

/* The leaf that holds a point, split until it is not mixed. */
palpa_status pal_locate_cell(pal_cells *cells, dvec point, uint32_t *cell);

/* Lists the leaves that share some of a face with it. */
palpa_status pal_list_beside(pal_cells *cells, uint32_t cell);

#endif
