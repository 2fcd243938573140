/* Two spheres that are nearly in one place, and turned against each other. */
#include "palpa/hausdorff.h"
#include "tune/workload.h"

static void hash_deviation(uint64_t *hash, const palpa_deviation *found)
{
    pal_hash_bytes(hash, &found->upper, sizeof found->upper);
    pal_hash_bytes(hash, found->points, sizeof found->points);
    pal_hash_bytes(hash, found->triangles, sizeof found->triangles);
}

static palpa_status run_job(palpa_context *context, bool tiny, palpa_hierarchy *trees[2],
                            uint64_t *hash)
{
    PAL_TRY(pal_make_sphere(context, 1, tiny ? 2 : 40, &trees[0]));
    PAL_TRY(pal_make_sphere(context, 1, tiny ? 2 : 30, &trees[1]));
    const palpa_pose near = {{0.01, 0, 0}, {4, 1, 2, 2}};
    palpa_hausdorff_def def = palpa_default_hausdorff_def();
    def.tolerance = tiny ? 0.1 : 0;
    palpa_hausdorff found;
    PAL_TRY(palpa_find_hausdorff(trees[0], NULL, trees[1], &near, &def, &found));
    hash_deviation(hash, &found.sides[0]);
    hash_deviation(hash, &found.sides[1]);
    return PALPA_OK;
}

static palpa_status run_hausdorff(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    palpa_hierarchy *trees[2] = {NULL, NULL};
    const palpa_status status = run_job(context, size == PAL_TINY, trees, hash);
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
    return status;
}

const pal_workload pal_hausdorff_workload = {"hausdorff", run_hausdorff};
