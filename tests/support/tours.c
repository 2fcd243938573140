#include "support/tours.h"

#include <stdlib.h>

#include "palpa/room.h"
#include "support/sweeps.h"

void open_tour(tour *t, const palpa_robot *robot, double clearance)
{
    palpa_context *context = test_context();
    *t = (tour){.def = palpa_default_planner_def(), .plan = palpa_default_plan_def()};
    const palpa_room_def room = {sizeof room, {2.6, 2.6, 1.6}, 0.4, 40, 6000, 3};
    ck_assert_int_eq(palpa_make_room(&room, &t->room, NULL), PALPA_OK);
    ck_assert_uint_le(palpa_describe_robot(robot)->coordinate_count, TOUR_WIDTH);
    t->object.mesh = hierarchy_of_mesh(context, &t->room);
    t->def.scene.robot = robot;
    t->def.scene.objects = &t->object;
    t->def.scene.object_count = 1;
    t->def.scene.clearance = clearance;
    /* The base stands on the floor. */
    const palpa_robot_def *links = &palpa_describe_robot(robot)->def;
    uint32_t base = 0;
    while (links->links[base].triangles.count == 0)
        base++;
    t->allowed[0] = base, t->allowed[1] = (uint32_t)links->link_count;
    t->def.scene.allowed = palpa_indices(t->allowed, 1);
    ASSERT_OK(context, palpa_create_planner(context, &t->def, &t->planner));
    t->sweeper = sweeper_of(context, &t->def.scene);
    t->judge = open_judge(&t->def.scene, &t->room);
    t->plan.search.time_limit = 300;
}

void move_tour(tour *t, palpa_context *context)
{
    palpa_destroy_planner(t->planner);
    palpa_destroy_hierarchy(t->object.mesh);
    t->object.mesh = hierarchy_of_mesh(context, &t->room);
    ASSERT_OK(context, palpa_create_planner(context, &t->def, &t->planner));
}

void close_tour(tour *t)
{
    close_judge(t->judge);
    palpa_destroy_sweeper(t->sweeper);
    palpa_destroy_planner(t->planner);
    palpa_destroy_hierarchy(t->object.mesh);
    palpa_free_mesh(&t->room);
}

static bool is_blocked(const tour *t, const double *from, const double *to)
{
    bool blocked = false;
    ck_assert_int_eq(palpa_check_motions(t->sweeper, from, to, 1, &blocked), PALPA_OK);
    return blocked;
}

static void draw_end(tour *t, double *q)
{
    const palpa_robot_info *info = palpa_describe_robot(t->def.scene.robot);
    do {
        for (size_t i = 0; i < info->def.link_count; i++) {
            const palpa_joint_def *joint = &info->def.links[i].joint;
            if (info->first_coordinates[i] != PALPA_NO_LINK)
                q[info->first_coordinates[i]] =
                    random_between(&t->draws, fmax(joint->lower, -3), fmin(joint->upper, 3));
        }
    } while (is_blocked(t, q, q));
}

void draw_query(tour *t)
{
    do {
        draw_end(t, t->start);
        draw_end(t, t->goal);
    } while (!is_blocked(t, t->start, t->goal));
    t->plan.start = t->start;
    t->plan.goal = t->goal;
    t->plan.search.seed++;
}

void aim_at_pose(tour *t, uint32_t link)
{
    const palpa_robot *robot = t->def.scene.robot;
    palpa_pose *poses = calloc(palpa_describe_robot(robot)->def.link_count, sizeof *poses);
    ck_assert_int_eq(palpa_find_link_poses(robot, t->goal, poses, NULL), PALPA_OK);
    t->plan.goal = NULL;
    t->plan.link = link;
    t->plan.pose = poses[link];
    free(poses);
}

palpa_path take_tour(tour *t)
{
    palpa_path path;
    ck_assert_int_eq(palpa_plan_path(t->planner, &t->plan, &path), PALPA_OK);
    assert_path_is_sound(t->judge, &t->plan, &path);
    return path;
}
