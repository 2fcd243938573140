/* Robots as models: their checks, masses, exclusions, poses and Jacobians. */
#include <stdlib.h>

#include "articulation/robot.h"
#include "geometry/quaternion.h"
#include "thickets.h"

static palpa_error error;

static void make_row(palpa_link_def *links, uint32_t count, palpa_joint_type type)
{
    static const char *const names[] = {"a", "b", "c", "d", "e", "f"};
    for (uint32_t i = 0; i < count; i++) {
        links[i] = palpa_default_link_def();
        links[i].name = links[i].joint.name = i < 6 ? names[i] : NULL;
        links[i].parent = i - 1;
        links[i].joint.type = i ? type : PALPA_FIXED_JOINT;
    }
}

static palpa_robot_def def_of(const palpa_link_def *links, size_t count)
{
    palpa_robot_def def = palpa_default_robot_def();
    def.links = links;
    def.link_count = count;
    return def;
}

static palpa_mesh unit_cube(void)
{
    const palpa_shape_def def = palpa_default_shape_def(PALPA_BOX);
    palpa_mesh cube;
    ASSERT_SOLVED(palpa_make_shape, &def, &cube);
    return cube;
}

static void give_surface(palpa_link_def *link, const palpa_mesh *mesh)
{
    link->vertices = palpa_doubles(mesh->vertices, mesh->vertex_count);
    link->triangles = palpa_indices(mesh->triangles, mesh->triangle_count);
}

static double joint_value(const palpa_robot_info *info, uint32_t link, const double *q)
{
    const palpa_joint_def *joint = &info->def.links[link].joint;
    return joint->mimics == PALPA_NO_LINK
               ? q[info->first_coordinates[link]]
               : joint->multiplier * joint_value(info, joint->mimics, q) + joint->offset;
}

/* One joint at a time, from the definitions alone. */
static dvec carry_to_root(const palpa_robot_info *info, uint32_t link, const double *q, dvec point)
{
    for (; link != PALPA_NO_LINK; link = info->def.links[link].parent) {
        const palpa_joint_def *joint = &info->def.links[link].joint;
        palpa_pose move = palpa_pose_at(0, 0, 0);
        const dvec axis = dvec_at(joint->axis, 0);
        if (joint->type == PALPA_FLOATING_JOINT)
            memcpy(&move, q + info->first_coordinates[link], sizeof move);
        else if (joint->type == PALPA_BALL_JOINT)
            memcpy(move.rotation, q + info->first_coordinates[link], sizeof move.rotation);
        else if (joint->type == PALPA_PRISMATIC_JOINT)
            dvec_put(move.position, 0,
                     dvec_scale(axis, joint_value(info, link, q) / dvec_length(axis)));
        else if (joint->type != PALPA_FIXED_JOINT)
            move = palpa_pose_turned(joint->axis, joint_value(info, link, q));
        double p[3] = {point.x, point.y, point.z};
        palpa_place_point(move, p, p);
        palpa_place_point(joint->origin, p, p);
        point = dvec_at(p, 0);
    }
    return point;
}

/* Where q is after `time` at a unit of one speed. */
static void advance(const palpa_robot_info *info, double *q, uint32_t speed, double time)
{
    for (uint32_t link = 0; link < info->def.link_count; link++) {
        const uint32_t count = pal_speed_count(info->def.links[link].joint.type);
        const uint32_t k = speed - info->first_speeds[link];
        if (info->first_speeds[link] > speed || k >= count)
            continue;
        double *own = q + info->first_coordinates[link];
        if (count == 1) {
            *own += time;
            continue;
        }
        const double axis[3] = {k % 3 == 0, k % 3 == 1, k % 3 == 2};
        double *r = own + count - 3;
        const dquat turn = dquat_unit((dquat){r[0], dvec_at(r + 1, 0)});
        if (count == 6 && k < 3) {
            const dvec way = dquat_apply(turn, dvec_at(axis, 0));
            dvec_put(own, 0, dvec_add(dvec_at(own, 0), dvec_scale(way, time)));
        } else {
            const dquat next = dquat_multiply(turn, dquat_of(palpa_pose_turned(axis, time)));
            r[0] = next.w;
            dvec_put(r + 1, 0, next.v);
        }
    }
}

