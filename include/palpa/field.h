/* Signed distance fields of a mesh, kept on the device.
 *
 * A value is the distance to the nearest triangle, and is negative inside, by the rule of
 * palpa/inside.h. None is -0. Every call waits, and one that fails or is cancelled leaves the field
 * as it was. */
#ifndef PALPA_FIELD_H
#define PALPA_FIELD_H

#include "palpa/hierarchy.h"

#define PALPA_MAX_GRID_SIDE 16384

/* Point i, j, k is at origin + spacing * (i, j, k), and is item (i * shape[1] + j) * shape[2] + k
 * of an array. */
typedef struct palpa_grid {
    size_t shape[3]; /* each from 2 to PALPA_MAX_GRID_SIDE */
    double origin[3];
    double spacing;
} palpa_grid;

typedef enum palpa_field_method {
    PALPA_EXACT,
    PALPA_MARCHING /* exact near the surface, and carried outward by the upwind update */
} palpa_field_method;

typedef struct palpa_field_def {
    size_t size;
    palpa_field_method method;
    /* Cells across the longest side of the mesh's box, once that is padded all round by 5% of that
     * side. The grid's points are the middles of the cells. The default is 128. */
    size_t resolution;
    palpa_grid grid; /* used in place of `resolution`, unless its spacing is 0 */
    /* Above 0, only values within so many cells of the surface are kept, in sparse bricks. The
     * others read as that distance, with their sign. At least 2, and for PALPA_EXACT only. */
    double band;
    bool signs;     /* default true; false gives plain distances, as cloth needs */
    bool triangles; /* keep each point's nearest triangle; for PALPA_EXACT only */
    double blend;   /* cells over which a marched update fades into the old values; default 3 */
    /* A length. Above 0, the field is adaptive: it keeps fine cells only where coarse ones would be
     * farther than this from the true distance. `resolution` is raised if the tolerance needs it,
     * but `grid` is kept, and its cells are the finest. For PALPA_EXACT, with no band and no
     * triangles. */
    double tolerance;
    palpa_progress progress;
} palpa_field_def;

PALPA_API palpa_field_def palpa_default_field_def(void);

/* The grid that a definition's `resolution` gives for the mesh as it is now. */
PALPA_API palpa_status palpa_choose_grid(palpa_hierarchy *hierarchy, size_t resolution,
                                         palpa_grid *grid);

/* The grid that a field of this definition would get. */
PALPA_API palpa_status palpa_choose_field_grid(palpa_hierarchy *hierarchy,
                                               const palpa_field_def *def, palpa_grid *grid);

typedef struct palpa_field palpa_field;

/* For the hierarchy's mesh as it is now. The hierarchy must outlive the field. `def` may be NULL. A
 * field that is too large for the device is refused at once. On failure *field is NULL. */
PALPA_API palpa_status palpa_create_field(palpa_hierarchy *hierarchy, const palpa_field_def *def,
                                          palpa_field **field);

/* Accepts NULL. */
PALPA_API void palpa_destroy_field(palpa_field *field);

/* Refits the hierarchy to new places for all of its vertices, and recomputes the part of the field
 * that they change. The grid stays. An exact field gets the same bits as from a rebuild. An
 * adaptive one is rebuilt. */
PALPA_API palpa_status palpa_update_field(palpa_field *field, palpa_array vertices);

/* The same, but recomputes all of it. */
PALPA_API palpa_status palpa_rebuild_field(palpa_field *field, palpa_array vertices);

typedef enum palpa_field_change {
    PALPA_REBUILT,
    PALPA_UNCHANGED, /* no vertex had moved */
    PALPA_PATCHED,
    PALPA_WIDENED /* patched, once a marched patch had been grown until its seam was smooth */
} palpa_field_change;

typedef struct palpa_field_info {
    palpa_grid grid;
    size_t bytes;     /* that its values, triangles and tables take on the device */
    bool leaves_grid; /* some of the mesh lies outside the grid */
    /* Of the latest build or update. */
    palpa_field_change change;
    size_t recomputed; /* points */
    /* Of an adaptive field, whose grid points are all within the tolerance. No sample within the
     * grid is farther from the true distance than this, which is above the tolerance only if the
     * caller's grid is too coarse for it. */
    double error_bound;
    /* The exception is where the sign jumps, as across a hole: the field goes from one side's value
     * to the other's within a cell of the grid. So many cells were found to do so. */
    size_t jumps;
} palpa_field_info;

/* Lives as long as the field, and follows its changes. */
PALPA_API const palpa_field_info *palpa_describe_field(const palpa_field *field);

/* Each array has an item for each point of the grid, or is left out. Past the band, the triangle is
 * PALPA_NO_TRIANGLE. */
PALPA_API palpa_status palpa_read_field(palpa_field *field, palpa_array values,
                                        palpa_array triangles);

enum {
    PALPA_PAST_BAND = 1,
    PALPA_PAST_GRID = 2
};

/* Interpolates the value and its gradient at each point. Where `flags`, an integer, gets one of the
 * above, the value is nearer to 0 than the true one, and has its sign or is 0, except across a
 * hole. Each output has an item for each point, or is left out. */
PALPA_API palpa_status palpa_sample_field(palpa_field *field, palpa_array points,
                                          palpa_array values, palpa_array gradients,
                                          palpa_array flags);

/* Gives the signed distance to where the caller's `values` pass through 0, by marching. Both arrays
 * have an item for each point of the grid, and may be the same. */
PALPA_API palpa_status palpa_redistance(palpa_context *context, const palpa_grid *grid,
                                        palpa_array values, palpa_array distances);

#endif
