/* A ball's own positions are baked into its atlas. */
#include <stdlib.h>

#include "palpa/skin_shapes.h"
#include "palpa/skin_texture.h"
#include "tune/workload.h"

typedef struct job {
    palpa_skin *skin;
    palpa_baker *baker;
    float *texels;
} job;

static palpa_status bake(palpa_context *context, pal_job_size size, job *j, uint64_t *hash)
{
    palpa_skin_shape_def def = palpa_default_skin_shape_def(PALPA_BALL_SKIN);
    def.node_count = size == PAL_TINY ? 26 : 5000;
    def.resolution = size == PAL_TINY ? 31 : 400;
    PAL_TRY(palpa_make_skin(&def, &j->skin, NULL, pal_error(context)));
    PAL_TRY(palpa_create_baker(context, j->skin, &j->baker));
    const palpa_mesh *surface = &palpa_describe_skin(j->skin)->surface;
    const size_t count = (size_t)def.resolution * def.resolution;
    j->texels = calloc(3 * count, sizeof *j->texels);
    if (!j->texels)
        return PAL_NO_MEMORY(pal_error(context));
    for (int frame = 0; frame < (size == PAL_TINY ? 1 : 10); frame++)
        PAL_TRY(palpa_bake_texture(j->baker,
                                   palpa_doubles(surface->vertices, surface->vertex_count), 3,
                                   palpa_floats(j->texels, count)));
    pal_hash_bytes(hash, j->texels, 3 * count * sizeof *j->texels);
    return PALPA_OK;
}

static palpa_status run_baker(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    job j = {0};
    const palpa_status status = bake(context, size, &j, hash);
    palpa_destroy_baker(j.baker);
    palpa_destroy_skin(j.skin);
    free(j.texels);
    return status;
}

const pal_workload pal_baker_workload = {"baker", run_baker};
