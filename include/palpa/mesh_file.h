/* Mesh files. In libpalpa_io. */
#ifndef PALPA_MESH_FILE_H
#define PALPA_MESH_FILE_H

#include "palpa/mesh.h"

/* Reads a surface or a solid, by the extension in any letter case. Free the mesh with
 * palpa_free_mesh(). On failure it is empty. */
PALPA_API palpa_status palpa_read_mesh(const char *path, palpa_mesh *mesh, palpa_error *error);

/* The same, but also accepts a file that has only vertices, such as a point cloud. */
PALPA_API palpa_status palpa_read_vertices(const char *path, palpa_mesh *mesh, palpa_error *error);

/* Writes VTU, PLY, OBJ or STL, by the extension. Only VTU holds tets: the others get a solid's
 * boundary. A file that is already there is replaced only once the new one is whole. */
PALPA_API palpa_status palpa_write_mesh(const char *path, const palpa_mesh *mesh,
                                        palpa_error *error);

/* Named values at the vertices of a mesh, such as displacements. */
typedef struct palpa_vertex_values {
    const char *name;     /* UTF-8 */
    const double *values; /* `components` for each vertex, tightly packed */
    size_t components;    /* 1 for a scalar, 3 for a vector, at most 9 */
} palpa_vertex_values;

/* Writes a VTU file that also holds `count` arrays, which ParaView lists as point data. */
PALPA_API palpa_status palpa_write_mesh_with_values(const char *path, const palpa_mesh *mesh,
                                                    const palpa_vertex_values *arrays, size_t count,
                                                    palpa_error *error);

/* The same with values for each tet, or for each triangle if there are no tets: its cell data. */
typedef palpa_vertex_values palpa_cell_values;

PALPA_API palpa_status palpa_write_mesh_with_cell_values(const char *path, const palpa_mesh *mesh,
                                                         const palpa_vertex_values *arrays,
                                                         size_t count,
                                                         const palpa_cell_values *cell_arrays,
                                                         size_t cell_count, palpa_error *error);

#endif
