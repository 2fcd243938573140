/* A hierarchy of subdivisions of any triangle mesh, by newest-vertex bisection at midpoints. Each
 * level splits every edge of the one before, and has four times its triangles.
 *
 * A triangle (a, b, c) is bisected at the middle m of bc, into the halves (m, a, b) and (m, c, a).
 * Those are bisected by the same rule, at p and at q, and give its children:
 *
 *          a            4t     (p, m, a)
 *        / | \          4t + 1 (p, b, m)
 *       p  |  q         4t + 2 (q, m, c)
 *      / \ | / \        4t + 3 (q, a, m)
 *     b----m----c
 *
 * So children face as their parent does, and any mesh that is made by some of these bisections
 * lies within each coarser one. Each level's vertices are the first of the next level's. */
#ifndef PAL_GEOMETRY_LEVELS_H
#define PAL_GEOMETRY_LEVELS_H

#include "palpa/status.h"

#define PAL_MAX_FINEST 10

typedef struct pal_level {
    uint32_t *triangles; /* 3 indices each */
    size_t vertex_count, triangle_count;
} pal_level;

typedef struct pal_levels {
    uint32_t finest; /* at[0] to at[finest] are filled */
    /* Level 0 has the given triangles in their order, each turned so that bc is its longest edge.
     */
    pal_level at[PAL_MAX_FINEST + 1];
    /* For each vertex of the finest level, the two ends of the edge that it splits, which are of
     * earlier levels. A given vertex has itself twice. */
    uint32_t *ends;
} pal_levels;

/* The indices must be below vertex_count. Any number of triangles may share an edge. Refuses more
 * than PAL_MAX_FINEST, or more than 2^28 triangles at the finest. Leaves *levels empty on failure.
 */
palpa_status pal_make_levels(const double *vertices, size_t vertex_count, const uint32_t *triangles,
                             size_t triangle_count, uint32_t finest, pal_levels *levels,
                             palpa_error *error);

void pal_free_levels(pal_levels *levels);

/* `values` has `width` numbers for each vertex of the finest level, and those of level `from` are
 * filled. Gives each other vertex the mean of its ends: so positions keep the surface as it is. */
void pal_spread_over_levels(const pal_levels *levels, uint32_t from, double *values, size_t width);

/* The same for one vertex. */
static inline void pal_put_between_ends(const pal_levels *levels, size_t v, double *values,
                                        size_t width)
{
    for (size_t k = 0; k < width; k++)
        values[width * v + k] = 0.5 * (values[width * levels->ends[2 * v] + k] +
                                       values[width * levels->ends[2 * v + 1] + k]);
}

static inline const pal_level *pal_finest_level(const pal_levels *levels)
{
    return levels->at + levels->finest;
}

#endif
