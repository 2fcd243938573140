/* Of all the tets' faces, the nearest to a point belongs to the tet that holds it, or if none does
 * to a nearest one. */
#include "meshing/embedding.h"

#include <stdlib.h>

#include "geometry/topology.h"
#include "meshing/shape.h"
#include "palpa/hierarchy.h"
#include "runtime/context.h"

/* A point whose least weight is below this is carried on a long lever, as beside a sliver. */
static const double long_lever = -0.5;

typedef struct embedding {
    const palpa_mesh *solid;
    palpa_error *error;
    uint32_t *next;           /* from pal_match_faces() */
    uint32_t *faces, *owners; /* each once, and its number there */
    size_t face_count;
    pal_lists corners; /* made when first needed */
    uint32_t *nearest;
    float *distances;
} embedding;

static double least_weight(const pal_embedded *e)
{
    const double *w = e->weights, a = w[0] < w[1] ? w[0] : w[1], b = w[2] < w[3] ? w[2] : w[3];
    return a < b ? a : b;
}

static pal_tet_sums sum_tet(const palpa_mesh *solid, size_t tet)
{
    dvec p[4];
    for (size_t k = 0; k < 4; k++)
        p[k] = dvec_at(solid->vertices, solid->tets[4 * tet + k]);
    return pal_sum_tet(p);
}

static bool is_flat(const pal_tet_sums *sums)
{
    return !(sums->volume * sums->volume > 1e-16 * sums->faces * sums->edges);
}

/* Takes the tet if the point is deeper in it, or less far out. */
static void try_tet(const palpa_mesh *solid, uint32_t tet, dvec point, pal_embedded *best)
{
    const pal_tet_sums sums = sum_tet(solid, tet);
    if (is_flat(&sums))
        return;
    const dvec offset = dvec_sub(point, dvec_at(solid->vertices, solid->tets[4 * (size_t)tet]));
    pal_embedded tried = {.tet = tet, .weights = {1}};
    for (size_t k = 1; k < 4; k++) {
        tried.weights[k] = dvec_dot(sums.normals[k], offset) / sums.volume;
        tried.weights[0] -= tried.weights[k];
    }
    if (least_weight(&tried) > least_weight(best))
        *best = tried;
}

/* Leaves out the faces that only flat tets have. */
static void list_faces(embedding *work)
{
    const palpa_mesh *solid = work->solid;
    uint32_t *flat = work->owners + 4 * solid->tet_count;
    for (size_t t = 0; t < solid->tet_count; t++) {
        const pal_tet_sums sums = sum_tet(solid, t);
        flat[t] = is_flat(&sums);
    }
    for (uint32_t face = 0; face < 4 * solid->tet_count; face++) {
        const uint32_t other = work->next[face];
        if (flat[face / 4] || (other < face && !flat[other / 4]))
            continue;
        for (size_t k = 0; k < 3; k++)
            work->faces[3 * work->face_count + k] = solid->tets[(face & ~3U) + (face + 1 + k) % 4];
        work->owners[work->face_count++] = face;
    }
}

static palpa_status embed_point(embedding *work, size_t i, dvec point, pal_embedded *best)
{
    const palpa_mesh *solid = work->solid;
    const uint32_t face = work->owners[work->nearest[i]];
    *best = (pal_embedded){.weights = {-INFINITY}};
    try_tet(solid, face / 4, point, best);
    if (least_weight(best) < 0)
        try_tet(solid, work->next[face] / 4, point, best);
    if (least_weight(best) < long_lever) {
        if (!work->corners.first)
            PAL_TRY(pal_list_corners(solid->tets, solid->tet_count, 4, solid->vertex_count,
                                     &work->corners, work->error));
        for (size_t k = 0; k < 3; k++) {
            const uint32_t v = work->faces[3 * (size_t)work->nearest[i] + k];
            for (size_t c = work->corners.first[v]; c < work->corners.first[v + 1]; c++)
                try_tet(solid, work->corners.items[c] / 4, point, best);
        }
    }
    best->gap = least_weight(best) < 0 ? work->distances[i] : 0;
    return PALPA_OK;
}

static palpa_status embed(palpa_context *context, embedding *work, const double *points,
                          size_t count, pal_embedded *embedded)
{
    const palpa_mesh *solid = work->solid;
    PAL_TRY(pal_match_faces(solid->tets, solid->tet_count, 4, solid->vertex_count, work->next,
                            work->error));
    list_faces(work);
    if (!work->face_count)
        return PAL_REFUSE(context, "every tet is too flat to carry a point");
    palpa_hierarchy *tree = NULL;
    PAL_TRY(palpa_create_hierarchy(context, palpa_doubles(solid->vertices, solid->vertex_count),
                                   palpa_indices(work->faces, work->face_count), &tree));
    palpa_status status =
        palpa_find_closest(tree, palpa_doubles(points, count), palpa_floats(work->distances, count),
                           palpa_indices(work->nearest, count), (palpa_array){0});
    palpa_destroy_hierarchy(tree);
    for (size_t i = 0; status == PALPA_OK && i < count; i++)
        status = embed_point(work, i, dvec_at(points, i), &embedded[i]);
    return status;
}

palpa_status pal_embed_points(palpa_context *context, const palpa_mesh *solid, const double *points,
                              size_t count, pal_embedded *embedded)
{
    embedding work = {.solid = solid,
                      .error = pal_error(context),
                      .next = calloc(4 * solid->tet_count, sizeof *work.next),
                      .faces = calloc(12 * solid->tet_count, sizeof *work.faces),
                      .owners = calloc(5 * solid->tet_count, sizeof *work.owners),
                      .nearest = calloc(count + 1, sizeof *work.nearest),
                      .distances = calloc(count + 1, sizeof *work.distances)};
    const palpa_status status =
        work.next && work.faces && work.owners && work.nearest && work.distances
            ? embed(context, &work, points, count, embedded)
            : PAL_NO_MEMORY(work.error);
    pal_free_lists(&work.corners);
    free(work.next);
    free(work.faces);
    free(work.owners);
    free(work.nearest);
    free(work.distances);
    return status;
}
