/* A sphere inside a larger one, and across it. At full size many pairs are nearly the nearest. */
#include "collision/separation.h"
#include "tune/workload.h"

static palpa_status run_job(palpa_context *context, bool tiny, palpa_hierarchy *trees[2],
                            uint64_t *hash)
{
    PAL_TRY(pal_make_sphere(context, 1, tiny ? 3 : 40, &trees[0]));
    PAL_TRY(pal_make_sphere(context, tiny ? 0.25 : 0.75, tiny ? 2 : 30, &trees[1]));
    const palpa_pose poses[2] = {{{tiny ? 0.625 : 0.02, 0, 0}, {4, 1, 2, 2}},
                                 {{1, 0.25, 0}, {1, 0, 0, 0}}};
    palpa_separation found = {0};
    for (size_t i = 0; i < PAL_LENGTH(poses); i++) {
        PAL_TRY(palpa_find_separation(trees[0], NULL, trees[1], &poses[i], &found, &found));
        pal_hash_bytes(hash, &found, sizeof found);
    }
    return PALPA_OK;
}

static palpa_status run_separation(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    palpa_hierarchy *trees[2] = {NULL, NULL};
    const palpa_status status = run_job(context, size == PAL_TINY, trees, hash);
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
    return status;
}

const pal_workload pal_separation_workload = {"separation", run_separation};
