/* A ball is carried by a sheared block that it pokes out of. */
#include <stdlib.h>

#include "palpa/display.h"
#include "palpa/shapes.h"
#include "tune/workload.h"

typedef struct job {
    palpa_world *world;
    palpa_mesh block, ball;
    float *output;
} job;

static palpa_status make_meshes(palpa_context *context, pal_job_size size, job *j)
{
    palpa_shape_def block = palpa_default_shape_def(PALPA_BOX);
    palpa_shape_def ball = palpa_default_shape_def(PALPA_SPHERE);
    block.solid = true;
    ball.radius = 0.55;
    for (int k = 0; k < 3; k++) {
        block.cells[k] = size == PAL_TINY ? 1 : 6;
        ball.cells[k] = size == PAL_TINY ? 2 : 70;
    }
    PAL_TRY(palpa_make_shape(&block, &j->block, pal_error(context)));
    return palpa_make_shape(&ball, &j->ball, pal_error(context));
}

static palpa_status carry(palpa_context *context, pal_job_size size, job *j, uint64_t *hash)
{
    PAL_TRY(make_meshes(context, size, j));
    const size_t count = j->ball.vertex_count;
    j->output = calloc(6 * count, sizeof *j->output);
    if (!j->output)
        return PAL_NO_MEMORY(pal_error(context));
    palpa_soft_body_def def = palpa_default_soft_body_def();
    def.vertices = palpa_doubles(j->block.vertices, j->block.vertex_count);
    def.tets = palpa_indices(j->block.tets, j->block.tet_count);
    palpa_body *body = NULL;
    PAL_TRY(palpa_create_world(context, NULL, &j->world));
    PAL_TRY(palpa_add_soft_body(j->world, &def, &body));
    palpa_display_def display = palpa_default_display_def();
    display.vertices = palpa_doubles(j->ball.vertices, count);
    display.triangles = palpa_indices(j->ball.triangles, j->ball.triangle_count);
    PAL_TRY(palpa_attach_display(body, &display));
    for (double *p = j->block.vertices; p < j->block.vertices + 3 * j->block.vertex_count; p += 3)
        p[0] += 0.3 * p[1] * p[2] + 0.1 * p[2];
    PAL_TRY(palpa_set_positions(body, def.vertices));
    for (int frame = 0; frame < (size == PAL_TINY ? 1 : 10); frame++)
        PAL_TRY(palpa_read_display(body, palpa_floats(j->output, count),
                                   palpa_floats(j->output + 3 * count, count)));
    pal_hash_bytes(hash, j->output, 6 * count * sizeof *j->output);
    return PALPA_OK;
}

static palpa_status run_display(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {0};
    const palpa_status status = carry(context, size, &j, hash);
    palpa_destroy_world(j.world);
    palpa_free_mesh(&j.block);
    palpa_free_mesh(&j.ball);
    free(j.output);
    return status;
}

const pal_workload pal_display_workload = {"display", run_display};
