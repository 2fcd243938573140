/* A solid box with one end pushed back into it, and points all through it. */
#include <stdlib.h>

#include "palpa/shapes.h"
#include "palpa/tet_field.h"
#include "tune/workload.h"

typedef struct job {
    palpa_mesh mesh;
    palpa_tet_field *field;
    size_t point_count;
    float *points, *depths;
    palpa_contacts found;
} job;

static palpa_status move_and_query(job *j, uint64_t *hash)
{
    const size_t count = j->mesh.vertex_count;
    PAL_TRY(palpa_update_tet_field(j->field, palpa_doubles(j->mesh.vertices, count)));
    PAL_TRY(palpa_read_tet_field(j->field, palpa_floats(j->depths, count)));
    pal_hash_bytes(hash, j->depths, count * sizeof *j->depths);
    pal_hash_bytes(hash, palpa_describe_tet_field(j->field), sizeof(palpa_tet_field_info));
    PAL_TRY(palpa_find_tet_contacts(j->field, palpa_floats(j->points, j->point_count), &j->found));
    pal_hash_bytes(hash, j->found.contacts, j->found.count * sizeof *j->found.contacts);
    PAL_TRY(palpa_find_tet_self_contacts(j->field, &j->found));
    pal_hash_bytes(hash, j->found.contacts, j->found.count * sizeof *j->found.contacts);
    return PALPA_OK;
}

static palpa_status run_job(palpa_context *context, bool tiny, job *j, uint64_t *hash)
{
    palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    def.solid = true;
    def.cells[0] = tiny ? 3 : 16;
    def.cells[1] = def.cells[2] = tiny ? 1 : 12;
    PAL_TRY(palpa_make_shape(&def, &j->mesh, pal_error(context)));
    j->point_count = tiny ? 11 : 10000;
    j->points = calloc(3 * j->point_count, sizeof *j->points);
    j->depths = calloc(j->mesh.vertex_count, sizeof *j->depths);
    if (!j->points || !j->depths)
        return PAL_NO_MEMORY(pal_error(context));
    for (size_t i = 0; i < 3 * j->point_count; i++)
        j->points[i] = 1.125F * (pal_scattered(i) - 0.5F);
    PAL_TRY(palpa_create_tet_field(context, palpa_doubles(j->mesh.vertices, j->mesh.vertex_count),
                                   palpa_indices(j->mesh.tets, j->mesh.tet_count), &j->field));
    /* Halving is exact, whatever the rounding mode. */
    for (double *p = j->mesh.vertices; p < j->mesh.vertices + 3 * j->mesh.vertex_count; p += 3) {
        if (p[0] < 0.49)
            continue;
        p[0] = -0.3125;
        p[1] /= 2;
        p[2] /= 4;
    }
    return move_and_query(j, hash);
}

static palpa_status run_tet_field(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {0};
    const palpa_status status = run_job(context, size == PAL_TINY, &j, hash);
    palpa_free_contacts(&j.found);
    palpa_destroy_tet_field(j.field);
    palpa_free_mesh(&j.mesh);
    free(j.points);
    free(j.depths);
    return status;
}

const pal_workload pal_tet_field_workload = {"tet_field", run_tet_field};
