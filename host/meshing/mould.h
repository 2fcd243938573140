/* The solid that is to be filled. All meshing is done in its coordinates, in which its box is
 * centred, 1 long and square to its flat faces. So neither the caller's unit nor the distance from
 * the origin matters. */
#ifndef PAL_MESHING_MOULD_H
#define PAL_MESHING_MOULD_H

#include "meshing/facets.h"
#include "palpa/intersection.h"
#include "runtime/context.h"

typedef struct pal_mould {
    palpa_context *context;
    palpa_mesh surface;
    palpa_hierarchy *tree;
    palpa_collider *collider; /* for the tets' boundary */
    dvec centre, axes[3];     /* in the caller's coordinates */
    double scale;             /* the caller's length for 1 */
    dvec extent;
    double area; /* of all triangles */
    double volume;
    bool closed;
    size_t pieces, tunnels; /* the solid has no more */
} pal_mould;

/* Free the mould even if this fails. */
palpa_status pal_make_mould(palpa_context *context, palpa_array vertices, palpa_array triangles,
                            pal_mould *mould);
void pal_free_mould(pal_mould *mould);

/* In the caller's coordinates. */
dvec pal_leave_mould(const pal_mould *mould, dvec point);

/* Replaces *tree, which may be NULL, with one over the mesh's triangles. */
palpa_status pal_plant_tree(const pal_mould *mould, const palpa_mesh *mesh, palpa_hierarchy **tree);

/* Replaces `found` with the pairs of the tree's triangles that touch. */
static inline palpa_status pal_find_crossings(const pal_mould *mould, palpa_hierarchy *tree,
                                              palpa_intersections *found)
{
    return palpa_find_intersections(mould->collider, &(palpa_object){.mesh = tree, .self = true}, 1,
                                    NULL, found);
}

/* A point of a triangle. */
typedef struct pal_spot {
    dvec place, normal;
    /* Once it is sounded, how many of its sides are in the solid: 0 on a sheet, 2 if it is buried,
     * and 1 on the solid's boundary. The normal then points out. */
    uint32_t inner_sides;
    bool turned;    /* whether that is against its triangle's */
    float distance; /* once it is measured */
} pal_spot;

/* Zeroed is empty. */
typedef struct pal_spots {
    pal_spot *items;
    size_t count, room;
} pal_spots;

static inline palpa_array pal_spot_places(const pal_spots *samples)
{
    return palpa_host_array(samples->items, PALPA_FLOAT64, samples->count, sizeof(pal_spot));
}

/* These append to `samples`: points that each stand for this area of the triangles; or their
 * corners, and points along their edges at most this far apart. */
palpa_status pal_sample_faces(const palpa_mesh *mesh, double area, pal_spots *samples,
                              palpa_error *error);
palpa_status pal_sample_edges(const palpa_mesh *mesh, double spacing, pal_spots *samples,
                              palpa_error *error);

/* Sounds each sample at this depth along its normal, and against it. */
palpa_status pal_sound_samples(const pal_mould *mould, double depth, pal_spots *samples);

/* Finds each sample's distance from the tree's triangles. */
palpa_status pal_measure_samples(palpa_hierarchy *tree, pal_spots *samples);
void pal_keep_samples_beyond(pal_spots *samples, double distance);

/* Tips and creases lie between the samples of faces. Replaces `tips` with the sounded points of the
 * surface's vertices and edges that are over `distance` from the tree's triangles. */
palpa_status pal_find_tips(const pal_mould *mould, palpa_hierarchy *tree, double size,
                           double distance, pal_spots *tips);

/* Well above float32's rounding, and below any wall that could be filled. */
#define PAL_SKIN_DEPTH 4e-6

#endif
