/* The elastic layer of a layered body: one prism under each triangle of a closed surface, with
 * the weights that fix it to bones, and a 2D atlas. A skin is only a model, and never changes. Any
 * number of threads may use one at once, and it needs no device. */
#ifndef PALPA_SKIN_H
#define PALPA_SKIN_H

#include "palpa/robot.h"

#define PALPA_NODE_BONES 4 /* the most bones that carry one node */
#define PALPA_NO_NODE 0xffffffffU
#define PALPA_MAX_ATLAS_RESOLUTION 8192

typedef struct palpa_skin palpa_skin;

/* All arrays are in host memory. */
typedef struct palpa_skin_def {
    size_t size;
    /* Closed, once identical points are merged. Triangles may face either way. */
    palpa_array vertices, triangles;
    /* m. The skin lies within the surface, and is thinner where the body is too thin or too curved
     * for this. The default, 0, is a quarter of the body's volume over its area. */
    double thickness;
    palpa_array thicknesses; /* in its place: one for each vertex */
    /* No layer fits under a triangle without area, or a vertex round which the surface folds over.
     * Such vertices are moved towards their neighbours; default true. If false, they are refused.
     */
    bool mends;

    /* The bones are the links of a skeleton, or else segments. With neither, there is one bone. */
    const palpa_robot *skeleton; /* only read during the call */
    const double *coordinates;   /* of it, as it lies in the surface; default: the neutral ones */
    palpa_array segments;        /* 6 numbers each: the two ends */
    /* For each vertex, PALPA_NODE_BONES bones and their weights, which are scaled to sum to 1. If
     * they are left out, they are computed. */
    palpa_array bones, weights;

    /* Texels across the atlas. The default, 0, gives about four for each triangle. */
    uint32_t resolution;
    /* 6 numbers for each triangle: u and v of each corner, from 0 to 1. Default: computed. */
    palpa_array uvs;
} palpa_skin_def;

PALPA_API palpa_skin_def palpa_default_skin_def(void);

/* Copies everything. On failure *skin is NULL. */
PALPA_API palpa_status palpa_create_skin(const palpa_skin_def *def, palpa_skin **skin,
                                         palpa_error *error);

/* Comes after the end of whatever borrows it. Accepts NULL. */
PALPA_API void palpa_destroy_skin(palpa_skin *skin);

/* The part of the core that one bone carries, in the surface's coordinates. Times a density,
 * `volume` is its mass, and `inertia` its tensor. All is 0 for a bone that carries no node. */
typedef struct palpa_core_share {
    double volume;     /* m^3 */
    double center[3];  /* m */
    double inertia[6]; /* m^5, about that: xx, yy, zz, xy, yz, xz, as in palpa_link_def */
} palpa_core_share;

/* The nodes are the caller's vertices, in the same order, less those that are unused or repeat an
 * earlier point. The triangles are the caller's, less those with two corners at one point. */
typedef struct palpa_skin_info {
    size_t node_count, triangle_count, bone_count;
    /* Vertices 0 to node_count - 1 are the nodes. Vertex node_count + i lies under node i, on the
     * core. Tets 3 t to 3 t + 2 lie under triangle t, and have positive volumes. The triangles
     * are those of `surface`, and then those of `core`, turned over. */
    palpa_mesh layer;
    palpa_mesh surface, core; /* share those vertices, and have the same triangles, facing out */
    size_t vertex_count;      /* the caller's */
    const uint32_t *nodes;    /* for each of those: its node, or PALPA_NO_NODE */
    const uint32_t *sources;  /* for each triangle: the caller's */
    size_t thinned_count;     /* of nodes at which the skin is thinner than was asked */
    size_t mended_count;      /* of nodes that were moved */
    double largest_mend;      /* m */

    /* PALPA_NODE_BONES for each node and the vertex under it, heaviest first. The weights sum to
     * 1. A place that is not needed has the first bone and a weight of 0. */
    const uint32_t *bones;
    const double *weights;
    const palpa_pose *rest_poses;   /* for each bone: where its link lies; a segment's first end */
    const palpa_core_share *shares; /* for each bone; together they are the solid within `core` */

    uint32_t resolution, chart_count;
    /* 6 for each triangle. Texel (i, j) is item j * resolution + i of a texture, and has its centre
     * at u = (i + 0.5) / resolution, v = (j + 0.5) / resolution. */
    const float *uvs;
} palpa_skin_info;

/* Lives as long as the skin. Free none of its meshes. */
PALPA_API const palpa_skin_info *palpa_describe_skin(const palpa_skin *skin);

/* Where a point lies in the atlas, from the weights of its triangle's corners. */
PALPA_API palpa_status palpa_find_skin_uv(const palpa_skin *skin, size_t triangle,
                                          const double weights[3], double uv[2],
                                          palpa_error *error);

/* The mean of a texture over each triangle: `means` has room for triangle_count numbers. The
 * texture covers the atlas, has one number a texel and `columns` texels a row, and any size. */
PALPA_API palpa_status palpa_sample_skin_texture(const palpa_skin *skin, palpa_array texture,
                                                 size_t columns, double *means, palpa_error *error);

#endif
