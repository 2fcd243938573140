/* A tree of boxes over a triangle mesh, and the queries that it speeds up.
 *
 * Coordinates are rounded to float32, and must be finite and at most PALPA_MAX_COORDINATE in
 * size. Triangles keep the caller's numbers. An answer is the one that testing every triangle
 * would give, with ties going to the lowest number, however the tree was built or refitted. */
#ifndef PALPA_HIERARCHY_H
#define PALPA_HIERARCHY_H

#include "palpa/array.h"
#include "palpa/context.h"
#include "palpa/pose.h"

#define PALPA_MAX_COORDINATE 1e9
#define PALPA_MAX_TRIANGLES 0x8000000U
#define PALPA_MAX_PAIRS 0x10000000U

/* The triangle of a query that found none. It is -1 in arrays of the other integer types. */
#define PALPA_NO_TRIANGLE 0xffffffffU

typedef struct palpa_hierarchy palpa_hierarchy;

/* Copies both arrays. Any triangles will do: none at all, repeated ones, or ones of zero area.
 * On failure *hierarchy is NULL. */
PALPA_API palpa_status palpa_create_hierarchy(palpa_context *context, palpa_array vertices,
                                              palpa_array triangles, palpa_hierarchy **hierarchy);

/* Accepts NULL. */
PALPA_API void palpa_destroy_hierarchy(palpa_hierarchy *hierarchy);

/* Takes new places for all the vertices, and fits the boxes to them. Rebuilds the tree if the
 * boxes have grown loose enough to slow queries. Waits. */
PALPA_API palpa_status palpa_refit_hierarchy(palpa_hierarchy *hierarchy, palpa_array vertices);

/* The same, but always rebuilds. */
PALPA_API palpa_status palpa_rebuild_hierarchy(palpa_hierarchy *hierarchy, palpa_array vertices);

typedef struct palpa_hierarchy_info {
    size_t vertex_count, triangle_count;
    size_t builds;         /* so far, the first included */
    double min[3], max[3]; /* of the triangles; zero if there are none */
} palpa_hierarchy_info;

/* Lives as long as the hierarchy, and follows its changes. */
PALPA_API const palpa_hierarchy_info *palpa_describe_hierarchy(const palpa_hierarchy *hierarchy);

/* For each point, the nearest place on the mesh: how far it is, its triangle, and its x, y, z.
 * Each output has an item for each point, or is left out. A mesh without triangles gives
 * INFINITY, PALPA_NO_TRIANGLE and the point itself. Waits. */
PALPA_API palpa_status palpa_find_closest(palpa_hierarchy *hierarchy, palpa_array points,
                                          palpa_array distances, palpa_array triangles,
                                          palpa_array places);

/* For each ray, the first triangle that it meets, from either side. No ray slips between
 * triangles that share an edge or a vertex. The hit is at origin + distance * direction, with
 * distance >= 0, and at a + s (b - a) + t (c - a) in the triangle a, b, c; `barycentrics` gets s
 * and t. Each output has an item for each ray, or is left out. A miss gives INFINITY,
 * PALPA_NO_TRIANGLE and zeros, and so does a ray with a NaN, an infinity or no direction.
 * Waits, unless every array is a device buffer and the driver is not llvmpipe. */
PALPA_API palpa_status palpa_cast_rays(palpa_hierarchy *hierarchy, palpa_array origins,
                                       palpa_array directions, palpa_array distances,
                                       palpa_array triangles, palpa_array barycentrics);

typedef struct palpa_pair {
    uint32_t first, second; /* triangles */
    float distance;
} palpa_pair;

/* Owns its array, which grows as needed. A zeroed list is empty. */
typedef struct palpa_pairs {
    palpa_pair *pairs;
    size_t count;
} palpa_pairs;

/* Replaces `found` with every pair of a triangle of `first` and one of `second` that are at most
 * `distance` apart, sorted by first and then by second. `pose` places `first` in the coordinates
 * of `second`, or is NULL. Both belong to one context. Waits. */
PALPA_API palpa_status palpa_find_pairs(palpa_hierarchy *first, palpa_hierarchy *second,
                                        const palpa_pose *pose, double distance,
                                        palpa_pairs *found);

/* The same within one mesh: each pair once, with first < second, leaving out triangles that
 * share a vertex number. */
PALPA_API palpa_status palpa_find_self_pairs(palpa_hierarchy *hierarchy, double distance,
                                             palpa_pairs *found);

/* Frees the array and leaves the list empty. */
PALPA_API void palpa_free_pairs(palpa_pairs *pairs);

#endif
