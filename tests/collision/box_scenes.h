/* Boxes in awkward layouts, and their pairs by testing every two. */
#ifndef TESTS_COLLISION_BOX_SCENES_H
#define TESTS_COLLISION_BOX_SCENES_H

#include "support/support.h"

typedef enum layout {
    SCATTERED,
    DENSE,
    SIX_ORDERS,
    RODS,
    ONE_COVERS_ALL,
    IN_A_PLANE,
    ON_A_LINE,
    AT_A_POINT,
    CLUSTERS,
    NESTED_CLUSTERS,
    LATTICE, /* whose neighbours touch, or in float64 miss by a rounding error */
    UNBOUNDED,
    DENORMAL,
    FAR_OUT,      /* where float32 cannot tell the boxes apart */
    ON_A_MAP,     /* far out in one place, across a power of two, with a few strays */
    BEYOND_FLOAT, /* infinite as float32 */
    LAYOUTS
} layout;

typedef struct scene {
    size_t count;
    double (*sides)[6];
    float (*floats)[6];
    uint32_t (*masks)[2]; /* or NULL */
    palpa_array boxes;
} scene;

/* `sides` holds the same numbers as `boxes`. */
scene make_box_scene(layout kind, size_t count, palpa_type type, uint64_t seed);
void free_box_scene(scene *s);

/* Most neighbours are alike, so that whole nodes ignore each other. */
void add_box_masks(scene *s, uint64_t seed);

/* That these are all its pairs, in order. */
void check_box_pairs(const scene *s, const uint32_t *pairs, size_t count);

#endif
