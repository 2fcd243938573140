/* Meshes in host memory. */
#ifndef PALPA_MESH_H
#define PALPA_MESH_H

#include "palpa/pose.h"

/* A surface of triangles, or a solid of tetrahedra. A solid's triangles are its boundary, facing
 * outward. The mesh owns its arrays, which come from malloc. A zeroed mesh is empty. */
typedef struct palpa_mesh {
    double *vertices;    /* x, y, z each */
    uint32_t *triangles; /* three 0-based vertex indices each */
    uint32_t *tets;      /* four each; NULL for a surface */
    size_t vertex_count, triangle_count, tet_count;
} palpa_mesh;

typedef struct palpa_mesh_measures {
    double area;
    double volume;         /* of the tets; for a surface, what it encloses, or 0 if it is open */
    double min[3], max[3]; /* of the vertices in use; for a solid, of all vertices */
    bool closed;           /* every edge has two triangles, once identical points are merged */
} palpa_mesh_measures;

/* Frees the arrays and leaves the mesh empty. */
PALPA_API void palpa_free_mesh(palpa_mesh *mesh);

/* Replaces the mesh's triangles with the outward boundary of its tets, whatever the order of
 * each tet's corners. */
PALPA_API palpa_status palpa_find_boundary(palpa_mesh *mesh, palpa_error *error);

/* Scales the vertices about the origin, by a positive factor, and then applies the pose. */
PALPA_API palpa_status palpa_place_mesh(palpa_mesh *mesh, double scale, palpa_pose pose,
                                        palpa_error *error);

/* Splits each triangle in four so many times, and numbers the result as a cloth with those `levels`
 * does. Free it with palpa_free_mesh(). On failure it is empty. */
PALPA_API palpa_status palpa_subdivide_mesh(const palpa_mesh *mesh, uint32_t levels,
                                            palpa_mesh *finest, palpa_error *error);

PALPA_API palpa_status palpa_measure_mesh(const palpa_mesh *mesh, palpa_mesh_measures *measures,
                                          palpa_error *error);

#endif
