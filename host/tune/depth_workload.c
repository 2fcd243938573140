/* A small sphere within a large one, and then across it; and a chain that hangs by the small one.
 */
#include "depth/finder.h"
#include "palpa/depth.h"
#include "palpa/robot_depth.h"
#include "palpa/robot_shapes.h"
#include "tune/workload.h"

/* A search takes hundreds of probes, which is too many for an interpreter. */
static palpa_status probe_once(palpa_depth_finder *finder, uint64_t *hash)
{
    pal_rigid_pair *pair = &finder->pair;
    pal_probes *probes = &finder->probes;
    pair->given = (pal_attitude){{0.25, 0.125, 0}, {.w = 1}};
    pair->pad = 0x1p-19;
    probes->count = 3;
    for (size_t i = 0; i < probes->count; i++)
        probes->probes[i] = pal_probe_between(pair, (pal_offset){{0}},
                                              (pal_offset){{2, -(double)i, 1, 0.0625 * (double)i}});
    PAL_TRY(pal_run_probes(probes, pair));
    pal_hash_bytes(hash, probes->results, probes->count * sizeof *probes->results);
    return PALPA_OK;
}

static palpa_status follow_path(palpa_depth_finder *finder, uint64_t *hash)
{
    for (int i = 0; i < 8; i++) {
        const palpa_pose pose = {{0.9 + 0.01 * i, 0.25, 0}, {4, 1, 2, 0.02 * i}};
        palpa_depth found;
        PAL_TRY(palpa_find_depth(finder, NULL, &pose, PALPA_GENERALIZED, &found));
        pal_hash_bytes(hash, &found.depth, sizeof found.depth);
        pal_hash_bytes(hash, &found.freed, sizeof found.freed);
    }
    return PALPA_OK;
}

/* The tiny one is free, and so takes one launch. */
static palpa_status free_chain(palpa_hierarchy *sphere, bool tiny, uint64_t *hash)
{
    palpa_robot_shape_def shape = palpa_default_robot_shape_def(PALPA_CHAIN);
    shape.count = tiny ? 1 : 6;
    palpa_robot *chain = NULL;
    PAL_TRY(palpa_make_robot(&shape, &chain, pal_error(sphere->context)));
    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    def.robot = chain, def.obstacle = sphere;
    palpa_robot_depth_finder *finder = NULL;
    palpa_robot_depth found;
    double q[6] = {0};
    const palpa_pose pose = tiny ? palpa_pose_at(0.3, 0.3, -0.15) : palpa_pose_at(0.3, 0.125, -0.6);
    palpa_status status = palpa_create_robot_depth_finder(&def, &finder);
    if (status == PALPA_OK)
        status = palpa_find_robot_depth(finder, q, &pose, q, &found);
    pal_hash_bytes(hash, q, sizeof q);
    palpa_destroy_robot_depth_finder(finder);
    palpa_destroy_robot(chain);
    return status;
}

static palpa_status run_depth(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    palpa_hierarchy *trees[2] = {NULL, NULL};
    palpa_depth_finder *finder = NULL;
    palpa_status status = pal_make_sphere(context, 1, tiny ? 3 : 30, &trees[0]);
    if (status == PALPA_OK)
        status = pal_make_sphere(context, 0.375, tiny ? 2 : 5, &trees[1]);
    if (status == PALPA_OK)
        status = palpa_create_depth_finder(trees[0], trees[1], &finder);
    if (status == PALPA_OK)
        status = probe_once(finder, hash);
    if (status == PALPA_OK && !tiny)
        status = follow_path(finder, hash);
    if (status == PALPA_OK)
        status = free_chain(trees[1], tiny, hash);
    palpa_destroy_depth_finder(finder);
    palpa_destroy_hierarchy(trees[0]);
    palpa_destroy_hierarchy(trees[1]);
    return status;
}

const pal_workload pal_depth_workload = {"depth", run_depth};
