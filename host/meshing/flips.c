#include "meshing/flips.h"

#include "geometry/topology.h"
#include "meshing/room.h"

/* In cells: how much nearer the surface the middle of the other diagonal must be. */
static const double least_gain = 0.04;

static dvec middle_of(const palpa_mesh *mesh, uint32_t a, uint32_t b)
{
    return dvec_scale(dvec_add(dvec_at(mesh->vertices, a), dvec_at(mesh->vertices, b)), 0.5);
}

/* Lists every edge with its two triangles, and the middles of both diagonals. */
static void list_diagonals(const palpa_mesh *boundary, const uint32_t *next, pal_flips *flips,
                           double *middles)
{
    for (size_t edge = 0; edge < 3 * boundary->triangle_count; edge++) {
        if (next[edge] <= edge)
            continue;
        const uint32_t *corners = boundary->triangles + (edge - edge % 3);
        const pal_flip flip = {corners[(edge + 1) % 3], corners[(edge + 2) % 3], corners[edge % 3],
                               boundary->triangles[next[edge]]};
        dvec_put(middles, 2 * flips->count, middle_of(boundary, flip.a, flip.b));
        dvec_put(middles, 2 * flips->count + 1, middle_of(boundary, flip.c, flip.d));
        flips->items[flips->count++] = flip;
    }
}

palpa_status pal_find_flips(const pal_mould *mould, const palpa_mesh *boundary,
                            const uint32_t *names, double size, pal_flips *flips)
{
    palpa_error *error = pal_error(mould->context);
    const size_t ends = 3 * boundary->triangle_count;
    uint32_t *next = calloc(ends, sizeof *next);
    double *middles = calloc(3 * ends, sizeof *middles);
    float *distances = calloc(ends, sizeof *distances);
    flips->count = 0;
    palpa_status status =
        next && middles && distances && PAL_FIND_ROOM(flips->items, flips->room, ends / 2)
            ? pal_match_faces(boundary->triangles, ends / 3, 3, boundary->vertex_count, next, error)
            : PAL_NO_MEMORY(error);
    if (status == PALPA_OK) {
        list_diagonals(boundary, next, flips, middles);
        status = palpa_find_closest(mould->tree, palpa_doubles(middles, 2 * flips->count),
                                    palpa_floats(distances, 2 * flips->count), (palpa_array){0},
                                    (palpa_array){0});
    }
    size_t kept = 0;
    for (size_t i = 0; status == PALPA_OK && i < flips->count; i++) {
        const pal_flip f = flips->items[i];
        if (1.5 * distances[2 * i + 1] + least_gain * size < distances[2 * i])
            flips->items[kept++] = (pal_flip){names[f.a], names[f.b], names[f.c], names[f.d]};
    }
    flips->count = kept;
    free(next);
    free(middles);
    free(distances);
    return status;
}
