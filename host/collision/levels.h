/* Hierarchies over subdivided meshes. kernels/collision/patch_layout.h says what a patch is. */
#ifndef PAL_COLLISION_LEVELS_H
#define PAL_COLLISION_LEVELS_H

#include "collision/collider.h"
#include "collision/patch_layout.h"
#include "geometry/levels.h"
#include "palpa/levels.h"

struct pal_subdivision {
    pal_levels levels;
    palpa_level_info infos[PAL_MAX_FINEST + 1];
    uint32_t *colours[PAL_MAX_FINEST + 1]; /* NULL until they are asked for */
    uint32_t colour_counts[PAL_MAX_FINEST + 1];
    pal_buffer patches, ends; /* these and the view serve palpa_bound_level() */
    pal_view bounds;
};

extern const pal_kernel pal_bound_patches_kernel, pal_bound_level_kernel, pal_strike_patches_kernel,
    pal_want_fans_kernel;

/* Vertices at both ends of a motion, of which a mesh's start at `first`. */
typedef struct pal_patch_input {
    pal_buffer vertices, ends;
    size_t first;
    bool moves;
} pal_patch_input;

/* For a level that has triangles. */
palpa_status pal_queue_level_bounds(palpa_hierarchy *tree, uint32_t level, pal_patch_input input,
                                    pal_view bounds);

/* Once the pool is filled: bounds the patches of the meshes that may be met by their like. */
palpa_status pal_bound_pool(pal_search *search);

/* Tells an instance where the patches of its mesh are. */
void pal_link_patches(const pal_pooled *mesh, pal_instance *instance);

/* Strikes pairs from the list that a pass is about to read, if it may hold patches. */
palpa_status pal_queue_strikes(pal_search *search, pal_pass pass, size_t guess);

#endif