START_TEST(poses_and_jacobians_follow_the_joints)
{
    uint64_t seed = 40 + (uint64_t)_i;
    palpa_robot *robot = make_thicket(_i, &seed);
    const palpa_robot_info *info = palpa_describe_robot(robot);
    const thicket_state state = random_thicket_state(&seed);
    const double point[3] = {0.3, -0.2, 0.5}, step = 1e-6;
    for (uint32_t link = 0; link < info->def.link_count; link++) {
        palpa_pose poses[2][THICKET_LINKS];
        double jacobian[6 * THICKET_NUMBERS], placed[2][3];
        ASSERT_SOLVED(palpa_find_link_poses, robot, state.q, poses[0]);
        palpa_place_point(poses[0][link], point, placed[0]);
        const dvec carried = carry_to_root(info, link, state.q, dvec_at(point, 0));
        ck_assert_double_lt(dvec_length(dvec_sub(carried, dvec_at(placed[0], 0))), 1e-12);

        ASSERT_SOLVED(palpa_find_jacobian, robot, state.q, link, point, jacobian);
        for (uint32_t speed = 0; speed < info->speed_count; speed++) {
            for (int end = 0; end < 2; end++) {
                thicket_state moved = state;
                advance(info, moved.q, speed, (end - 0.5) * step);
                ASSERT_SOLVED(palpa_find_link_poses, robot, moved.q, poses[end]);
                palpa_place_point(poses[end][link], point, placed[end]);
            }
            double change[6], column[6];
            dvec_put(change, 0, dvec_sub(dvec_at(placed[1], 0), dvec_at(placed[0], 0)));
            dvec_put(change, 1, pal_turn_between(poses[0][link], poses[1][link]));
            for (size_t row = 0; row < 6; row++) {
                change[row] /= step;
                column[row] = jacobian[row * info->speed_count + speed];
            }
            ck_assert_double_lt(relative_gap(column, change, 6), 1e-7);
        }
    }
    palpa_destroy_robot(robot);
}
END_TEST

