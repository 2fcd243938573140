/* The depth of robots, against closed forms and brute force. */
#include <string.h>

#include "support/exact_fields.h"
#include "support/freeings.h"
#include "support/partings.h"

/* The clearance in scenes of a few metres, with the leverage of a joint. */
#define CLEARANCE 1e-4

static palpa_hierarchy *tree_of(palpa_mesh mesh)
{
    palpa_hierarchy *tree = tree_of_mesh(test_context(), &mesh);
    palpa_free_mesh(&mesh);
    return tree;
}

static palpa_hierarchy *block(dvec min, dvec max)
{
    return tree_of(box_mesh(min, max, 0));
}

static palpa_hierarchy *floor_below(double z)
{
    return block((dvec){-2, -2, z - 2}, (dvec){2, 2, z});
}

static palpa_hierarchy *ball_of(double radius, uint32_t cells)
{
    palpa_shape_def shape = palpa_default_shape_def(PALPA_SPHERE);
    shape.radius = radius, shape.cells[0] = shape.cells[1] = shape.cells[2] = cells;
    return tree_of(shape_mesh(shape));
}

/* A robot of boxes. Link 0 is its base. */
typedef struct kit {
    palpa_link_def links[6];
    palpa_mesh meshes[6];
    uint32_t count;
} kit;

static palpa_link_def *add_link(kit *k, palpa_joint_type type, dvec axis, palpa_mesh mesh)
{
    palpa_link_def *link = k->links + k->count;
    *link = palpa_default_link_def();
    link->parent = k->count ? k->count - 1 : PALPA_NO_LINK;
    link->joint.type = type;
    dvec_put(link->joint.axis, 0, axis);
    link->vertices = palpa_doubles(mesh.vertices, mesh.vertex_count);
    link->triangles = palpa_indices(mesh.triangles, mesh.triangle_count);
    k->meshes[k->count++] = mesh;
    return link;
}

static const dvec X = {1, 0, 0}, Y = {0, 1, 0}, Z = {0, 0, 1};

static kit bare_base(void)
{
    kit k = {0};
    add_link(&k, PALPA_FIXED_JOINT, X, (palpa_mesh){0});
    return k;
}

static palpa_mesh rod(double length, double half)
{
    return box_mesh((dvec){0, -half, -half}, (dvec){length, half, half}, 0);
}

static freeing *start_kit(kit *k, palpa_hierarchy *obstacle)
{
    palpa_robot_def def = palpa_default_robot_def();
    palpa_robot *robot = NULL;
    palpa_error error;
    def.links = k->links, def.link_count = k->count;
    ck_assert_msg(palpa_create_robot(&def, &robot, &error) == PALPA_OK, "%s", error.message);
    for (uint32_t i = 0; i < k->count; i++)
        palpa_free_mesh(k->meshes + i);
    return start_freeing(robot, obstacle);
}

static palpa_robot *generate(palpa_robot_shape_def def)
{
    palpa_robot *robot = NULL;
    ck_assert_int_eq(palpa_make_robot(&def, &robot, NULL), PALPA_OK);
    return robot;
}

/* The floor runs from z = -2 to 0. The deep ones are wholly inside it. */
START_TEST(a_slider_goes_to_the_nearer_face_that_its_limits_allow)
{
    static const double cases[][4] = {/* at, lower, upper, freed */
                                      {0.07, -9, 9, 0.1},
                                      {-0.9, -9, 9, 0.1},
                                      {-1.2, -9, 9, -2.1},
                                      {0.07, -9, 0.09, -2.1},
                                      {-1.2, -2, 0.1001, 0.1}};
    const double *c = cases[_i];
    kit k = bare_base();
    palpa_joint_def *joint = &add_link(&k, PALPA_PRISMATIC_JOINT, Z, rod(1, 0.1))->joint;
    joint->lower = c[1], joint->upper = c[2];
    freeing *f = start_kit(&k, floor_below(0));
    ck_assert_double_eq_tol(cold_robot_depth(f, c).depth, fabs(c[3] - c[0]), CLEARANCE);
    ck_assert_double_eq_tol(f->freed[0], c[3], CLEARANCE);
    end_freeing(f);
}
END_TEST

/* A post of 2 mm blocks the rod from 0.516212 to 0.530351 rad. A turn moves the rod by 2 sin(angle
 * / 2) times its radius of gyration. */
