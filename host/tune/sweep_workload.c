/* An arm of rippled plates swings past a ball, and folds onto itself. */
#include "palpa/robot_sweep.h"
#include "tune/workload.h"

enum {
    LINKS = 3,
    MOST_MOTIONS = 512
};

static palpa_status make_arm(palpa_context *context, uint32_t side, palpa_robot **robot)
{
    pal_sheet sheet = pal_make_sheet(side);
    palpa_link_def links[LINKS];
    for (uint32_t i = 0; i < LINKS; i++) {
        links[i] = palpa_default_link_def();
        links[i].parent = i ? i - 1 : PALPA_NO_LINK;
        links[i].joint.type = PALPA_CONTINUOUS_JOINT;
        links[i].joint.origin = palpa_pose_at(side, 0, 0);
        links[i].joint.axis[0] = 0;
        links[i].joint.axis[1 + i % 2] = 1;
        links[i].vertices = palpa_floats(sheet.vertices, sheet.vertex_count);
        links[i].triangles = palpa_indices(sheet.triangles, sheet.triangle_count);
    }
    palpa_robot_def def = palpa_default_robot_def();
    def.links = links;
    def.link_count = LINKS;
    const palpa_status status = sheet.vertices && sheet.triangles
                                    ? palpa_create_robot(&def, robot, pal_error(context))
                                    : PAL_NO_MEMORY(pal_error(context));
    pal_free_sheet(&sheet);
    return status;
}

static palpa_status sweep_arm(palpa_sweeper *sweeper, size_t count, uint64_t *hash)
{
    double from[MOST_MOTIONS * LINKS], to[MOST_MOTIONS * LINKS];
    palpa_sweep_hit hits[MOST_MOTIONS];
    bool blocked[MOST_MOTIONS];
    for (size_t i = 0; i < count * LINKS; i++) {
        from[i] = pal_scattered(2 * i) / 4;
        to[i] = i < LINKS ? -1 : 4 * (double)pal_scattered(2 * i + 1) - 2;
    }
    PAL_TRY(palpa_sweep_robot(sweeper, from, to, count, hits));
    PAL_TRY(palpa_check_motions(sweeper, from, to, count, blocked));
    pal_hash_bytes(hash, hits, count * sizeof *hits);
    pal_hash_bytes(hash, blocked, count * sizeof *blocked);
    return PALPA_OK;
}

static palpa_status run_sweep(palpa_context *context, pal_job_size size, uint64_t *hash)
{
    const bool tiny = size == PAL_TINY;
    const uint32_t side = tiny ? 3 : 12;
    const palpa_pose pose = palpa_pose_at(2.5 * side, 0, 1.5 * side);
    palpa_object ball = {.pose = &pose};
    palpa_robot *robot = NULL;
    palpa_sweeper *sweeper = NULL;
    palpa_status status = pal_make_sphere(context, 0.75 * side, tiny ? 2 : 20, &ball.mesh);
    if (status == PALPA_OK)
        status = make_arm(context, side, &robot);
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = robot;
    def.objects = &ball;
    def.object_count = 1;
    if (status == PALPA_OK)
        status = palpa_create_sweeper(context, &def, &sweeper);
    if (status == PALPA_OK)
        status = sweep_arm(sweeper, tiny ? 2 : MOST_MOTIONS, hash);
    palpa_destroy_sweeper(sweeper);
    palpa_destroy_robot(robot);
    palpa_destroy_hierarchy(ball.mesh);
    return status;
}

const pal_workload pal_robot_sweep_workload = {"robot_sweep", run_sweep};