/* Two cubes make a bar of 2 by 1 by 1, which lies along (1, 1, 0). */
START_TEST(fixed_links_merge_and_a_density_weighs_them)
{
    palpa_mesh cube = unit_cube();
    palpa_link_def links[4];
    make_row(links, 4, PALPA_FIXED_JOINT);
    links[1].joint.type = PALPA_REVOLUTE_JOINT;
    links[2].joint.origin = palpa_pose_turned((double[]){0, 0, 1}, M_PI / 4);
    links[3].joint.origin = palpa_pose_at(1, 0, 0);
    give_surface(&links[2], &cube);
    give_surface(&links[3], &cube);
    give_surface(&links[0], &cube);
    links[0].triangles.count = 1; /* which is no solid */
    palpa_robot_def def = def_of(links, 4);
    palpa_robot *robot;
    ASSERT_SOLVED(palpa_create_robot, &def, &robot);
    ck_assert_int_eq(pal_check_masses(robot, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "link \"b\" moves but has no mass");
    palpa_destroy_robot(robot);

    def.density = 6;
    ASSERT_SOLVED(palpa_create_robot, &def, &robot);
    palpa_free_mesh(&cube);
    ASSERT_SOLVED(pal_check_masses, robot);
    const pal_segment *bar = &robot->segments[1];
    ck_assert(robot->segment_count == 2 && bar->triangle_count == 24 &&
              robot->segments[0].mass == 0);
    ck_assert_double_eq_tol(bar->mass, 12, 1e-12);
    ck_assert_double_eq_tol(bar->centre.y, sqrt(0.125), 1e-12);
    ck_assert_double_lt(relative_gap(bar->inertia, (double[]){3.5, 3.5, 5, 0, 0, -1.5}, 6), 1e-12);
    ck_assert(pal_link_at(robot, 1, 11) == 2 && pal_link_at(robot, 1, 12) == 3);
    for (size_t i = 36; i < 72; i++) {
        const dvec corner = dvec_at(bar->vertices, bar->triangles[i]);
        const dvec middle = {sqrt(0.5), sqrt(0.5), 0};
        ck_assert_double_eq_tol(dvec_length(dvec_sub(corner, middle)), sqrt(0.75), 1e-12);
    }
    palpa_destroy_robot(robot);
}
END_TEST

START_TEST(a_mimic_may_follow_a_later_mimic)
{
    palpa_link_def links[4];
    make_row(links, 4, PALPA_PRISMATIC_JOINT);
    links[1].joint.mimics = 2, links[1].joint.multiplier = 2, links[1].joint.offset = 1;
    links[2].joint.mimics = 3, links[2].joint.multiplier = -3, links[2].joint.offset = 5;
    links[3].joint.lower = 7;
    palpa_robot *robot = make_robot_of(links, 4);
    ck_assert_uint_eq(robot->info.coordinate_count, 1);
    double q;
    palpa_pose poses[4];
    palpa_neutral_coordinates(robot, &q);
    ASSERT_SOLVED(palpa_find_link_poses, robot, &q, poses);
    ck_assert(poses[1].position[0] == -31 && poses[3].position[0] == -31 - 16 + 7);
    q = NAN;
    ck_assert_int_eq(palpa_find_link_poses(robot, &q, poses, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "joint \"d\"");
    palpa_destroy_robot(robot);
}
END_TEST

/* b is bare, and f is fixed to e. */
START_TEST(neighbours_and_listed_pairs_do_not_collide)
{
    palpa_mesh cube = unit_cube();
    palpa_link_def links[6];
    make_row(links, 6, PALPA_REVOLUTE_JOINT);
    links[5].joint.type = PALPA_FIXED_JOINT;
    for (int i = 0; i < 6; i += i ? 1 : 2)
        give_surface(&links[i], &cube);
    palpa_robot_def def = def_of(links, 6);
    def.excluded = palpa_indices((uint32_t[]){4, 0, 0, 4, 2, 4, 5, 2}, 4);
    palpa_robot *robot;
    ASSERT_SOLVED(palpa_create_robot, &def, &robot);
    for (uint32_t a = 0; a < 6; a++)
        for (uint32_t b = 0; b < 6; b++) {
            ck_assert(pal_links_collide(robot, a, b) == (a * b == 0 && (a + b == 3 || a + b == 5)));
            if (a < 5 && b < 5)
                ck_assert(pal_segments_collide(robot, a, b) == (a * b == 0 && a + b >= 3));
        }
    palpa_destroy_robot(robot);
    palpa_free_mesh(&cube);
}
END_TEST

/* Returns part of the message; or NULL after the last. */
static const char *spoil(palpa_link_def *links, palpa_robot_def *def, int how)
{
    static const double corners[9] = {0, 0, 0, 1, 0, 0, 0, 1, 0};
    static const uint32_t face[4] = {0, 1, 2, 9};
    palpa_link_def *link = &links[2];
    palpa_joint_def *joint = &link->joint;
    link->vertices = palpa_doubles(corners, 3);
    link->triangles = palpa_indices(face, 1);
    /* clang-format off */
    switch (how) {
    case 0: return links[1].parent = 3, "is its own ancestor";
    case 1: return links[0].parent = 0, "link \"a\" is its own ancestor";
    case 2: return link->parent = PALPA_NO_LINK, "neither link \"a\" nor link \"c\"";
    case 3: return link->parent = 4, "link \"c\": its parent is 4";
    case 4: return link->mass = NAN, "link \"c\": mass is nan";
    case 5: return link->inertia[0] = link->inertia[1] = 1, link->inertia[3] = 2, "negative about";
    case 6: return joint->axis[0] = 0, "joint \"c\": its axis";
    case 7: return joint->lower = 1, joint->upper = 0, "joint \"c\": lower is 1";
    case 8: return joint->damping = -1, "joint \"c\": damping is -1";
    case 9: return joint->origin.rotation[0] = 0, "joint \"c\": its origin";
    case 10: return joint->type = PALPA_FLOATING_JOINT, "only the root";
    case 11: return joint->mimics = 3, links[3].joint.mimics = 2, "mimics itself";
    case 12: return joint->mimics = 0, "joint \"c\": it mimics joint \"a\"";
    case 13: return joint->mimics = 4, "it mimics link 4";
    case 14: return link->name = "a", "both named \"a\"";
    case 15: return link->triangles = palpa_indices(face + 1, 1), "link \"c\": triangles";
    case 16: return def->density = 1, "link \"c\": its surface encloses no solid";
    case 17: return def->excluded = palpa_indices(face, 2), "excluded";
    case 18: return def->link_count = 0, "0 links";
    case 19: return def->size = 0, "palpa_default_robot_def";
    default: return NULL;
    }
    /* clang-format on */
}

START_TEST(a_wrong_robot_is_refused_by_name)
{
    for (int how = 0;; how++) {
        palpa_link_def links[4];
        make_row(links, 4, PALPA_REVOLUTE_JOINT);
        palpa_robot_def def = def_of(links, 4);
        const char *part = spoil(links, &def, how);
        if (!part)
            break;
        palpa_robot *robot;
        ck_assert_int_eq(palpa_create_robot(&def, &robot, NULL), PALPA_INVALID_ARGUMENT);
        ck_assert_int_eq(palpa_create_robot(&def, &robot, &error), PALPA_INVALID_ARGUMENT);
        ASSERT_CONTAINS(error.message, part);
        ck_assert_ptr_null(robot);
    }
}
END_TEST

/* Far deeper than a stack could follow. Each link comes before its parent, and mimics that. */
START_TEST(a_very_long_chain_is_built_from_its_tip)
{
    enum {
        COUNT = 200000
    };
    palpa_link_def *links = malloc(COUNT * sizeof *links);
    palpa_pose *poses = malloc(COUNT * sizeof *poses);
    make_row(links, COUNT, PALPA_PRISMATIC_JOINT);
    for (uint32_t i = 0; i < COUNT; i++)
        links[i].parent = links[i].joint.mimics = i + 1 < COUNT ? i + 1 : PALPA_NO_LINK;
    palpa_robot *robot = make_robot_of(links, COUNT);
    double jacobian[6];
    ASSERT_SOLVED(palpa_find_link_poses, robot, &(double){1}, poses);
    ASSERT_SOLVED(palpa_find_jacobian, robot, &(double){1}, 0, NULL, jacobian);
    ck_assert(poses[0].position[0] == COUNT - 1 && jacobian[0] == COUNT - 1);
    ck_assert(palpa_find_link(robot, "f") == 5 && palpa_find_joint(robot, "g") == PALPA_NO_LINK);
    palpa_destroy_robot(robot);
    free(links);
    free(poses);
}
END_TEST

static void assert_apart(const palpa_robot *robot, const palpa_pose *poses)
{
    palpa_context *context = test_context();
    palpa_object objects[100];
    uint32_t links[100], count = 0;
    for (uint32_t link = 0; link < robot->info.def.link_count; link++) {
        const palpa_link_def *def = &robot->info.def.links[link];
        if (def->triangles.count == 0)
            continue;
        links[count] = link;
        objects[count] = (palpa_object){.pose = &poses[link]};
        ASSERT_OK(context, palpa_create_hierarchy(context, def->vertices, def->triangles,
                                                  &objects[count++].mesh));
    }
    palpa_collider *collider;
    palpa_intersections found = {0};
    ASSERT_OK(context, palpa_create_collider(context, &collider));
    ASSERT_OK(context, palpa_find_intersections(collider, objects, count, NULL, &found));
    ck_assert_uint_gt(found.count, 0); /* neighbours overlap */
    for (size_t i = 0; i < found.count; i++) {
        const uint32_t a = links[found.pairs[i].objects[0]], b = links[found.pairs[i].objects[1]];
        ck_assert_msg(!pal_links_collide(robot, a, b), "%s touches %s",
                      pal_link_label(robot, a).text, pal_link_label(robot, b).text);
    }
    palpa_free_intersections(&found);
    palpa_destroy_collider(collider);
    while (count > 0)
        palpa_destroy_hierarchy(objects[--count].mesh);
}

START_TEST(generated_robots_start_clear_of_themselves)
{
    static const size_t counts[][2] = {{21, 20}, {100, 105}, {89, 94}, {11, 8}};
    palpa_robot_shape_def def = palpa_default_robot_shape_def((palpa_robot_shape)_i);
    palpa_robot *robot;
    ASSERT_SOLVED(palpa_make_robot, &def, &robot);
    ck_assert_uint_eq(robot->info.def.link_count, counts[_i][0]);
    ck_assert_uint_eq(robot->info.speed_count, counts[_i][1]);
    ASSERT_SOLVED(pal_check_masses, robot);
    double q[106];
    palpa_pose poses[100];
    palpa_neutral_coordinates(robot, q);
    ASSERT_SOLVED(palpa_find_link_poses, robot, q, poses);
    assert_apart(robot, poses);
    palpa_destroy_robot(robot);

    def.stiffness = -1;
    ck_assert_int_eq(palpa_make_robot(&def, &robot, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "stiffness is -1");
}
END_TEST

START_TEST(a_chain_has_the_joints_that_are_asked_for)
{
    palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_CHAIN);
    palpa_robot *robot;
    ASSERT_SOLVED(palpa_make_robot, &def, &robot);
    const palpa_link_def *link = &robot->info.def.links[palpa_find_joint(robot, "joint2")];
    ck_assert_str_eq(link->name, "link2");
    ck_assert(link->mass == 1 && link->center[2] == -0.05 && link->joint.axis[1] == 1);
    ck_assert_double_lt(relative_gap(link->inertia, (double[6]){1e-3, 1e-3, 2e-4}, 6), 1e-18);
    palpa_destroy_robot(robot);

    def.joints = PALPA_BALL_JOINTS;
    def.floats = true;
    ASSERT_SOLVED(palpa_make_robot, &def, &robot);
    ck_assert(robot->info.speed_count == 6 + 19 * 3 && robot->info.mass == 20);
    palpa_destroy_robot(robot);
    def.radius = 0.05;
    ck_assert_int_eq(palpa_make_robot(&def, &robot, &error), PALPA_INVALID_ARGUMENT);
    ASSERT_CONTAINS(error.message, "half of the length");
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "model");
    tcase_add_loop_test(group, poses_and_jacobians_follow_the_joints, 0, 12);
    tcase_add_test(group, fixed_links_merge_and_a_density_weighs_them);
    tcase_add_test(group, a_mimic_may_follow_a_later_mimic);
    tcase_add_test(group, neighbours_and_listed_pairs_do_not_collide);
    tcase_add_test(group, a_wrong_robot_is_refused_by_name);
    tcase_add_test(group, a_very_long_chain_is_built_from_its_tip);
    tcase_add_loop_test(group, generated_robots_start_clear_of_themselves, 0, PALPA_ARM + 1);
    tcase_add_test(group, a_chain_has_the_joints_that_are_asked_for);
}