START_TEST(a_hinge_turns_off_a_thin_post)
{
    static const double cases[][4] = {{0.52, 0, 1, 0.516212},
                                      {0.526, 0, 1, 0.530351},
                                      {0.52, 0.517, 1, 0.530351},
                                      {0.526, -1, 0.53, 0.516212}};
    const double *c = cases[_i], gyration = sqrt(1.0 / 3 + 0.01 * 0.01 / 12);
    kit k = bare_base();
    palpa_joint_def *joint = &add_link(&k, PALPA_REVOLUTE_JOINT, Z, rod(1, 0.005))->joint;
    joint->lower = c[1], joint->upper = c[2];
    freeing *f = start_kit(&k, block((dvec){0.779, 0.449, -1}, (dvec){0.781, 0.451, 1}));
    ck_assert_double_eq_tol(cold_robot_depth(f, c).depth, 2 * sin(fabs(c[3] - c[0]) / 2) * gyration,
                            1e-5);
    ck_assert_double_eq_tol(f->freed[0], c[3], 2e-5);
    end_freeing(f);
}
END_TEST

/* The rod hangs into the floor. The second has a limit in the way, and the third is an open sheet.
 */
START_TEST(a_hinge_swings_far_out_of_a_floor)
{
    const double half = _i == 2 ? 0 : 0.05, q = 1.3;
    const double edge = asin(0.2 / hypot(1, half)) - atan(half),
                 freed = _i == 1 ? M_PI - edge : edge;
    palpa_mesh mesh = _i < 2 ? rod(1, half) : shape_mesh(palpa_default_shape_def(PALPA_SHEET));
    for (size_t v = 0; v < mesh.vertex_count && _i == 2; v++)
        mesh.vertices[3 * v] += 0.5;
    kit k = bare_base();
    palpa_link_def *link =
        add_link(&k, _i == 1 ? PALPA_REVOLUTE_JOINT : PALPA_CONTINUOUS_JOINT, Y, mesh);
    if (_i == 1)
        link->joint.lower = 0.5, link->joint.upper = 4;
    freeing *f = start_kit(&k, floor_below(-0.2));
    ck_assert_double_eq_tol(cold_robot_depth(f, &q).depth,
                            2 * sin(fabs(freed - q) / 2) * sqrt((1 + half * half) / 3), CLEARANCE);
    ck_assert_double_eq_tol(f->freed[0], freed, CLEARANCE);
    end_freeing(f);
}
END_TEST

/* Each finger must open by 0.03, and so the depth is that times the root of 2. The follower's own
 * limit is too tight for the second. */
START_TEST(a_mimic_moves_with_its_leader)
{
    kit k = bare_base();
    add_link(&k, PALPA_PRISMATIC_JOINT, Y, box_mesh((dvec){0, 0, 0}, (dvec){0.1, 0.02, 0.1}, 0))
        ->joint.lower = 0;
    palpa_link_def *other = add_link(&k, PALPA_PRISMATIC_JOINT, Y,
                                     box_mesh((dvec){0, -0.02, 0}, (dvec){0.1, 0, 0.1}, 0));
    other->parent = 0, other->joint.mimics = 1, other->joint.multiplier = -1;
    other->joint.lower = _i ? -0.035 : -1;
    freeing *f = start_kit(&k, block((dvec){-1, -0.04, -1}, (dvec){1, 0.015, 1}));
    const palpa_robot_depth found = cold_robot_depth(f, (double[]){0.01});
    if (_i)
        ck_assert(found.stuck_link == 2 && !found.is_fixed);
    else
        ck_assert_double_eq_tol(found.depth, 0.03 * sqrt(2), CLEARANCE);
    end_freeing(f);
}
END_TEST

/* Turned by 0.3 about y, the rod dips into the floor. It must rise to 0.1. */
START_TEST(a_ball_joint_turns_like_a_hinge_within_its_cone)
{
    kit k = bare_base();
    add_link(&k, PALPA_BALL_JOINT, X, rod(1, 0.001))->joint.upper = 0.5;
    freeing *f = start_kit(&k, floor_below(0));
    f->pose.position[2] = -sin(0.1) - 0.001 * cos(0.1);
    const double q[4] = {cos(0.15), 0, sin(0.15), 0};
    ASSERT_NEAR(cold_robot_depth(f, q).depth, 2 * sin(0.1) / sqrt(3), 1e-3);
    end_freeing(f);

    /* A wall from y = -0.1 to 0.4, where the rod ends. A narrow cone rules out its near side. */
    for (int is_narrow = 0; is_narrow < 2; is_narrow++) {
        k = bare_base();
        add_link(&k, PALPA_BALL_JOINT, X, rod(1, 0.001))->joint.upper = is_narrow ? 0.35 : 1;
        f = start_kit(&k, block((dvec){0.9, -0.1, -2}, (dvec){2, 0.4, 2}));
        ck_assert(isfinite(cold_robot_depth(f, (double[]){cos(0.15), 0, 0, sin(0.15)}).depth));
        ck_assert_int_eq(f->freed[0] * f->freed[3] < 0, is_narrow);
        end_freeing(f);
    }
}
END_TEST

