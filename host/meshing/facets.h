/* Triangles and pieces of a mesh on the host. */
#ifndef PAL_MESHING_FACETS_H
#define PAL_MESHING_FACETS_H

#include "geometry/vector.h"
#include "palpa/mesh.h"

static inline dvec pal_corner(const palpa_mesh *mesh, size_t triangle, size_t k)
{
    return dvec_at(mesh->vertices, mesh->triangles[3 * triangle + k % 3]);
}

/* The normal, as long as the area. */
static inline dvec pal_area_vector(const palpa_mesh *mesh, size_t triangle)
{
    const dvec a = pal_corner(mesh, triangle, 0);
    return dvec_scale(dvec_cross(dvec_sub(pal_corner(mesh, triangle, 1), a),
                                 dvec_sub(pal_corner(mesh, triangle, 2), a)),
                      0.5);
}

/* The point a + s (b - a) + t (c - a). */
static inline dvec pal_point_on(const palpa_mesh *mesh, size_t triangle, double s, double t)
{
    return dvec_add(dvec_scale(pal_corner(mesh, triangle, 0), 1 - s - t),
                    dvec_add(dvec_scale(pal_corner(mesh, triangle, 1), s),
                             dvec_scale(pal_corner(mesh, triangle, 2), t)));
}

/* Zero stays zero. */
static inline dvec pal_unit(dvec a)
{
    const double length = dvec_length(a);
    return length > 0 ? dvec_scale(a, 1 / length) : a;
}

/* Gives each vertex the lowest one that cells join it to. Returns the count of pieces. */
size_t pal_label_pieces(const uint32_t *cells, size_t cell_count, size_t corners,
                        size_t vertex_count, uint32_t *labels);

/* How many tunnels lead through the triangles, by Euler's formula: one for a ring. Each two rims of
 * an open surface count as one too. `parts` gets the count of its pieces. */
palpa_status pal_count_tunnels(const palpa_mesh *mesh, size_t *tunnels, size_t *parts,
                               palpa_error *error);

/* Makes the triangles use one vertex at each place, and drops those that then have one twice. */
palpa_status pal_weld_surface(palpa_mesh *surface, palpa_error *error);

/* Within each patch that is joined by edges of two triangles, turns all the way that most face.
 * Tells whether every edge is such. */
palpa_status pal_turn_alike(palpa_mesh *surface, bool *closed, palpa_error *error);

/* Right-handed axes along the normals of the largest flat faces; x, y and z if there are none. */
void pal_find_flat_axes(const palpa_mesh *surface, dvec *axes);

#endif
