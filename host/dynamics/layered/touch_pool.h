/* What the files of touch.h share. */
#ifndef PAL_DYNAMICS_LAYERED_TOUCH_POOL_H
#define PAL_DYNAMICS_LAYERED_TOUCH_POOL_H

#include "dynamics/layered/touch.h"
#include "dynamics/touch_layout.h"
#include "geometry/topology.h"
#include "geometry/vector.h"
#include "runtime/kernel.h"

/* A surface as the pool needs it, in its own numbers. */
typedef struct pal_touch_mesh {
    size_t point_count, triangle_count;
    double *points;
    uint32_t *triangles; /* a rigid obstacle's are welded */
    pal_lists corners;
    uint32_t *across;  /* for each corner: the vertex across the edge from it to the next */
    uint16_t *tags;    /* for each triangle */
    uint32_t *order;   /* for each slot: its triangle, or PALPA_NO_TRIANGLE */
    uint32_t *slots;   /* for each triangle */
    size_t slot_count; /* whole patches */
    /* For a skin that is tested against itself. */
    float *clearances; /* for each triangle */
    bool *tangled;     /* for each vertex; NULL if none is */
    pal_touch_kin *kin;
    uint32_t *first_kin; /* for each patch, and the end */
    size_t kin_count;
    /* The slots of two triangles that share a vertex, a bit for each pair of their features that no
     * two others have, and 0. */
    uint32_t *orphans;
    size_t orphan_count;
} pal_touch_mesh;

/* Free the mesh after a failure too. */
palpa_status pal_make_touch_mesh(palpa_context *context, const pal_touch_surface *surface,
                                 pal_touch_mesh *mesh);
void pal_free_touch_mesh(pal_touch_mesh *mesh);

/* Sets the order and the slots, once the points and triangles are there. `bones` may be NULL. */
palpa_status pal_order_patches(pal_touch_mesh *mesh, const uint32_t *bones, palpa_error *error);

/* Sets what is for a skin, once those and the corners are there. */
palpa_status pal_survey_skin(palpa_context *context, pal_touch_mesh *mesh);

/* Sets `tangled`, from pairs of triangles that include all those within `rounding` at rest. */
palpa_status pal_find_tangles(pal_touch_mesh *mesh, palpa_pairs near, double rounding,
                              palpa_error *error);

/* Whether it is within one skin, and has a tangled vertex. */
bool pal_is_tangled(const pal_touch *touch, const pal_touch_contact *contact);

typedef struct pal_touch_span {
    size_t first, count;
} pal_touch_span;

/* A surface in the pool. */
typedef struct pal_touch_member {
    pal_touch_span vertices, groups, bones, orphans;
    bool self;
    bool is_stale; /* an obstacle has moved since it was fitted */
    float *places; /* a deforming obstacle's, as the device has them */
    bool *tangled; /* taken over from the mesh */
} pal_touch_member;

struct pal_touch {
    palpa_context *context;
    size_t count, skin_count;
    pal_touch_member *members; /* skins first */
    size_t *ranks;             /* for each of the caller's surfaces: its member */
    size_t skin_vertices, skin_groups, group_count, bone_count;
    size_t node_count; /* that the caller's buffers must have */

    pal_touch_bone *bones;
    uint8_t *tested; /* for each skin, and each member */
    bool bones_are_stale, tested_is_stale;

    struct {
        pal_buffer bones, tested, rests, places, strays, slots, wings, patches, groups;
        pal_buffer first_in_fan, fans, first_kin, kin, orphans, counts;
        pal_buffer lists[PAL_TOUCH_FINDINGS + 1];
    } device;

    uint32_t counts[PAL_TOUCH_COUNTS]; /* of the latest search */
    size_t expected[2];                /* uints of findings, for contacts and for the guard */
    uint32_t *findings;
    pal_touch_contact *contacts;
    size_t finding_room, contact_room;
};

/* Leaves counts[PAL_TOUCH_FINDINGS] uints in the findings, in no order. Waits. */
palpa_status pal_search_touches(pal_touch *touch, pal_touch_move move, float thickness,
                                float distance, bool guards);

/* From the sorted findings of a search for contacts, sets those that are needed. Returns how many.
 */
size_t pal_thin_touches(pal_touch *touch, size_t count);

static inline dvec pal_touch_point(const float *a)
{
    return (dvec){a[0], a[1], a[2]};
}

extern const pal_kernel *const pal_touch_kernels[];

#endif