START_TEST(a_floating_link_has_the_rigid_generalized_depth)
{
    const dvec low = {1, 2, 3}, high = {1.9, 2.2, 3.3};
    kit k = {0};
    add_link(&k, PALPA_FLOATING_JOINT, X, box_mesh(low, high, 0));
    freeing *f = start_kit(&k, ball_of(0.4, 4));
    parting p = start_parting(ball_of(0.4, 4), block(low, high));
    p.first_pose = f->pose = palpa_pose_at(1.45, 2.1, 3.15);
    uint64_t seed = 3;
    for (int i = 0; i < 6; i++) {
        const palpa_pose pose =
            palpa_pose_turned((double[]){1, 2.1, 3}, random_between(&seed, 0, 6));
        double q[7] = {random_between(&seed, -0.4, 0.4), random_between(&seed, -0.3, 0.3), 0.1};
        memcpy(q + 3, pose.rotation, sizeof pose.rotation);
        const double rigid =
            cold_depth(&p, shifted_pose(pose, dvec_at(q, 0)), PALPA_GENERALIZED).depth;
        ck_assert_double_eq_tol(cold_robot_depth(f, q).depth, rigid, 0.01 * rigid + CLEARANCE);
    }
    end_parting(&p);
    end_freeing(f);
}
END_TEST

/* Two sliders. One carries a block into the floor, and the other's plate lies 0.01
 * above that. So the block goes up by 0.05, and the plate by 0.04. */
START_TEST(no_link_is_pushed_into_another)
{
    kit k = {0};
    add_link(&k, PALPA_FIXED_JOINT, X, box_mesh((dvec){1, 1, 1}, (dvec){1.1, 1.1, 1.1}, 0));
    add_link(&k, PALPA_PRISMATIC_JOINT, Z, box_mesh((dvec){0, 0, -0.05}, (dvec){0.1, 0.1, 0.1}, 0));
    add_link(&k, PALPA_PRISMATIC_JOINT, Z, box_mesh((dvec){-1, -1, 0.11}, (dvec){0.5, 0.5, 0.5}, 0))
        ->parent = 0;
    freeing *f = start_kit(&k, floor_below(0));
    ck_assert_double_eq_tol(cold_robot_depth(f, (double[]){0, 0}).depth, hypot(0.05, 0.04),
                            CLEARANCE);
    /* Those that overlap already may go on doing so. */
    ck_assert_double_eq_tol(cold_robot_depth(f, (double[]){0, -0.02}).depth, 0.05, CLEARANCE);
    end_freeing(f);
}
END_TEST

START_TEST(a_link_lets_go_of_an_obstacle_within_it)
{
    kit k = bare_base();
    add_link(&k, PALPA_PRISMATIC_JOINT, Z, rod(1, 0.3));
    freeing *f = start_kit(&k, block((dvec){0.4, 0, 0.1}, (dvec){0.5, 0.1, 0.2}));
    ck_assert_double_eq_tol(cold_robot_depth(f, (double[]){0}).depth, 0.2, CLEARANCE);
    end_freeing(f);
}
END_TEST

