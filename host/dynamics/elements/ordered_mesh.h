/* The mesh of a soft body or a cloth, in the order in which the device stores it. */
#ifndef PAL_DYNAMICS_ORDERED_MESH_H
#define PAL_DYNAMICS_ORDERED_MESH_H

#include "dynamics/world.h"
#include "geometry/topology.h"

/* Numbered from 0, and in the body's frame and the world's unit. Vertices and each run of elements
 * follow a space-filling curve, and every tet is right-handed. */
typedef struct pal_ordered_mesh {
    palpa_body *body;
    palpa_error *error;
    uint32_t *cells; /* four corners for each element, as in element_slice */
    size_t used;     /* vertices that an element has */
    double *points;
} pal_ordered_mesh;

/* `cells` are the caller's tets or triangles. Needs the body's rest shape, surface, frame, unit and
 * the kind of its first run. Sets its slots and its elements' places, which follow those that the
 * world has. Free the mesh even after a failure. */
palpa_status pal_order_mesh(palpa_body *body, const uint32_t *cells, pal_ordered_mesh *mesh);

/* The same mesh again, read back from the device. */
palpa_status pal_recall_mesh(palpa_body *body, pal_ordered_mesh *mesh);

void pal_free_ordered_mesh(pal_ordered_mesh *mesh);

/* Sorts keys, rising. */
void pal_sort_keys(uint64_t *keys, size_t count);

/* Among those of the vertices of slice s, of which `used` have lists. */
uint32_t pal_longest_list(const pal_lists *lists, size_t s, size_t used);

/* Of a tet, or of a triangle of cloth with its thickness. */
double pal_cell_volume(const pal_ordered_mesh *mesh, size_t e);

/* Slices that are built or read at once, so as to need little host memory. */
#define PAL_SLICES_AT_ONCE 4096

static inline const pal_run *pal_run_of(const pal_elements *elements, size_t e)
{
    return &elements->runs[e >= elements->runs[1].first];
}

static inline size_t pal_corner_count(uint32_t kind)
{
    return kind == TRIANGLES ? 3 : 4;
}

static inline dvec pal_edge_between(const pal_ordered_mesh *mesh, uint32_t from, uint32_t to)
{
    return dvec_sub(dvec_at(mesh->points, to), dvec_at(mesh->points, from));
}

/* From corner 0 of element e to its corners 1 to 3. */
static inline void pal_cell_edges(const pal_ordered_mesh *mesh, size_t e, dvec edges[3])
{
    for (size_t k = 0; k < 3; k++)
        edges[k] = pal_edge_between(mesh, mesh->cells[4 * e], mesh->cells[4 * e + k + 1]);
}

static inline uint32_t pal_address_of(const pal_ordered_mesh *mesh, uint32_t v)
{
    return state_address(mesh->body->soft.first_slot + v);
}

static inline size_t pal_round_up(size_t count, size_t multiple)
{
    return (count + multiple - 1) / multiple * multiple;
}

#endif
