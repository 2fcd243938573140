/* Points in and around a sphere with a hole, which is then sheared and dented. */
#include <stdlib.h>

#include "collision/spherical.h"
#include "palpa/shapes.h"
#include "tune/workload.h"

typedef struct job {
    palpa_mesh mesh;
    size_t point_count;
    float *points;
    palpa_hierarchy *tree;
    palpa_spherical_hash *hash;
    palpa_contacts found;
} job;

static void deform(palpa_mesh *mesh)
{
    for (double *p = mesh->vertices; p < mesh->vertices + 3 * mesh->vertex_count; p += 3) {
        const double within = p[0] + p[1] + p[2] - 0.7;
        p[0] += p[1] / 8 - (within > 0 ? 2 * within : 0);
    }
}

static palpa_status run_job(palpa_context *context, job *j, uint32_t bins, uint64_t *hash)
{
    const palpa_array vertices = palpa_doubles(j->mesh.vertices, j->mesh.vertex_count);
    const palpa_array points = palpa_floats(j->points, j->point_count);
    for (size_t i = 0; i < j->point_count; i++)
        for (size_t k = 0; k < 3; k++)
            j->points[3 * i + k] = (float)j->mesh.vertices[3 * (7 * i % vertices.count) + k] *
                                   (0.875F + pal_scattered(3 * i + k) / 4);
    palpa_spherical_def def = palpa_default_spherical_def();
    def.bins = bins;
    def.yields_to_dents = def.yields_to_spread = false;
    PAL_TRY(palpa_create_hierarchy(
        context, vertices, palpa_indices(j->mesh.triangles, j->mesh.triangle_count - 1), &j->tree));
    PAL_TRY(palpa_create_spherical_hash(j->tree, &def, &j->hash));
    PAL_TRY(pal_move_hash(j->hash));
    PAL_TRY(palpa_find_inside_contacts(j->tree, points, &j->found));
    pal_hash_bytes(hash, j->found.contacts, j->found.count * sizeof *j->found.contacts);
    deform(&j->mesh);
    PAL_TRY(palpa_update_spherical_hash(j->hash, vertices));
    PAL_TRY(palpa_find_spherical_contacts(j->hash, points, &j->found));
    pal_hash_bytes(hash, j->found.contacts, j->found.count * sizeof *j->found.contacts);
    return PALPA_OK;
}

static palpa_status run_spherical(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.cells[0] = shape.cells[1] = shape.cells[2] = tiny ? 2 : 50;
    job j = {.point_count = tiny ? 7 : 5001};
    PAL_TRY(palpa_make_shape(&shape, &j.mesh, pal_error(context)));
    j.points = calloc(j.point_count, 3 * sizeof *j.points);
    const palpa_status status =
        j.points ? run_job(context, &j, tiny ? 2 : 0, hash) : PAL_NO_MEMORY(pal_error(context));
    palpa_free_contacts(&j.found);
    palpa_destroy_spherical_hash(j.hash);
    palpa_destroy_hierarchy(j.tree);
    palpa_free_mesh(&j.mesh);
    free(j.points);
    return status;
}

const pal_workload pal_spherical_workload = {"spherical", run_spherical};