/* The rod holds one of 300 loose blocks, which are too many to test at every step. */
START_TEST(no_loose_part_is_left_within_a_link)
{
    enum {
        PARTS = 300
    };
    static double vertices[PARTS][8][3];
    static uint32_t triangles[PARTS][36];
    palpa_mesh one = box_mesh((dvec){0.4, 0, 0}, (dvec){0.41, 0.01, 0.01}, 0);
    for (uint32_t i = 0; i < PARTS; i++) {
        for (size_t v = 0; v < 8; v++)
            dvec_put(vertices[i][v], 0,
                     dvec_add(dvec_at(one.vertices, v), (dvec){0, i == 7 ? 0 : 1 + 0.02 * i, 0.1}));
        for (size_t c = 0; c < 36; c++)
            triangles[i][c] = 8 * i + one.triangles[c];
    }
    palpa_free_mesh(&one);
    kit k = bare_base();
    add_link(&k, PALPA_PRISMATIC_JOINT, Z, rod(1, 0.3));
    const palpa_mesh all = {.vertices = **vertices,
                            .vertex_count = 8 * (size_t)PARTS,
                            .triangles = *triangles,
                            .triangle_count = 12 * (size_t)PARTS};
    freeing *f = start_kit(&k, tree_of_mesh(test_context(), &all));
    ck_assert_double_eq_tol(cold_robot_depth(f, (double[]){0}).depth, 0.2, CLEARANCE);
    end_freeing(f);
}
END_TEST

/* Only the places that would be better need a test, and one batch of sweeps rules out most. */
static void assert_none_nearer_on_a_grid(const freeing *f, const double *q, double depth,
                                         int across)
{
    const size_t count = f->info->coordinate_count;
    static double places[25 * 25 * 25 * 3];
    static bool blocked[25 * 25 * 25];
    size_t nearer = 0;
    for (int i = 0; i < (count == 2 ? 1 : across) * across * across; i++) {
        double *at = places + count * nearer;
        for (int k = 0, rest = i; k < (int)count; k++, rest /= across)
            at[k] = 2.5 * (2.0 * (rest % across) / (across - 1) - 1);
        nearer += joint_motion(f, q, at) < depth - CLEARANCE;
    }
    palpa_sweeper_def def = palpa_default_sweeper_def();
    def.robot = f->robot, def.self = false, def.object_count = 1;
    def.objects = &(palpa_object){.mesh = f->obstacle, .pose = &f->pose};
    palpa_sweeper *sweeper = NULL;
    OK(palpa_create_sweeper(test_context(), &def, &sweeper));
    OK(palpa_check_motions(sweeper, places, places, nearer, blocked));
    palpa_destroy_sweeper(sweeper);
    for (size_t i = 0; i < nearer; i++)
        if (!blocked[i] && is_free_at(f, q, places + count * i))
            ck_abort_msg("a motion of %g frees it, but its depth is %g",
                         joint_motion(f, q, places + count * i), depth);
}

/* Two or three joints, against a ball, a plate with a hole, and a thin bar. */
START_TEST(no_place_on_a_grid_is_better)
{
    const int joints = 2 + _i % 2;
    kit k = bare_base();
    for (int i = 0; i < joints; i++) {
        palpa_joint_def *joint =
            &add_link(&k, PALPA_REVOLUTE_JOINT, i ? Y : Z, rod(0.5, 0.03))->joint;
        joint->origin.position[0] = i ? 0.5 : 0, joint->lower = -2.5, joint->upper = 2.5;
    }
    palpa_shape_def socket = palpa_default_shape_def(PALPA_SOCKET);
    socket.extent[0] = socket.extent[1] = 0.7, socket.extent[2] = 0.1, socket.radius = 0.15;
    freeing *f = start_kit(&k, _i / 2 == 0   ? ball_of(0.35, 3)
                               : _i / 2 == 1 ? tree_of(shape_mesh(socket))
                                             : block((dvec){-1, 0, 0}, (dvec){1, 0.004, 0.3}));
    uint64_t seed = (uint64_t)_i;
    for (int found = 0; found < 5;) {
        double q[3] = {0};
        stir_joints(f, &seed, 2.5, q);
        put_obstacle_near(f, &seed, q, (uint32_t)joints, 0.2);
        const double depth = cold_robot_depth(f, q).depth;
        if (depth > 0)
            assert_none_nearer_on_a_grid(f, q, depth,
                                         isinf(depth)  ? 9
                                         : joints == 2 ? 81
                                                       : 25),
                found++;
    }
    end_freeing(f);
}
END_TEST

