/* The meshes that lie between the levels of geometry/levels.h. One is given by a flag for each
 * vertex of the finest level, set for those that are active: the given ones, and the middles of the
 * triangles that it bisects. */
#ifndef PAL_GEOMETRY_BISECTION_H
#define PAL_GEOMETRY_BISECTION_H

#include "geometry/levels.h"

/* A given triangle after `depth` bisections, two for each level. */
typedef struct pal_patch {
    uint32_t corners[3];
    uint32_t depth, index; /* its halves have twice its index, and one more */
} pal_patch;

static inline pal_patch pal_given_patch(const pal_levels *levels, size_t t)
{
    const uint32_t *corners = levels->at[0].triangles + 3 * t;
    return (pal_patch){{corners[0], corners[1], corners[2]}, 0, (uint32_t)t};
}

static inline bool pal_has_halves(const pal_levels *levels, pal_patch patch)
{
    return patch.depth < 2 * levels->finest;
}

/* These two take a patch that has halves. */
static inline uint32_t pal_middle_of(const pal_levels *levels, pal_patch patch)
{
    const uint32_t *children = levels->at[patch.depth / 2 + 1].triangles;
    return patch.depth % 2 ? children[6 * (size_t)patch.index]
                           : children[12 * (size_t)patch.index + 1];
}

static inline pal_patch pal_half_of(const pal_levels *levels, pal_patch patch, uint32_t k)
{
    return (pal_patch){
        {pal_middle_of(levels, patch), patch.corners[k ? 2 : 0], patch.corners[k ? 0 : 1]},
        patch.depth + 1,
        2 * patch.index + k};
}

static inline bool pal_is_split(const pal_levels *levels, const bool *active, pal_patch patch)
{
    return pal_has_halves(levels, patch) && active[pal_middle_of(levels, patch)];
}

/* The triangles of the finest level that it covers follow each other, from this one. */
static inline size_t pal_first_finest(const pal_levels *levels, pal_patch patch)
{
    return (size_t)patch.index << (2 * levels->finest - patch.depth);
}

/* Sets the fewest further flags that give a mesh with no cracks. The rest takes only such a one. */
void pal_close_selection(const pal_levels *levels, bool *active);

/* Sets the flags of the marked vertices, and those that make all their triangles finest. The
 * selection is yet to be closed. */
void pal_select_round(const pal_levels *levels, const bool *marked, bool *active);

/* Its triangles, in the order of the finest level's. Returns their count; `patches` may be NULL. */
size_t pal_list_patches(const pal_levels *levels, const bool *active, pal_patch *patches);

/* `values` has three numbers for each vertex. Gives each that is not active the value that lies
 * between those of the active ones. */
void pal_spread_from_active(const pal_levels *levels, const bool *active, double *values);

/* Its transpose: hands the values of the others to the active vertices, which keeps their sum. */
void pal_gather_to_active(const pal_levels *levels, const bool *active, double *values);

/* Goes from a point of a patch to the same point of the finest level. `off` is 3, or a corner of no
 * weight that is to stay so, and then the edge across from it is a part of the one before. */
pal_patch pal_find_finest(const pal_levels *levels, pal_patch patch, double weights[3],
                          size_t *off);

#endif