START_TEST(generated_robots_are_freed)
{
    palpa_robot_shape_def def = palpa_default_robot_shape_def(_i == 0   ? PALPA_ARM
                                                              : _i == 1 ? PALPA_AVATAR
                                                                        : PALPA_CHAIN);
    def.count = _i == 2 ? 100 : 8, def.joints = _i == 3 ? PALPA_BALL_JOINTS : def.joints;
    freeing *f = start_freeing(generate(def), ball_of(0.15, 8));
    uint64_t seed = 5;
    for (int found = 0; found < (_i == 0 ? 6 : 2);) {
        double q[MOST_FREED_NUMBERS];
        palpa_neutral_coordinates(f->robot, q);
        stir_joints(f, &seed, _i == 0 ? 1.5 : 0.2, q);
        put_obstacle_near(f, &seed, q,
                          4 + random_bits(&seed) % ((uint32_t)f->info->def.link_count - 4), 0.1);
        const double depth = cold_robot_depth(f, q).depth;
        ck_assert(isfinite(depth));
        if (depth > 0)
            assert_none_nearer(f, q, &seed, _i == 0 ? 200 : 20, 0.99), found++;
    }
    end_freeing(f);
}
END_TEST

/* It lies level in a floor, 0.01 deep, and so all its 100 links rise by that. */
START_TEST(a_long_floating_chain_is_lifted_off_a_floor)
{
    palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_CHAIN);
    def.count = 100, def.floats = true;
    freeing *f = start_freeing(generate(def), block((dvec){-1, -1, -11}, (dvec){0, 1, 1}));
    f->pose.position[0] = palpa_describe_hierarchy(f->links[1])->min[0] + 0.01;
    double q[MOST_FREED_NUMBERS];
    palpa_neutral_coordinates(f->robot, q);
    /* Rolling onto a flat of its facets gains a little. */
    const double depth = cold_robot_depth(f, q).depth;
    ck_assert_msg(depth < 0.1 + 10 * CLEARANCE && depth > 0.085, "%g", depth);
    end_freeing(f);
}
END_TEST

START_TEST(tracking_keeps_up_with_a_cold_search_and_a_reset_forgets_it)
{
    const palpa_robot_shape_def def = palpa_default_robot_shape_def(PALPA_ARM);
    freeing *f = start_freeing(generate(def), ball_of(0.15, 6)),
            *cold = start_freeing(generate(def), ball_of(0.15, 6));
    double q[8] = {0.2, 0.1, 0, 0.2, 0, 0.3, 0, 0.02};
    int tracked = 0;
    for (int i = 0; i < 30; i++) {
        cold->pose = f->pose = palpa_pose_at(0.1, 0.05 - 0.004 * i, 0.9), q[1] += 0.001;
        const palpa_robot_depth found = tracked_robot_depth(f, q);
        tracked += found.was_tracked;
        if (i % 3 == 2)
            ck_assert_double_le(found.depth, 1.03 * cold_robot_depth(cold, q).depth);
    }
    ck_assert_int_ge(tracked, 27);
    ck_assert(!cold_robot_depth(f, q).was_tracked);
    ck_assert_mem_eq(f->freed, cold->freed, sizeof q);
    f->pose.position[2] += 0.2;
    ck_assert(!tracked_robot_depth(f, q).was_tracked);
    end_freeing(f);
    end_freeing(cold);
}
END_TEST

START_TEST(a_free_robot_stays_and_a_stuck_one_names_its_link)
{
    freeing *f = start_freeing(generate(palpa_default_robot_shape_def(PALPA_ARM)), floor_below(0));
    const double q[8] = {0.1, 0.2};
    f->pose.position[2] = -0.001;
    ck_assert_double_eq(cold_robot_depth(f, q).depth, 0);
    f->pose.position[2] = 0.001;
    palpa_robot_depth found = tracked_robot_depth(f, q);
    ck_assert(found.stuck_link == 0 && found.is_fixed);

    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    def.robot = f->robot, def.obstacle = f->obstacle, def.ignores_fixed_links = true;
    palpa_destroy_robot_depth_finder(f->finder);
    OK(palpa_create_robot_depth_finder(&def, &f->finder));
    OK(palpa_find_robot_depth(f->finder, q, &f->pose, f->freed, &found));
    ck_assert_double_eq(found.depth, 0);
    /* The first link only spins about z. */
    f->pose.position[2] = 0.6;
    OK(palpa_find_robot_depth(f->finder, q, &f->pose, f->freed, &found));
    ck_assert(found.stuck_link == palpa_find_joint(f->robot, "joint1") && !found.is_fixed);
    end_freeing(f);
}
END_TEST

START_TEST(a_refit_is_followed_and_a_joint_goes_no_farther_beyond_its_limit)
{
    kit k = bare_base();
    palpa_joint_def *joint = &add_link(&k, PALPA_PRISMATIC_JOINT, Z, rod(1, 0.1))->joint;
    joint->lower = -9, joint->upper = -1;
    freeing *f = start_kit(&k, floor_below(0));
    ck_assert_double_eq_tol(cold_robot_depth(f, (double[]){0}).depth, 2.1, CLEARANCE);
    palpa_mesh thinner = box_mesh((dvec){-2, -2, -1.5}, (dvec){2, 2, 0}, 0);
    OK(palpa_refit_hierarchy(f->obstacle, palpa_doubles(thinner.vertices, thinner.vertex_count)));
    palpa_free_mesh(&thinner);
    ck_assert_double_eq_tol(tracked_robot_depth(f, (double[]){0}).depth, 1.6, CLEARANCE);
    end_freeing(f);
}
END_TEST

START_TEST(bad_input_is_refused_and_empty_input_is_free)
{
    kit k = bare_base();
    add_link(&k, PALPA_PRISMATIC_JOINT, Z, rod(1, 0.1));
    freeing *f = start_kit(&k, floor_below(0));
    palpa_robot_depth found = {.depth = 7};
    double q = NAN, freed = 7;
    const palpa_status bad = PALPA_INVALID_ARGUMENT;
    ASSERT_REFUSED(palpa_find_robot_depth(f->finder, &q, NULL, &freed, &found), bad, "nan");
    q = 1e30;
    ASSERT_REFUSED(palpa_find_robot_depth(f->finder, &q, NULL, &freed, &found), bad,
                   "from the origin");
    q = 0;
    ASSERT_REFUSED(palpa_find_robot_depth(f->finder, &q, &(palpa_pose){{0}, {0}}, &freed, &found),
                   bad, "obstacle's pose");
    ASSERT_REFUSED(palpa_find_robot_depth(f->finder, NULL, NULL, &freed, &found), bad, "NULL");
    ck_assert(found.depth == 7 && freed == 7);

    palpa_robot_shape_def chain = palpa_default_robot_shape_def(PALPA_CHAIN);
    chain.count = PALPA_MAX_DEPTH_SPEEDS + 1;
    palpa_robot *long_one = generate(chain);
    palpa_robot_depth_def def = palpa_default_robot_depth_def();
    palpa_robot_depth_finder *finder = NULL;
    def.robot = long_one, def.obstacle = f->obstacle;
    ASSERT_REFUSED(palpa_create_robot_depth_finder(&def, &finder), bad, "257 degrees of freedom");
    palpa_destroy_robot(long_one);

    def.robot = f->robot, def.obstacle = tree_of((palpa_mesh){0});
    OK(palpa_create_robot_depth_finder(&def, &finder));
    OK(palpa_find_robot_depth(finder, &q, NULL, &freed, &found));
    ck_assert(found.depth == 0 && freed == 0);
    palpa_destroy_robot_depth_finder(finder);
    palpa_destroy_hierarchy(def.obstacle);
    end_freeing(f);
}
END_TEST

void add_tests(Suite *suite)
{
    TCase *group = add_group(suite, "closed_forms");
    tcase_add_loop_test(group, a_slider_goes_to_the_nearer_face_that_its_limits_allow, 0, 5);
    tcase_add_loop_test(group, a_hinge_turns_off_a_thin_post, 0, 4);
    tcase_add_loop_test(group, a_hinge_swings_far_out_of_a_floor, 0, 3);
    tcase_add_loop_test(group, a_mimic_moves_with_its_leader, 0, 2);
    tcase_add_test(group, a_ball_joint_turns_like_a_hinge_within_its_cone);
    tcase_add_test(group, a_floating_link_has_the_rigid_generalized_depth);
    tcase_add_test(group, no_link_is_pushed_into_another);
    tcase_add_test(group, a_link_lets_go_of_an_obstacle_within_it);
    tcase_add_test(group, no_loose_part_is_left_within_a_link);
    tcase_add_test(group, a_long_floating_chain_is_lifted_off_a_floor);
    group = add_group(suite, "searches");
    tcase_add_loop_test(group, no_place_on_a_grid_is_better, 0, 6);
    tcase_add_loop_test(group, generated_robots_are_freed, 0, 4);
    group = add_group(suite, "interface");
    tcase_add_test(group, tracking_keeps_up_with_a_cold_search_and_a_reset_forgets_it);
    tcase_add_test(group, a_free_robot_stays_and_a_stuck_one_names_its_link);
    tcase_add_test(group, a_refit_is_followed_and_a_joint_goes_no_farther_beyond_its_limit);
    tcase_add_test(group, bad_input_is_refused_and_empty_input_is_free);
}
